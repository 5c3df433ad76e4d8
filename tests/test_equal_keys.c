/* One key several times in one call. */
#include "harness/inputs.h"
#include "harness/mirror.h"
#include "harness/values.h"

TEST(one_input_of_each_key_sees_it_appear_and_one_sees_it_go) {
  enum { KEYS = 7500, COPIES = 5 };
  const int64_t n = share_length(KEYS * COPIES);
  uint8_t *outcome = case_memory(n, 1);
  for (int width = 0; width < by_scale(WIDTHS, 3, 3); width++) {
    roost_table_options options = width_options(width);
    options.capacity = KEYS;
    options.max_load = 0.95;
    void *keys = case_memory(n, (size_t)options.key_size);
    for (int64_t i = 0; i < n; i++) {
      make_key(element(keys, i, options.key_size), options.key_size,
               (uint64_t)(share_start(KEYS * COPIES, rig.rank) + i) % KEYS);
    }
    mirror m = mirror_create(default_context(), options);
    batch b = {INSERT, .n = n, .keys = keys, .values = random_values(options, n),
               .outcome = outcome};
    CHECK_OK(mirror_batch(&m, b));
    CHECK_EQUAL(sum_over_ranks(count_outcomes(outcome, n, ROOST_ABSENT)), KEYS);
    CHECK_EQUAL(size_of(m.table), KEYS);
    CHECK_EQUAL(stats_of(m.table).growths, 0);
    b.call = ERASE;
    CHECK_OK(mirror_batch(&m, b));
    CHECK_EQUAL(sum_over_ranks(count_outcomes(outcome, n, ROOST_PRESENT)), KEYS);
    mirror_destroy(&m);
  }
}

TEST(counts_from_all_ranks_add_up) {
  static const uint32_t seen[] = {5, 5, 9, 5, 9, 9, 2};
  static const uint32_t asked[] = {5, 9, 2, 7};
  static const uint64_t expected[] = {3, 3, 1, 0};
  roost_table *table = new_table(default_context(), table_options(4, 8, ROOST_U64));
  CHECK_OK(run_batch(table, (batch){ACCUMULATE, ROOST_SUM, share_length(COUNT_OF(seen)),
                                    .keys = seen + share_start(COUNT_OF(seen), rig.rank)}));
  uint64_t counts[COUNT_OF(asked)];
  CHECK_OK(run_batch(table, (batch){FIND, .n = COUNT_OF(asked), .keys = asked, .answers = counts}));
  CHECK(memcmp(counts, expected, sizeof counts) == 0);
  CHECK_OK(roost_table_destroy(&table));
}

/* The mirror accepts only a value that one input offered, so a mix of two would fail. */
TEST(racing_writes_leave_one_value_whole) {
  enum { INPUTS = 4000, KEYS = 3 };
  static const batch_call calls[] = {FIND_OR_INSERT, ASSIGN};
  static const int sizes[][2] = {{4, 8}, {8, 8}, {8, 24}, {4, 256}};
  for (int s = 0; s < COUNT_OF(sizes); s++) {
    const int key_size = sizes[s][0];
    mirror m = mirror_create(default_context(), table_options(key_size, sizes[s][1], ROOST_BYTES));
    void *keys = case_memory(INPUTS, (size_t)key_size);
    for (int i = 0; i < INPUTS; i++) store_bits(keys, i, key_size, (uint64_t)i % KEYS);
    for (int i = 0; i < COUNT_OF(calls); i++) {
      mirror_call(&m, calls[i], INPUTS, keys, random_values(m.options, INPUTS));
    }
    mirror_destroy(&m);
  }
}

TEST(ordered_insert_keeps_the_first_value_and_assign_the_last) {
  enum { INPUTS = 1000 };
  roost_table_options options = table_options(8, 4, ROOST_I32);
  options.ordered = 1;
  roost_table *table = new_table(default_context(), options);
  const uint64_t *keys = case_memory(INPUTS, sizeof *keys);
  int32_t positions[INPUTS];
  for (int i = 0; i < INPUTS; i++) positions[i] = 1 + (rig.rank * INPUTS) + i;
  for (batch_call call = INSERT; call <= ASSIGN; call++) {
    int32_t kept = 0;
    CHECK_OK(run_batch(table, (batch){call, .n = INPUTS, .keys = keys, .values = positions}));
    CHECK_OK(run_batch(table, (batch){FIND, .n = 1, .keys = keys, .answers = &kept}));
    CHECK_EQUAL(kept, call == INSERT ? 1 : rig.ranks * INPUTS);
  }
  CHECK_OK(roost_table_destroy(&table));
}
