#include "arrays.h"

enum { ALIGNMENT = 256 };

static void *take(batch_arrays *arrays, int64_t bytes_per_entry) {
  void *array = arrays->block && bytes_per_entry ? arrays->block + arrays->bytes : nullptr;
  arrays->bytes += ((size_t)(arrays->room * bytes_per_entry) / ALIGNMENT + 1) * ALIGNMENT;
  return array;
}

/* The largest tables fit only if nothing is allocated in vain. With no block, only counts bytes. */
static batch_arrays lay_out(const bench_run *run, void *block) {
  batch_arrays arrays = {.block = block, .room = most(run->keys, run->batch)};
  bool needs_outcome = run->options.outcome;
  bool exports = false;
  bool needs_extra = false;
  int value_size = 0;
  for (int i = 0; i < bench_line_count; i++) {
    if (!run->options.chosen[i]) continue;
    const bench_line *line = &bench_lines[i];
    value_size = (int)most(value_size, value_size_of(run, line));
    needs_outcome |= value_size_of(run, line) == 0;
    exports |= line->call == CALL_EXPORT;
    needs_extra |= line->call == CALL_INDEX_OF || call_rules[line->call].multi;
  }
  /* The slack is at least 16 standard deviations of a rank's share of the table. */
  if (exports) arrays.room += run->keys / 64 + 4096;
  arrays.keys = take(&arrays, run->key_size);
  arrays.values = take(&arrays, value_size);
  arrays.outcome = take(&arrays, needs_outcome);
  arrays.extra = take(&arrays, needs_extra ? most(run->key_size, sizeof(int64_t)) : 0);
  return arrays;
}

size_t array_bytes(const bench_run *run) { return lay_out(run, nullptr).bytes; }

bool allocate_arrays(const bench_run *run, batch_arrays *arrays) {
  *arrays = lay_out(run, allocate_everywhere(run, &run->device, array_bytes(run)));
  if (!arrays->block || !hands_host_arrays(run)) return arrays->block != nullptr;
  arrays->copy = allocate_everywhere(run, host_memory(run), arrays->bytes);
  return arrays->copy != nullptr;
}

void release_arrays(const bench_run *run, batch_arrays *arrays) {
  run->device.release(arrays->block);
  if (arrays->copy) host_memory(run)->release(arrays->copy);
}

double start_call(const bench_run *run, const batch_arrays *arrays) {
  if (arrays->copy) require(run, run->device.copy(arrays->copy, arrays->block, arrays->bytes));
  return start_clock();
}

double stop_call(const bench_run *run, const batch_arrays *arrays, double start) {
  double seconds = stop_clock(start);
  if (arrays->copy) require(run, run->device.copy(arrays->block, arrays->copy, arrays->bytes));
  return seconds;
}

void *handed(const batch_arrays *arrays, void *array) {
  return arrays->copy && array ? arrays->copy + ((char *)array - arrays->block) : array;
}
