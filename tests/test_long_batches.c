/* Ways that the GPU takes only with long batches of a particular make. */
#include "harness/inputs.h"
#include "harness/mirror.h"
#include "harness/placement.h"
#include "harness/values.h"

static bool skip_unless_alone_on_a_gpu(void) {
  return skip_long_batches() || skip_if(rig.ranks > 1, "runs on one rank");
}

static void write_without_outcome(mirror *m, batch_call call, int64_t n, const void *keys) {
  CHECK_OK(
      mirror_batch(m, (batch){call, ROOST_SUM, n, keys, .values = random_values(m->options, n)}));
}

/* The batch is many times the scratch memory, so it is swept by hash range. The table must grow
   near the end, and one key, too mild for a sample to show, overfills its part. */
TEST(a_write_in_sweeps_copes_with_growth_and_a_warm_key) {
  enum { KEYS = 1500000, WARM_EVERY = 125 };
  if (skip_unless_alone_on_a_gpu()) return;
  roost_context_options limits = ROOST_CONTEXT_OPTIONS_INIT;
  limits.scratch_limit = 8 << 20;
  roost_context *context = new_context(&limits);
  roost_table_options options = table_options(8, 8, ROOST_I64);
  options.capacity = KEYS - (KEYS / 50);
  mirror m = mirror_create(context, options);
  void *keys = key_range(8, 0, KEYS);
  for (int64_t i = 0; i < KEYS; i += WARM_EVERY) store_bits(keys, i, 8, load_bits(keys, 0, 8));
  write_without_outcome(&m, ACCUMULATE, KEYS, keys);
  CHECK_EQUAL(stats_of(m.table).growths, 1);
  write_without_outcome(&m, ERASE, KEYS - 1000, keys);
  mirror_destroy(&m);
  CHECK_OK(roost_context_destroy(&context));
}

/* A multi table sorts 8-byte keys by the upper half of their hashes. Short stretches that mix keys
   are put right, and a long one calls for a full sort. */
TEST(keys_that_share_half_their_hash_keep_their_own_values) {
  enum { INPUTS = 100000, SHARERS = 3 };
  if (skip_unless_alone_on_a_gpu()) return;
  static const int64_t stretch_counts[] = {2000, 2};
  for (int i = 0; i < COUNT_OF(stretch_counts); i++) {
    roost_table_options options = multi_options(8, 8);
    options.ordered = 1;
    mirror m = mirror_create(default_context(), options);
    void *keys = case_memory(INPUTS, 8);
    uint64_t random = rig.seed;
    for (int64_t input = 0; input < INPUTS; input++) {
      const uint64_t upper = (uint64_t)random_below(&random, stretch_counts[i]) * 2000003;
      const uint64_t hash = upper << 32 | (uint64_t)random_below(&random, SHARERS);
      store_bits(keys, input, 8, key_with_hash(m.table, hash));
    }
    write_without_outcome(&m, INSERT, INPUTS, keys);
    mirror_call(&m, INSERT, INPUTS, keys, random_values(options, INPUTS));
    CHECK_OK(mirror_find_all(&m, 10, keys, ROOM_EXACT));
    mirror_destroy(&m);
  }
}
