#include "ceilings.h"

#include "report.h"

typedef enum {
  CEILING_READ,
  CEILING_SWAP,
  CEILING_COPY,
  CEILING_GATHER,
  CEILING_SCATTER,
  CEILING_UPLOAD
} ceiling;

static const char *const ceiling_names[] = {"ceiling-read-64", "ceiling-cas",     "ceiling-copy",
                                            "ceiling-gather",  "ceiling-scatter", "ceiling-upload"};

typedef struct {
  char *table;
  char *batch; /* the other end of a gather, a scatter or an upload */
  size_t bytes;
} footprint;

static int entry_bytes(const bench_run *run) { return run->key_size + run->value_size; }

static fault exercise(const bench_run *run, ceiling kind, const footprint *memory) {
  size_t half = memory->bytes / 2;
  switch (kind) {
    case CEILING_READ:
      return run->device.read_lines(memory->table, memory->bytes, run->keys);
    case CEILING_SWAP:
      return run->device.swap_words(memory->table, memory->bytes, run->keys);
    case CEILING_COPY: /* counted as bytes read plus bytes written */
      return run->device.copy(memory->table, memory->table + half, half);
    case CEILING_UPLOAD:
      return run->device.copy(memory->table, memory->batch, memory->bytes);
    default:
      return run->device.move_rows(&(row_moves){.table = memory->table,
                                                .batch = memory->batch,
                                                .places = memory->bytes / (size_t)entry_bytes(run),
                                                .n = run->keys,
                                                .row_bytes = entry_bytes(run),
                                                .scatter = kind == CEILING_SCATTER});
  }
}

static measurement time_ceiling(const bench_run *run, ceiling kind, const footprint *memory) {
  double seconds[1 + MOST_REPEATS];
  for (int repeat = 0; repeat <= run->options.repeats; repeat++) {
    require(run, run->device.fill(memory->table, 0, memory->bytes));
    double start = start_clock();
    require(run, exercise(run, kind, memory));
    seconds[repeat] = stop_clock(start);
  }
  bool in_bytes = kind == CEILING_COPY || kind == CEILING_UPLOAD;
  return (measurement){.name = ceiling_names[kind],
                       .value_size = run->value_size,
                       .calls = 1,
                       .amount = in_bytes ? (int64_t)memory->bytes : run->keys,
                       .in_bytes = in_bytes,
                       .seconds = median_of_repeats(run, seconds),
                       .table_bytes = (int64_t)memory->bytes};
}

static bool measure_ceiling(const bench_run *run, ceiling kind, measurement *result) {
  /* Both halves stay aligned, or the copy would take a slower path. */
  const size_t granule = 1024;
  footprint memory = {.bytes = ((size_t)table_bytes(run) / granule + 1) * granule};
  memory.table = allocate_everywhere(run, &run->device, memory.bytes);
  if (!memory.table) return false;
  const bench_processor *other = kind == CEILING_UPLOAD ? host_memory(run) : &run->device;
  size_t batch_bytes = kind >= CEILING_GATHER ? memory.bytes : granule;
  memory.batch = allocate_everywhere(run, other, batch_bytes);
  bool allocated = memory.batch != nullptr;
  if (allocated) {
    require(run, other->fill(memory.batch, 1, batch_bytes));
    *result = time_ceiling(run, kind, &memory);
  }
  other->release(memory.batch);
  run->device.release(memory.table);
  return allocated;
}

bool report_ceilings(const bench_run *run) {
  for (ceiling kind = CEILING_READ; kind <= CEILING_UPLOAD; kind++) {
    if ((kind == CEILING_GATHER || kind == CEILING_SCATTER) && !is_wide(run)) continue;
    if (kind == CEILING_UPLOAD && !hands_host_arrays(run)) continue;
    measurement row;
    if (!measure_ceiling(run, kind, &row)) return false;
    report_row(run, &row);
  }
  return true;
}

bool measure_row_moves(const bench_run *run, bool scatter, measurement *result) {
  return measure_ceiling(run, scatter ? CEILING_SCATTER : CEILING_GATHER, result);
}

bool measure_copy(const bench_run *run, measurement *result) {
  return measure_ceiling(run, CEILING_COPY, result);
}

double time_transfer(const bench_run *run, const batch_arrays *arrays, int64_t bytes_in,
                     int64_t bytes_out) {
  double seconds[1 + MOST_REPEATS];
  for (int repeat = 0; repeat <= run->options.repeats; repeat++) {
    double start = start_clock();
    require(run, run->device.copy(arrays->block, arrays->copy, (size_t)bytes_in));
    require(run, run->device.copy(arrays->copy, arrays->block, (size_t)bytes_out));
    seconds[repeat] = stop_clock(start);
  }
  return median_of_repeats(run, seconds);
}
