/* What is special to wide and multi tables. The model test covers what they share with the rest. */

#include "harness/arrays.h"
#include "harness/folder.h"
#include "harness/inputs.h"
#include "harness/mirror.h"

TEST(keys_that_differ_only_in_their_last_byte_are_distinct) {
  enum { KEYS = 256 };
  static const int key_sizes[] = {16, 12, 64};
  for (int s = 0; s < by_scale(COUNT_OF(key_sizes), 1, 3); s++) {
    const int size = key_sizes[s];
    mirror m = mirror_create(default_context(), table_options(size, 4, ROOST_U32));
    uint8_t *keys = case_memory(KEYS, (size_t)size);
    for (int i = 0; i < KEYS; i++) keys[((i + 1) * size) - 1] = (uint8_t)i;
    mirror_call(&m, INSERT, KEYS / 2, keys, random_values(m.options, KEYS / 2));
    mirror_call(&m, FIND, KEYS, keys, nullptr);
    CHECK_EQUAL(size_of(m.table), KEYS / 2);
    mirror_destroy(&m);
  }
}

static void check_refused(roost_status status, const char *words) {
  CHECK_FAILS(status, ROOST_ERR_ARGUMENT, 0, words);
}

TEST(a_multi_table_says_which_calls_it_refuses) {
  roost_table_options options = multi_options(8, 8);
  options.value_type = ROOST_I64;
  mirror m = mirror_filled(default_context(), options, 10);
  const void *key = key_range(8, 0, 1);
  int64_t value = 0;
  uint8_t outcome = 0;
  for (batch_call call = ASSIGN; call <= FIND_OR_INSERT; call++) {
    check_refused(run_batch(m.table, (batch){call, ROOST_SUM, 1, key, &value, &value, &outcome}),
                  "multi");
    CHECK_SAYS(call_name(call));
    CHECK_EQUAL(outcome, POISON);
  }
  check_refused(roost_number(m.table, 1, key, &value, nullptr), "multi");
  mirror_check_entries(&m);
  mirror_destroy(&m);

  roost_table *table = nullptr;
  options.value_size = 0;
  check_refused(roost_table_create(default_context(), &options, &table), "cannot be a set");
  options = width_options(0);
  options.max_values = 2;
  check_refused(roost_table_create(default_context(), &options, &table), "only a multi table");
}

TEST(count_and_find_all_check_their_arguments_on_all_ranks) {
  roost_table *table = new_table(default_context(), multi_options(8, 8));
  int64_t key = 0;
  int64_t offsets[2] = {7, 7};
  int64_t value = 7;
  int64_t *absent = is_culprit() ? nullptr : offsets;
  CHECK_AGREED(roost_count(table, 1, &key, absent), ROOST_ERR_ARGUMENT, culprit());
  CHECK_AGREED(roost_find_all(table, 1, &key, absent, 1, &value), ROOST_ERR_ARGUMENT, culprit());
  CHECK_AGREED(roost_find_all(table, 1, is_culprit() ? nullptr : &key, offsets, 1, &value),
               ROOST_ERR_ARGUMENT, culprit());
  CHECK_AGREED(roost_find_all(table, 1, &key, offsets, is_culprit() ? -1 : 1, &value),
               ROOST_ERR_ARGUMENT, culprit());
  CHECK(offsets[0] == 7 && offsets[1] == 7 && value == 7);
  CHECK_OK(roost_table_destroy(&table));
}

TEST(too_little_room_on_one_rank_gives_all_their_offsets_alone) {
  mirror m = mirror_create(default_context(), multi_options(8, 4));
  for (int round = 0; round < 2; round++) mirror_range(&m, INSERT, 0, 50);
  const void *keys = key_range(8, 40, 20);
  CHECK_AGREED(mirror_find_all(&m, 20, keys, is_culprit() ? ROOM_TOO_SHORT : ROOM_EXACT),
               ROOST_ERR_ROOM, culprit());
  CHECK_OK(mirror_find_all(&m, 20, keys, is_culprit() ? ROOM_EXACT : ROOM_NONE));
  mirror_destroy(&m);
}

TEST(a_saved_table_of_every_kind_loads_with_its_values_in_order) {
  const char *path = open_folder();
  for (int kind = 0; kind < KINDS; kind++) {
    if (!takes_turn(kind + KINDS - 5, by_scale(1, KINDS, 3))) continue;
    mirror m = mirror_create(default_context(), kind_options(kind));
    const int64_t n = by_scale(20000, 2000, 4000) / rig.ranks;
    mirror_call(&m, INSERT, n, random_keys(m.options.key_size, n, 1000),
                random_values(m.options, n));
    CHECK_OK(roost_save(m.table, path));
    CHECK_OK(mirror_load(&m, tight_context(), path));
    mirror_destroy(&m);
  }
  close_folder(1);
}

/* The values count from 0, in the order in which an ordered table takes them. */
static void append_counting(roost_table *table, int calls, int64_t n) {
  const uint64_t *keys = case_memory(n, sizeof *keys);
  uint32_t *values = case_memory(n, sizeof *values);
  for (int call = 0; call < calls; call++) {
    const int64_t first = ((call * rig.ranks) + rig.rank) * n;
    for (int64_t i = 0; i < n; i++) values[i] = (uint32_t)(first + i);
    CHECK_OK(run_batch(table, (batch){INSERT, .n = n, .keys = keys, .values = values}));
    /* Another key's values come between, so that the long run cannot simply go on in place. */
    const uint64_t other = 1 + (uint64_t)call;
    CHECK_OK(
        run_batch(table, (batch){INSERT, .n = rig.rank == 0, .keys = &other, .values = values}));
  }
}

TEST(one_key_takes_ten_million_values) {
  const int calls = (int)by_scale(10, 2, 4);
  const int64_t n = by_scale(10000000, 10000000, 40000) / calls / rig.ranks;
  const int64_t total = n * calls * rig.ranks;
  roost_table_options options = multi_options(8, 4);
  options.ordered = 1;
  roost_table *table = new_table(default_context(), options);
  append_counting(table, calls, n);
  CHECK_EQUAL(size_of(table), total + calls);
  CHECK_AT_MOST(stats_of(table).table_bytes, (1 << 20) + (4 * total * options.value_size));

  const uint64_t key = 0;
  const int64_t asked = is_culprit();
  int64_t offsets[2] = {0, 0};
  uint32_t *values = case_memory(asked * total, sizeof *values);
  CHECK_OK(run_find_all(table, asked, &key, offsets, asked * total, values));
  CHECK_EQUAL(offsets[1], asked * total);
  int64_t right = 0;
  for (int64_t i = 0; i < asked * total; i++) right += values[i] == i;
  CHECK_EQUAL(right, asked * total);

  CHECK_OK(run_batch(table, (batch){ERASE, .n = 1, .keys = &key}));
  CHECK_OK(roost_shrink(table));
  CHECK_EQUAL(size_of(table), calls);
  CHECK_AT_MOST(stats_of(table).table_bytes, 256 << 10);
  CHECK_OK(roost_table_destroy(&table));
}

/* A window of keys slides on. In a multi table each key gets its values over several calls. */
static void churn(roost_table_options options, int64_t rounds) {
  enum { STEP = 1000, WINDOW = 4 };
  roost_table *table = new_table(default_context(), options);
  const int64_t n = share_length(STEP * WINDOW);
  const void *values = random_values(options, n);
  int64_t early_peak = 0;
  for (int64_t round = 0; round < rounds && !case_failed(); round++) {
    const int64_t first = round * STEP;
    const void *fresh =
        key_range(options.key_size, first + share_start(STEP * WINDOW, rig.rank), n);
    const void *old = key_range(options.key_size, first + share_start(STEP, rig.rank), STEP);
    CHECK_OK(run_batch(table, (batch){INSERT, .n = n, .keys = fresh, .values = values}));
    CHECK_OK(run_batch(table, (batch){ERASE, .n = share_length(STEP), .keys = old}));
    const int64_t bytes = sum_over_ranks(stats_of(table).table_bytes);
    if (round < rounds / 4 && bytes > early_peak) early_peak = bytes;
    CHECK_AT_MOST(bytes, early_peak + (early_peak / 4));
  }
  CHECK_EQUAL(size_of(table), STEP * (options.multi ? WINDOW * (WINDOW - 1) / 2 : WINDOW - 1));
  CHECK_OK(roost_table_destroy(&table));
}

TEST(memory_stays_flat_under_churn) {
  if (skip_if(rig.scale != SCALE_FULL, "takes hundreds of calls; runs at --scale full")) return;
  for (int kind = 0; kind < KINDS; kind++) churn(kind_options(kind), rig.cuda ? 60 : 120);
}
