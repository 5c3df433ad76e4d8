/* What the users of a split share: the sizes of their bins. */
#ifndef ROOST_CUDA_BINS_H
#define ROOST_CUDA_BINS_H

#include <math.h>

#include "cuda_backend.h"

/* Bins for n records of so many pages, each for a share of them. A bin's count varies most when the
   batch repeats a few keys: allow six deviations for as few keys as fill half of its slots. */
static inline bin_set size_bins(const layout *table, int64_t n, int64_t bins, double share,
                                double pages) {
  double mean = (double)n * share;
  double keys = fmin(mean, pages * share * page_slots(table->shape) / 2);
  int64_t room = divide_up((int64_t)(mean + 6 * mean / sqrt(keys)) + 16, 32) * 32;
  return (bin_set){.room = (uint32_t)room, .bins = (uint32_t)bins};
}

static inline void carve_counters(bin_set *set, carver *block) {
  set->offered = (uint32_t *)carve(block, set->bins, sizeof(uint32_t));
  set->taken = (uint32_t *)carve(block, set->bins, sizeof(uint32_t));
}

static inline void zero_memory(backend *self, void *memory, size_t bytes) {
  note_result(queue_of(self), cudaMemsetAsync(memory, 0, bytes, queue_of(self)->stream));
}

#endif
