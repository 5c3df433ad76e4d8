#include "ceilings.h"

#include "report.h"

typedef enum { CEILING_READ, CEILING_SWAP, CEILING_COPY, CEILING_UPLOAD } ceiling;

static const char *const ceiling_names[] = {"ceiling-read-64", "ceiling-cas", "ceiling-copy",
                                            "ceiling-upload"};

typedef struct {
  char *table;
  char *host; /* only when a GPU is given host arrays */
  size_t bytes;
} footprint;

static fault exercise(const bench_run *run, ceiling kind, const footprint *memory) {
  size_t half = memory->bytes / 2;
  switch (kind) {
    case CEILING_READ:
      return run->device.read_lines(memory->table, memory->bytes, run->keys);
    case CEILING_SWAP:
      return run->device.swap_words(memory->table, memory->bytes, run->keys);
    case CEILING_COPY: /* counted as bytes read plus bytes written */
      return run->device.copy(memory->table, memory->table + half, half);
    default:
      return run->device.copy(memory->table, memory->host, memory->bytes);
  }
}

static void report_ceiling(const bench_run *run, ceiling kind, const footprint *memory) {
  double seconds[1 + MOST_REPEATS];
  for (int repeat = 0; repeat <= run->options.repeats; repeat++) {
    require(run, run->device.fill(memory->table, 0, memory->bytes));
    double start = start_clock();
    require(run, exercise(run, kind, memory));
    seconds[repeat] = stop_clock(start);
  }
  bool in_bytes = kind == CEILING_COPY || kind == CEILING_UPLOAD;
  report_row(run, &(measurement){.name = ceiling_names[kind],
                                 .value_size = run->value_size,
                                 .calls = 1,
                                 .amount = in_bytes ? (int64_t)memory->bytes : run->keys,
                                 .in_bytes = in_bytes,
                                 .seconds = median_of_repeats(run, seconds),
                                 .table_bytes = (int64_t)memory->bytes});
}

static bool report_upload(const bench_run *run, footprint memory) {
  memory.host = allocate_everywhere(run, &run->arrays, memory.bytes);
  if (!memory.host) return false;
  require(run, run->arrays.fill(memory.host, 1, memory.bytes));
  report_ceiling(run, CEILING_UPLOAD, &memory);
  run->arrays.release(memory.host);
  return true;
}

bool report_ceilings(const bench_run *run) {
  /* Both halves stay aligned, or the copy would take a slower path. */
  const size_t granule = 1024;
  double table_bytes = (double)run->keys * (run->key_size + run->value_size) / run->options.load;
  footprint memory = {.bytes = ((size_t)table_bytes / granule + 1) * granule};
  memory.table = allocate_everywhere(run, &run->device, memory.bytes);
  if (!memory.table) return false;
  report_ceiling(run, CEILING_READ, &memory);
  report_ceiling(run, CEILING_SWAP, &memory);
  report_ceiling(run, CEILING_COPY, &memory);
  bool done = !on_gpu(run) || run->options.memory == MEMORY_DEVICE || report_upload(run, memory);
  run->device.release(memory.table);
  return done;
}
