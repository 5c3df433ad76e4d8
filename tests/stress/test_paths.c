/* The least work that reaches each path of the GPU, for tools as slow as racecheck. The sizes suit
 * a GPU with up to 132 multiprocessors and 60 MiB of cache. */
#include "loads.h"

static void use_every_call(load *l, series all) {
  const batch_call overwrite = takes_call(options_of(l->table), ASSIGN) ? ASSIGN : FIND;
  check_calls(l, INSERT, numbers(0, all.n / 2), ROOST_ABSENT);
  check_calls(l, overwrite, numbers(0, all.n / 2), ROOST_PRESENT);
  check_calls(l, INSERT, numbers(all.n / 2, all.n / 2), NO_OUTCOME);
  check_export(l, all);
  check_calls(l, ERASE, numbers(0, all.n / 2), ROOST_PRESENT);
  check_calls(l, FIND, numbers(all.n / 2, all.n / 2), ROOST_PRESENT);
}

TEST(direct_calls_and_rebuilds) {
  const series all = numbers(0, 6000 * (int64_t)rig.ranks);
  for (int kind = 0; kind < KINDS; kind++) {
    roost_table_options options = kind_options(kind);
    options.max_load = 0.25;
    load l = open_load(default_context(), options, all.n);
    use_every_call(&l, all);
    CHECK(stats_of(l.table).growths > 0);
    close_load(&l);
  }
}

TEST(streamed_writes) {
  const series all = numbers(0, 360000 * (int64_t)rig.ranks);
  for (int size = 4; size <= 8; size += 4) {
    roost_table_options options = load_options(size, size, all.n);
    options.max_load = size == 4 ? 0.6 : 0.95;
    load l = open_load(default_context(), options, all.n);
    use_every_call(&l, all);
    close_load(&l);
  }
}

TEST(a_streamed_lookup) {
  const series stored = numbers(0, 100000 * (int64_t)rig.ranks);
  load l = open_load(default_context(), load_options(8, 8, 34 * stored.n), 1200000);
  check_calls(&l, INSERT, stored, ROOST_ABSENT);
  check_call(&l, FIND, (series){0, l.room, stored.n, 1, 0}, ROOST_PRESENT, stored);
  close_load(&l);
}

TEST(combined_hot_keys) {
  enum { KEYS = 5, REPEATS = 30000 };
  for (int size = 4; size <= 8; size += 4) {
    load l = open_load(default_context(), load_options(size, size, 0), KEYS * REPEATS);
    const series hot = {0, l.room, KEYS, 1, 0};
    check_call(&l, ACCUMULATE, hot, NO_OUTCOME, hot);
    check_export(&l, (series){0, KEYS, KEYS, (uint64_t)REPEATS * (uint64_t)rig.ranks, 0});
    close_load(&l);
  }
}

TEST(grouping_in_bins) {
  enum { KEYS = 9000, REPEATS = 8 };
  for (int ordered = 0; ordered < 2; ordered++) {
    roost_table_options options = multi_options(ordered ? 4 : 8, ordered ? 4 : 8);
    options.ordered = ordered;
    load l = open_load(default_context(), options, KEYS * REPEATS);
    const series repeating = {0, l.room, KEYS, 1, 0};
    check_call(&l, INSERT, repeating, NO_OUTCOME, repeating);
    CHECK_EQUAL(size_of(l.table), l.room * rig.ranks);
    close_load(&l);
  }
}
