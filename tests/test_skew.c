/* Keys with a pattern, and work that crowds onto one key or one rank. */
#include <stdlib.h>

#include "harness/allocator.h"
#include "harness/inputs.h"
#include "harness/mirror.h"
#include "harness/values.h"

static void check_even_shards(int key_size, int shift) {
  enum { KEYS = 1000000 };
  describe("%d-byte keys, i << %d", key_size, shift);
  roost_table *table = new_table(default_context(), table_options(key_size, 0, ROOST_BYTES));
  const int64_t n = share_length(KEYS);
  const int64_t start = share_start(KEYS, rig.rank);
  void *keys = case_memory(n, (size_t)key_size);
  for (int64_t i = 0; i < n; i++) store_bits(keys, i, key_size, (uint64_t)(start + i) << shift);
  CHECK_OK(run_batch(table, (batch){INSERT, .n = n, .keys = keys}));
  CHECK_EQUAL(size_of(table), KEYS);
  const int64_t mean = KEYS / rig.ranks;
  CHECK_AT_MOST(llabs(stats_of(table).entries - mean), mean / 50);
  CHECK_OK(roost_table_destroy(&table));
}

TEST(strided_keys_spread_evenly) {
  if (skip_tiny_scale()) return;
  check_even_shards(4, 3);
  check_even_shards(4, 12);
  check_even_shards(8, 3);
  check_even_shards(8, 12);
  check_even_shards(8, 32);
}

TEST(all_ranks_count_one_key) {
  const int64_t n = by_scale(10000000, 1000000, 200000);
  roost_table *table = new_table(default_context(), table_options(4, 8, ROOST_U64));
  const uint32_t *keys = case_memory(n, sizeof *keys);
  int64_t count = 0;
  CHECK_OK(run_batch(table, (batch){ACCUMULATE, ROOST_SUM, n, .keys = keys}));
  CHECK_OK(run_batch(table, (batch){FIND, .n = 1, .keys = keys, .answers = &count}));
  CHECK_EQUAL(count, n * rig.ranks);
  CHECK_EQUAL(size_of(table), 1);
  CHECK_EQUAL(stats_of(table).growths, 0);
  CHECK_OK(roost_table_destroy(&table));
}

TEST(all_ranks_query_one_owner_within_the_scratch_limit) {
  const int64_t n = by_scale(20000, 2000, 2000);
  mirror m = mirror_create(tight_context(), width_options(0));
  const void *keys = keys_owned_by(m.table, 0, n);
  const int64_t stored = rig.rank == 0 ? n / 2 : 0;
  mirror_call(&m, INSERT, stored, keys, random_values(m.options, stored));
  tight_allocator.peak = tight_allocator.held;
  mirror_call(&m, FIND, n, keys, nullptr);
  CHECK_AT_MOST(tight_allocator.peak - stats_of(m.table).table_bytes, TIGHT_SCRATCH);
  mirror_destroy(&m);
}

/* A table whose pages followed the order of another's would be flooded a page at a time. */
TEST(one_table_takes_the_export_of_another) {
  mirror from = mirror_create(default_context(), width_options(0));
  mirror to = mirror_create(default_context(), width_options(0));
  mirror_range(&from, INSERT, 0, by_scale(60000, 30000, 20000) * rig.ranks);
  int64_t n = stats_of(from.table).entries;
  void *keys = case_memory(n, 8);
  void *values = case_memory(n, 8);
  CHECK_OK(run_export(from.table, nullptr, n, keys, values, &n));
  mirror_call(&to, INSERT, n / 4, keys, values);
  mirror_call(&to, INSERT, n, keys, values);
  CHECK_AT_MOST(stats_of(to.table).table_bytes, 2 * stats_of(from.table).table_bytes);
  /* The tables of a context line up, so every key was already at its owner. */
  CHECK_EQUAL(stats_of(to.table).bytes_sent, 0);
  mirror_destroy(&from);
  mirror_destroy(&to);
}
