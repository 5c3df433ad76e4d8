/* Direct inserts into a well-filled table. In a long one a GPU moves entries while it
 * searches, and in a short one its walks take shortcuts. */
#include <stdlib.h>

#include "harness/calls.h"
#include "harness/inputs.h"
#include "harness/mirror.h"
#include "harness/values.h"

/* The batch is too short against the table to be streamed. */
enum { PAYLOAD = 128 << 20, NEW_KEYS = 75000, INPUTS = 6 * NEW_KEYS, ERASED = 200000 };

/* The key of each number has that number as its value, until the batch offers its places. */
typedef struct {
  roost_table *table;
  int size; /* of a key, and of a value */
  int64_t old_end;
  void *keys, *values;
  uint8_t *outcome;
} scene;

static void call_on_range(const scene *s, batch_call call, int64_t first, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    store_bits(s->keys, i, s->size, scramble((uint64_t)(first + i), s->size));
    store_bits(s->values, i, s->size, (uint64_t)(first + i));
  }
  CHECK_OK(
      run_batch(s->table, (batch){call, ROOST_SUM, n, s->keys, s->values, s->values, nullptr}));
}

/* Equal keys stand side by side, and also far apart. */
static int64_t new_key_at(int64_t place) { return place / 2 % NEW_KEYS; }

static void insert_new_keys(const scene *s, int64_t a_call) {
  for (int64_t i = 0; i < INPUTS; i++) {
    store_bits(s->keys, i, s->size, scramble((uint64_t)(s->old_end + new_key_at(i)), s->size));
    store_bits(s->values, i, s->size, (uint64_t)i);
  }
  for (int64_t i = 0; i < INPUTS; i += a_call) {
    const char *keys = (char *)s->keys + i * s->size;
    const char *values = (char *)s->values + i * s->size;
    CHECK_OK(run_batch(s->table,
                       (batch){INSERT, ROOST_SUM, a_call, keys, values, nullptr, s->outcome + i}));
  }
}

static void check_displacing(int size, int64_t a_call) {
  describe("%d+%d bytes", size, size);
  roost_table_options options = table_options(size, size, ROOST_BYTES);
  options.capacity = PAYLOAD / (2 * size);
  const scene s = {new_table(default_context(), options),
                   size,
                   options.capacity - INPUTS,
                   zeroed(options.capacity, (size_t)size),
                   zeroed(options.capacity, (size_t)size),
                   zeroed(INPUTS, 1)};
  call_on_range(&s, INSERT, 0, s.old_end);
  call_on_range(&s, ERASE, 0, ERASED);
  insert_new_keys(&s, a_call);
  CHECK_EQUAL(size_of(s.table), s.old_end - ERASED + NEW_KEYS);

  const int64_t kept = s.old_end - ERASED;
  int64_t wrong = 0;
  call_on_range(&s, FIND, ERASED, kept + NEW_KEYS);
  for (int64_t i = 0; i < kept; i++)
    wrong += load_bits(s.values, i, size) != (uint64_t)(ERASED + i);
  for (int64_t i = 0; i < INPUTS; i++) {
    const bool won = load_bits(s.values, kept + new_key_at(i), size) == (uint64_t)i;
    wrong += s.outcome[i] != (won ? ROOST_ABSENT : ROOST_PRESENT);
  }
  CHECK_EQUAL(wrong, 0);

  /* A second copy of an entry would outlast the first. */
  call_on_range(&s, ERASE, ERASED, kept + NEW_KEYS);
  CHECK_EQUAL(size_of(s.table), 0);
  CHECK_OK(run_batch(
      s.table, (batch){FIND, ROOST_SUM, kept + NEW_KEYS, s.keys, nullptr, s.values, nullptr}));
  for (int64_t i = 0; i < kept + NEW_KEYS; i++) wrong += load_bits(s.values, i, size) != 0;
  CHECK_EQUAL(wrong, 0);
  roost_table *table = s.table;
  CHECK_OK(roost_table_destroy(&table));
  free(s.keys);
  free(s.values);
  free(s.outcome);
}

TEST(entries_that_move_during_an_insert_stay_whole_and_single) {
  if (skip_unless_alone_on_a_gpu()) return;
  check_displacing(4, INPUTS);
  check_displacing(8, INPUTS);
}

TEST(entries_that_take_shortcuts_stay_whole_and_single) {
  if (skip_unless_alone_on_a_gpu()) return;
  check_displacing(4, INPUTS / 100);
  check_displacing(8, INPUTS / 100);
}

/* The last keys of a small, crowded table all walk at once, and so change each other's ways. */
TEST(shortcuts_that_cross_lose_no_entry) {
  if (skip_unless_alone_on_a_gpu()) return;
  enum { TABLES = 20, CAPACITY = 3850, LAST = 300 };
  roost_table_options options = table_options(8, 8, ROOST_BYTES);
  options.capacity = CAPACITY;
  options.max_load = 0.95;
  const void *keys = key_range(8, 0, CAPACITY);
  for (int i = 0; i < TABLES; i++) {
    mirror m = mirror_create(default_context(), options);
    mirror_call(&m, INSERT, CAPACITY - LAST, keys, random_values(options, CAPACITY - LAST));
    mirror_call(&m, INSERT, LAST, element(keys, CAPACITY - LAST, 8), random_values(options, LAST));
    mirror_call(&m, FIND, CAPACITY, keys, nullptr);
    mirror_destroy(&m);
  }
}
