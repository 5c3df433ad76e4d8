#include "sample.h"

static void plan_sample(void *plan, carver *block, [[maybe_unused]] int64_t n) {
  ((sample_arguments *)plan)->cells = (uint32_t *)carve(block, SAMPLE_CELLS, sizeof(uint32_t));
}

double repeated_share(backend *processor, const char *keys, int key_size, int64_t n) {
  sample_arguments sample = {keys, key_size, (uint32_t)least(n / SAMPLE_KEYS, UINT32_MAX), nullptr,
                             &processor->counts->count};
  int64_t once = 1;
  if (sample.stride == 0 ||
      scratch_claim(processor, SCRATCH_SHARD, plan_sample, &sample, &once) != ROOST_OK) {
    return 0;
  }
  processor->ops->fill(processor, sample.cells, 0, SAMPLE_CELLS * sizeof(uint32_t));
  backend_run(processor, sample_key_step, &sample, SAMPLE_KEYS);
  tally counts;
  processor->ops->collect(processor, &counts);
  scratch_unclaim(processor, SCRATCH_SHARD);
  return (double)counts.count / SAMPLE_KEYS;
}
