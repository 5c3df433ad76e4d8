/* Reading a shard out, whole or in parts. Every mirror checks the plain whole export. */
#include <string.h>

#include "harness/arrays.h"
#include "harness/mirror.h"

enum { KEYS_PER_RANK = 3000 };

static mirror filled_mirror(roost_context *context, int width, int64_t keys_per_rank) {
  return mirror_filled(context, width_options(width), keys_per_rank * rig.ranks);
}

/* Reads this rank's entries through a cursor, and strikes each off the model. */
static void check_parts(mirror *m, int64_t room) {
  const int key_size = m->options.key_size;
  const int value_size = m->options.value_size;
  const int64_t entries = stats_of(m->table).entries;
  void *keys = case_memory(room, (size_t)key_size);
  void *values = case_memory(room, (size_t)value_size);
  int64_t cursor = 0;
  int64_t seen = 0;
  for (int64_t n = 1; n > 0 && seen <= entries; seen += n) {
    if (!CHECK_OK(run_export(m->table, &cursor, room, keys, values, &n))) return;
    if (!CHECK_AT_MOST(n, room)) return;
    for (int64_t i = 0; i < n; i++) {
      const int64_t id = model_id(&m->model, element(keys, i, key_size));
      CHECK(memcmp(element(values, i, value_size), model_value(&m->model, id),
                   (size_t)value_size) == 0);
      CHECK_EQUAL(model_apply(&m->model, ERASE, ROOST_SUM, id, nullptr), ROOST_PRESENT);
    }
  }
  CHECK_EQUAL(seen, entries);
}

TEST(a_cursor_gives_each_entry_once) {
  static const struct {
    int64_t keys_per_rank, room;
  } shapes[WIDTHS] = {{40000, 9001}, {8, 1}, {3000, 100000}, {0, 5}, {3000, 64}, {20000, 4096}};
  for (int width = 0; width < by_scale(WIDTHS, 4, 4); width++) {
    mirror m = filled_mirror(default_context(), width, shapes[width].keys_per_rank);
    mirror_range(&m, ERASE, 0, shapes[width].keys_per_rank / 4);
    check_parts(&m, shapes[width].room);
    mirror_destroy(&m);
  }
}

TEST(a_part_may_be_larger_than_the_scratch_limit) {
  mirror m = filled_mirror(tight_context(), 0, 6000);
  check_parts(&m, 5000);
  CHECK_AT_MOST(stats_of(m.table).scratch_bytes, TIGHT_SCRATCH);
  mirror_destroy(&m);
}

static uint64_t sum_of(const uint64_t *numbers, int64_t n) {
  uint64_t sum = 0;
  for (int64_t i = 0; i < n; i++) sum += numbers[i];
  return sum;
}

TEST(keys_or_values_may_be_left_out) {
  mirror m = filled_mirror(default_context(), 0, KEYS_PER_RANK);
  const int64_t room = stats_of(m.table).entries;
  uint64_t *keys = case_memory(room, sizeof *keys);
  uint64_t *values = case_memory(room, sizeof *values);
  uint64_t *alone = case_memory(room, sizeof *alone);
  int64_t n = 0;
  CHECK_OK(run_export(m.table, nullptr, room, keys, values, &n));
  CHECK_OK(run_export(m.table, nullptr, room, alone, nullptr, &n));
  CHECK(sum_of(alone, n) == sum_of(keys, room));
  CHECK_OK(run_export(m.table, nullptr, room, nullptr, alone, &n));
  CHECK(sum_of(alone, n) == sum_of(values, room));
  mirror_destroy(&m);
}

TEST(too_little_room_gives_the_count_and_no_entries) {
  mirror m = filled_mirror(default_context(), 0, KEYS_PER_RANK);
  const int64_t room = stats_of(m.table).entries - 1;
  uint64_t *keys = case_memory(room, sizeof *keys);
  uint64_t *values = case_memory(room, sizeof *values);
  int64_t n = 0;
  CHECK_STATUS(run_export(m.table, nullptr, room, keys, values, &n), ROOST_ERR_ROOM);
  CHECK_EQUAL(n, room + 1);
  CHECK(is_poisoned(keys, (size_t)room * sizeof *keys));
  CHECK(is_poisoned(values, (size_t)room * sizeof *values));
  mirror_destroy(&m);
}

TEST(a_cursor_outlasts_a_lookup_but_not_a_change) {
  mirror m = filled_mirror(default_context(), 0, KEYS_PER_RANK);
  uint64_t keys[10];
  int64_t cursor = 0;
  int64_t n = 0;
  CHECK_STATUS(run_export(m.table, &cursor, 0, keys, nullptr, &n), ROOST_ERR_ARGUMENT);
  CHECK_OK(run_export(m.table, &cursor, COUNT_OF(keys), keys, nullptr, &n));
  mirror_range(&m, FIND, 0, KEYS_PER_RANK);
  CHECK_OK(run_export(m.table, &cursor, COUNT_OF(keys), keys, nullptr, &n));
  mirror_range(&m, ERASE, 0, KEYS_PER_RANK / 2);
  CHECK_STATUS(run_export(m.table, &cursor, COUNT_OF(keys), keys, nullptr, &n), ROOST_ERR_ARGUMENT);
  mirror_destroy(&m);
}
