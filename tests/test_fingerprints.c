/* Wide keys are compared in full: those with one fingerprint are still different keys. */
#include "harness/allocator.h"
#include "harness/fingerprints.h"
#include "harness/inputs.h"
#include "harness/mirror.h"

/* A lookup of many keys takes other steps than one of a few. */
enum { OTHER_KEYS = 3000, FAMILY = 300 };

static mirror filled_table(int value_size) {
  return mirror_filled(tight_context(), table_options(sizeof(wide_key), value_size, ROOST_U32),
                       by_scale(OTHER_KEYS, 100, 100));
}

static wide_key *colliding_keys(const mirror *m) {
  wide_key *keys = case_memory(FAMILY, sizeof *keys);
  make_colliding_keys(fingerprint_seed(m->table), rig.ranks, 7, keys, FAMILY);
  return keys;
}

static void call_with(mirror *m, batch_call call, const wide_key *keys, int64_t n) {
  mirror_call(m, call, n, keys, random_values(m->options, n));
}

TEST(a_key_is_not_found_or_erased_through_its_fingerprint) {
  static const int value_sizes[] = {0, 8, 100};
  for (int i = 0; i < COUNT_OF(value_sizes); i++) {
    mirror m = filled_table(value_sizes[i]);
    const wide_key *keys = colliding_keys(&m);
    call_with(&m, INSERT, keys, 1);
    call_with(&m, FIND, keys, 2);
    call_with(&m, FIND, keys, FAMILY);
    call_with(&m, ERASE, keys + 1, FAMILY - 1);
    mirror_check_entries(&m);
    call_with(&m, ERASE, keys, FAMILY);
    mirror_check_entries(&m);
    mirror_destroy(&m);
  }
}

TEST(a_write_that_meets_a_collision_takes_a_new_seed) {
  mirror m = filled_table(8);
  for (batch_call call = INSERT; call <= FIND_OR_INSERT; call++) {
    for (int stored = 0; stored <= 1; stored++) {
      describe("%s, %d of the keys stored", call_name(call), stored);
      const uint64_t seed = fingerprint_seed(m.table);
      const wide_key *keys = colliding_keys(&m);
      call_with(&m, call, keys, stored);
      CHECK(fingerprint_seed(m.table) == seed);
      call_with(&m, call, keys + stored, 2 - stored);
      CHECK(fingerprint_seed(m.table) != seed);
      call_with(&m, FIND, keys, FAMILY);
    }
  }
  mirror_range(&m, FIND, 0, OTHER_KEYS);
  mirror_check_entries(&m);
  mirror_destroy(&m);
}

TEST(colliding_keys_of_a_multi_table_keep_their_own_values) {
  mirror m = {.table = new_table(default_context(), multi_options(sizeof(wide_key), 4))};
  const wide_key *keys = colliding_keys(&m);
  const uint32_t values[] = {1, 2};
  CHECK_OK(roost_insert(m.table, 1, keys, values, nullptr));
  CHECK_OK(roost_insert(m.table, 2, keys, values, nullptr));
  int64_t counts[3] = {};
  CHECK_OK(roost_count(m.table, 3, keys, counts));
  CHECK(counts[0] == 2 * (int64_t)rig.ranks && counts[1] == rig.ranks && counts[2] == 0);
  CHECK_OK(roost_table_destroy(&m.table));
}

TEST(a_new_seed_may_fail_for_memory_and_lose_nothing) {
  mirror m = filled_table(8);
  roost_status status = ROOST_ERR_MEMORY;
  const batch b = {INSERT,  ROOST_SUM,        2, colliding_keys(&m), random_values(m.options, 2),
                   nullptr, case_memory(2, 1)};
  for (int64_t granted = 0; status == ROOST_ERR_MEMORY && !case_failed(); granted++) {
    refuse_after(&tight_allocator, granted);
    status = run_batch(m.table, b);
    stop_refusing(&tight_allocator);
    mirror_follow(&m, b, status);
    CHECK(granted > 0 || status == ROOST_ERR_MEMORY);
    mirror_range(&m, FIND, 0, OTHER_KEYS);
  }
  CHECK_OK(status);
  mirror_check_entries(&m);
  mirror_destroy(&m);
}
