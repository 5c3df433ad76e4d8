/* No key is refused or lost, and a table takes and gives back room as promised. */
#include <inttypes.h>

#include "harness/inputs.h"
#include "harness/mirror.h"
#include "harness/values.h"

/* Stores this rank's keys, all new, as their own values, and finds them again. */
static void check_all_kept(roost_table *table, int64_t n, const void *keys, int64_t total) {
  const int size = options_of(table).key_size;
  uint8_t *outcome = case_memory(n, 1);
  void *answers = case_memory(n, (size_t)size);
  CHECK_OK(run_batch(table, (batch){INSERT, .n = n, .keys = keys, .values = keys}));
  CHECK_EQUAL(size_of(table), total);
  CHECK_OK(run_batch(table,
                     (batch){FIND, .n = n, .keys = keys, .answers = answers, .outcome = outcome}));
  CHECK_EQUAL(count_outcomes(outcome, n, ROOST_PRESENT), n);
  CHECK(memcmp(answers, keys, (size_t)(n * size)) == 0);
}

static void check_fits_without_growth(int size, int64_t total, const void *all_keys) {
  describe("%" PRId64 " keys of %d bytes", total, size);
  roost_table_options options = table_options(size, size, ROOST_BYTES);
  options.capacity = total;
  options.max_load = total % 2 ? 0.95 : 0;
  roost_table *table = new_table(default_context(), options);
  check_all_kept(table, share_length(total), element(all_keys, share_start(total, rig.rank), size),
                 total);
  CHECK_EQUAL(stats_of(table).growths, 0);
  CHECK_OK(roost_table_destroy(&table));
}

TEST(a_table_for_n_keys_takes_n_keys) {
  enum { EVERY_N_TO = 2000, LARGEST = 200000 };
  const void *keys[] = {key_range(4, 0, LARGEST), key_range(8, 0, LARGEST)};
  /* The smallest table holds thousands of keys, so stride on until tables are really full. */
  const int64_t first_stride = by_scale(1, 999, 999);
  for (int64_t n = 1, turn = 0; n <= LARGEST && !case_failed(); turn++) {
    const int wide = (int)(turn / 2 % 2);
    check_fits_without_growth(wide ? 8 : 4, n, keys[wide]);
    n += n < EVERY_N_TO ? first_stride : 1 + (n * by_scale(5, 400, 400) / 100);
  }
}

TEST(a_table_for_a_grid_takes_its_packed_coordinates) {
  const uint64_t side = (uint64_t)by_scale(61, 61, 21);
  const uint64_t cells = side * side * side;
  for (int size = 4; size <= 8; size += 4) {
    const int bits = 8 * size / 3;
    void *keys = case_memory((int64_t)cells, (size_t)size);
    for (uint64_t i = 0; i < cells; i++) {
      store_bits(keys, (int64_t)i, size,
                 (i % side) | (i / side % side << bits) | (i / side / side << (2 * bits)));
    }
    check_fits_without_growth(size, (int64_t)cells, keys);
  }
}

TEST(a_table_for_16_keys_takes_a_million_in_one_call) {
  const int64_t total = by_scale(1000000, 1000000, 50000);
  const int64_t n = share_length(total);
  for (int size = 4; size <= 8; size += 4) {
    roost_table_options options = table_options(size, size, ROOST_BYTES);
    options.capacity = 16;
    roost_table *table = new_table(default_context(), options);
    check_all_kept(table, n, key_range(size, share_start(total, rig.rank), n), total);
    const roost_stats stats = stats_of(table);
    CHECK(stats.growths > 0);
    CHECK((double)stats.entries <= options_of(table).max_load * (double)stats.slots);
    CHECK_OK(roost_table_destroy(&table));
  }
}

TEST(max_load_sets_the_memory_of_a_key) {
  static const double loads[] = {0.5, 0.95};
  const int64_t per_rank = 1000000;
  for (int i = 0; i < COUNT_OF(loads); i++) {
    roost_table_options options = width_options(i);
    options.capacity = per_rank * rig.ranks;
    options.max_load = loads[i];
    roost_table *table = new_table(default_context(), options);
    const roost_stats stats = stats_of(table);
    const int64_t slots = (int64_t)((double)per_rank / loads[i]);
    CHECK_AT_MOST(slots, stats.slots);
    CHECK_AT_MOST(stats.table_bytes, slots * (options.key_size + options.value_size) * 11 / 10);
    CHECK_OK(roost_table_destroy(&table));
  }
}

TEST(reserve_makes_room_and_never_shrinks) {
  const int64_t total = 30000 * rig.ranks;
  mirror m = mirror_filled(default_context(), width_options(0), 1000);
  CHECK_OK(roost_reserve(m.table, total));
  const roost_stats reserved = stats_of(m.table);
  CHECK_OK(roost_reserve(m.table, 1));
  CHECK_EQUAL(stats_of(m.table).slots, reserved.slots);
  mirror_range(&m, INSERT, 0, total);
  CHECK_EQUAL(stats_of(m.table).slots, reserved.slots);
  CHECK_EQUAL(stats_of(m.table).growths, reserved.growths);
  mirror_destroy(&m);
}

TEST(clear_keeps_the_room_and_shrink_gives_it_back) {
  const int64_t total = 60000 * rig.ranks;
  mirror m = mirror_filled(default_context(), width_options(0), total);
  const roost_stats full = stats_of(m.table);
  CHECK_OK(roost_clear(m.table));
  model_clear(&m.model);
  CHECK_EQUAL(size_of(m.table), 0);
  CHECK_EQUAL(stats_of(m.table).slots, full.slots);

  mirror_range(&m, INSERT, total / 2, total);
  mirror_range(&m, ERASE, (total / 2) + 1000, total - 1000);
  CHECK_OK(roost_shrink(m.table));
  CHECK_AT_MOST(stats_of(m.table).table_bytes, full.table_bytes / 2);
  mirror_check_entries(&m);
  mirror_range(&m, FIND_OR_INSERT, 0, total);
  mirror_destroy(&m);
}

TEST(a_full_table_does_not_grow_under_churn) {
  const int64_t window = by_scale(20000, 20000, 8000) * rig.ranks;
  const int64_t stride = window / 3;
  roost_table_options options = width_options(0);
  options.capacity = window;
  options.max_load = 0.95;
  mirror m = mirror_create(default_context(), options);
  const int64_t slots = stats_of(m.table).slots;
  mirror_range(&m, INSERT, 0, window);
  for (int64_t turn = 0; turn < by_scale(20, 3, 3) && !case_failed(); turn++) {
    describe("turn %" PRId64, turn);
    mirror_range(&m, ERASE, turn * stride, stride);
    mirror_range(&m, INSERT, (turn + 1) * stride, window);
  }
  mirror_range(&m, FIND, 0, 2 * window);
  CHECK_EQUAL(stats_of(m.table).slots, slots);
  mirror_destroy(&m);
}
