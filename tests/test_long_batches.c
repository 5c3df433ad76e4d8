/* Ways that the GPU takes only with long batches of a particular make. */
#include "harness/calls.h"
#include "harness/inputs.h"
#include "harness/mirror.h"
#include "harness/placement.h"
#include "harness/values.h"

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

/* With a hot key among them, 8-byte keys are sorted by the upper half of their hashes. Short
   stretches that mix keys are put right, and a long one calls for a full sort. */
TEST(keys_that_share_half_their_hash_keep_their_own_values) {
  enum { INPUTS = 100000, HOT_INPUTS = 4000, SHARERS = 3 };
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
      store_bits(keys, input, 8, key_with_hash(m.table, input < HOT_INPUTS ? UINT64_MAX : hash));
    }
    write_without_outcome(&m, INSERT, INPUTS, keys);
    mirror_call(&m, INSERT, INPUTS, keys, random_values(options, INPUTS));
    CHECK_OK(mirror_find_all(&m, 10, keys, ROOM_EXACT));
    mirror_destroy(&m);
  }
}

/* Draws from so many keys, starting at the first. */
static void *repeating_keys(int key_size, int64_t n, int64_t first, int64_t distinct) {
  const void *choice = key_range(key_size, first, distinct);
  void *keys = case_memory(n, (size_t)key_size);
  uint64_t random = rig.seed + (uint64_t)first;
  for (int64_t i = 0; i < n; i++) {
    memcpy(element(keys, i, key_size), element(choice, random_below(&random, distinct), key_size),
           (size_t)key_size);
  }
  return keys;
}

/* The keys go to bins by one split or two. With few keys the bins are uneven, and with very few
   they give way to a sort. */
TEST(long_appends_are_grouped_however_often_keys_repeat) {
  static const struct {
    int key_size, value_size;
    int64_t n, distinct;
    bool ordered;
  } batches[] = {
      {4, 4, 1100000, 200000, false}, {8, 8, 1100000, 2000, false}, {8, 4, 800000, 40000, true},
      {4, 8, 70000, 70000, false},    {8, 4, 70000, 100, false},    {12, 4, 70000, 9000, false},
      {8, 20, 70000, 2, false},       {12, 8, 70000, 9000, true},   {4, 4, 70000, 30, true}};
  if (skip_unless_alone_on_a_gpu()) return;
  for (int i = 0; i < COUNT_OF(batches); i++) {
    const int key_size = batches[i].key_size;
    const int64_t n = batches[i].n;
    const int64_t distinct = batches[i].distinct;
    describe("batch %d", i);
    roost_table_options options = multi_options(key_size, batches[i].value_size);
    options.ordered = batches[i].ordered;
    mirror m = mirror_create(default_context(), options);
    write_without_outcome(&m, INSERT, n, repeating_keys(key_size, n, 0, distinct));
    const void *keys = repeating_keys(key_size, 70000, distinct / 2, distinct);
    mirror_call(&m, INSERT, 70000, keys, random_values(m.options, 70000));
    write_without_outcome(&m, INSERT, 70000, keys);
    mirror_destroy(&m);
  }
}

TEST(keys_that_crowd_one_bin_keep_their_own_values) {
  enum { INPUTS = 70000, CROWD = 6000 };
  if (skip_unless_alone_on_a_gpu()) return;
  mirror m = mirror_create(default_context(), multi_options(8, 8));
  void *keys = repeating_keys(8, INPUTS, 0, INPUTS / 4);
  for (uint64_t i = 0; i < CROWD; i++) {
    store_bits(keys, (int64_t)i, 8, key_with_hash(m.table, scramble(i, 8) >> 8));
  }
  write_without_outcome(&m, INSERT, INPUTS, keys);
  mirror_destroy(&m);
}

TEST(long_writes_to_a_wide_table_are_grouped) {
  enum { INPUTS = 530000, DISTINCT = 60000 };
  static const batch_call calls[] = {ACCUMULATE, FIND_OR_INSERT, ASSIGN, INSERT};
  if (skip_unless_alone_on_a_gpu()) return;
  for (int ordered = 0; ordered < 2; ordered++) {
    roost_table_options options =
        ordered ? table_options(8, 12, ROOST_F32) : table_options(20, 16, ROOST_I64);
    options.ordered = ordered;
    mirror m = mirror_create(default_context(), options);
    for (int i = 0; i < COUNT_OF(calls); i++) {
      describe("ordered %d, %s", ordered, call_name(calls[i]));
      const void *keys = repeating_keys(options.key_size, INPUTS, i * DISTINCT / 2, DISTINCT);
      mirror_call(&m, calls[i], INPUTS, keys, random_values(options, INPUTS));
    }
    write_without_outcome(&m, ACCUMULATE, INPUTS, repeating_keys(options.key_size, INPUTS, 0, 3));
    mirror_destroy(&m);
  }
}

TEST(long_ordered_writes_are_sorted) {
  enum { INPUTS = 530000, DISTINCT = 60000 };
  static const batch_call calls[] = {INSERT, ACCUMULATE, ASSIGN};
  if (skip_unless_alone_on_a_gpu()) return;
  for (int key_size = 4; key_size <= 8; key_size += 4) {
    roost_table_options options = table_options(key_size, 8, key_size == 4 ? ROOST_F32 : ROOST_F64);
    options.ordered = 1;
    mirror m = mirror_create(default_context(), options);
    for (int i = 0; i < COUNT_OF(calls); i++) {
      describe("keys of %d bytes, %s", key_size, call_name(calls[i]));
      write_without_outcome(&m, calls[i], INPUTS,
                            repeating_keys(key_size, INPUTS, i * DISTINCT / 2, DISTINCT));
    }
    mirror_destroy(&m);
  }
}
