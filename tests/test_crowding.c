/* Keys chosen by their hashes: far more than two buckets hold, and those that look like vacant
 * slots. */
#include "harness/folder.h"
#include "harness/inputs.h"
#include "harness/mirror.h"
#include "harness/placement.h"
#include "harness/values.h"

/* A GPU streams a batch of LONG_BATCH keys into a table of STREAMED_BYTES, and streams five times
   as many lookups in one of SEGMENTED_BYTES. */
enum { LONG_BATCH = 300000, STREAMED_BYTES = 5 << 20, SEGMENTED_BYTES = 68 << 20 };

/* For a set, or values as wide as the keys. */
static int64_t capacity_for(roost_table_options options, int64_t bytes) {
  return bytes / (options.value_size ? 2 : 1) / options.key_size * 85 / 100 * rig.ranks;
}

/* The ranks share n keys of a list that all of them have, and send them in so many calls. */
static void call_with(mirror *m, batch_call call, const void *keys, int64_t n, int calls) {
  if (!takes_call(m->options, call)) call = INSERT;
  const int64_t start = share_start(n, rig.rank);
  for (int i = 0; i < calls; i++) {
    const int64_t first = share_length(n) * i / calls;
    const int64_t length = (share_length(n) * (i + 1) / calls) - first;
    mirror_call(m, call, length, element(keys, start + first, m->options.key_size),
                random_values(m->options, length));
  }
}

/* Ordinary keys, with the special ones spread evenly among them. */
static void *mixed_keys(int size, int64_t n, const void *special, int64_t count) {
  void *keys = key_range(size, 0, n);
  for (int64_t i = 0; i < count; i++) {
    store_bits(keys, i * (n / count), size, load_bits(special, i, size));
  }
  return keys;
}

static void crowd(roost_table_options options, int64_t crowding, int64_t ordinary, int calls) {
  const char *path = open_folder();
  mirror m = mirror_create(default_context(), options);
  const int64_t n = crowding + ordinary;
  void *crowded = case_memory(crowding, (size_t)options.key_size);
  make_crowding_keys(m.table, crowded, crowding);
  const void *keys = mixed_keys(options.key_size, n, crowded, crowding);

  call_with(&m, INSERT, keys, n, calls);
  CHECK(sum_over_ranks(homeless_entries(m.table)) > crowding / 4);
  const int64_t payload = n * (options.key_size + options.value_size);
  CHECK_AT_MOST(stats_of(m.table).table_bytes, STREAMED_BYTES + (12 * payload));
  call_with(&m, ACCUMULATE, keys, n, calls);
  call_with(&m, ERASE, crowded, crowding / 2, 1);
  CHECK_OK(roost_reserve(m.table, 3 * (n + options.capacity)));
  call_with(&m, FIND_OR_INSERT, keys, n, calls);
  CHECK_OK(roost_save(m.table, path));
  CHECK_OK(mirror_load(&m, default_context(), path));
  call_with(&m, ERASE, keys, n - (n / 4), calls);
  CHECK_OK(roost_shrink(m.table));
  call_with(&m, FIND, keys, n, 1);
  call_with(&m, ERASE, keys, n, 1);
  CHECK_OK(roost_shrink(m.table));
  CHECK_AT_MOST(stats_of(m.table).table_bytes, 256 << 10);
  mirror_destroy(&m);
  close_folder(1);
}

/* Only some thousands of 4-byte keys have the same buckets. */
static int64_t crowd_size(roost_table_options options, bool large) {
  if (options.key_size == 4) return 2000 / rig.ranks;
  return large ? by_scale(100000, 20000, 3000) : 3000;
}

TEST(keys_that_share_both_buckets_are_kept_in_short_batches) {
  static const int kinds[] = {0, 3, 2, 4, 6};
  for (int i = 0; i < COUNT_OF(kinds); i++) {
    if (!takes_turn(i, by_scale(rig.cuda ? 3 : 1, 5, 3))) continue;
    const roost_table_options options = kind_options(kinds[i]);
    const int64_t crowding = crowd_size(options, i == 0 && (rig.cuda || rig.ranks == 1));
    crowd(options, crowding, crowding / 2, (int)by_scale(3, 1, 2));
  }
}

TEST(keys_that_share_both_buckets_are_kept_in_long_batches) {
  if (skip_long_batches()) return;
  for (int width = 0; width < 3; width++) {
    if (!takes_turn(width, 3)) continue;
    roost_table_options options = width_options(width);
    options.capacity = capacity_for(options, STREAMED_BYTES);
    crowd(options, crowd_size(options, true), (int64_t)LONG_BATCH * 2 / 3 * rig.ranks, 1);
  }
}

TEST(shrinking_may_leave_more_keys_homeless_than_there_was_room_for) {
  enum { KEYS = 3000, PAGES = 50, ENTRIES_A_PAGE = 1600 };
  roost_table_options options = width_options(0);
  options.capacity = (int64_t)PAGES * ENTRIES_A_PAGE * rig.ranks;
  mirror m = mirror_create(default_context(), options);
  uint64_t *keys = case_memory(KEYS, sizeof *keys);
  make_huddling_keys(m.table, keys, KEYS);
  mirror_call(&m, INSERT, KEYS, keys, random_values(options, KEYS));
  const int64_t room = room_for_homeless(m.table);
  CHECK_OK(roost_shrink(m.table));
  CHECK(homeless_entries(m.table) > room);
  mirror_call(&m, FIND, KEYS, keys, nullptr);
  mirror_check_entries(&m);
  mirror_destroy(&m);
}

/* ---- Hashes that look like the marks of slots ---- */

enum { LOOKALIKES = 8 };

/* With one seed on all ranks, a key has the hash wherever it goes. */
static void *vacant_looking_keys(const mirror *m) {
  const int size = m->options.key_size;
  void *keys = case_memory(LOOKALIKES, (size_t)size);
  set_hash_seed(m->table, scramble(rig.seed, 8));
  for (uint64_t i = 0; i < LOOKALIKES; i++) {
    const uint64_t hash = (i % 4) | (i / 4) << ((8 * size) - 1);
    store_bits(keys, (int64_t)i, size, key_with_hash(m->table, hash));
  }
  return keys;
}

static void use_lookalikes(roost_table_options options, int64_t n) {
  static const batch_call calls[] = {FIND, INSERT, ACCUMULATE, ERASE, FIND_OR_INSERT};
  mirror m = mirror_create(default_context(), options);
  const void *lookalikes = vacant_looking_keys(&m);
  const void *keys = mixed_keys(options.key_size, n, lookalikes, LOOKALIKES);
  for (int i = 0; i < COUNT_OF(calls); i++) call_with(&m, calls[i], keys, n, 1);
  CHECK_OK(roost_reserve(m.table, capacity_for(options, 2 * STREAMED_BYTES)));
  call_with(&m, FIND, lookalikes, LOOKALIKES, 1);
  mirror_check_entries(&m);
  mirror_destroy(&m);
}

TEST(hashes_near_0_and_near_the_top_bit_are_ordinary) {
  for (int width = 0; width < by_scale(3, 1, 2); width++) {
    roost_table_options options = width_options(width);
    use_lookalikes(options, 5000);
    options.capacity = capacity_for(options, STREAMED_BYTES);
    if (rig.cuda && rig.scale == SCALE_FULL) use_lookalikes(options, (int64_t)200000 * rig.ranks);
  }
}

TEST(a_streamed_lookup_finds_crowded_and_vacant_looking_keys) {
  if (skip_unless_alone_on_a_gpu()) return;
  enum { CROWDING = 1000, QUERIES = 5 * LONG_BATCH };
  roost_table_options options = width_options(0);
  options.capacity = capacity_for(options, SEGMENTED_BYTES);
  mirror m = mirror_create(default_context(), options);
  uint64_t *special = case_memory(LOOKALIKES + CROWDING, sizeof *special);
  memcpy(special, vacant_looking_keys(&m), LOOKALIKES * sizeof *special);
  make_crowding_keys(m.table, special + LOOKALIKES, CROWDING);
  call_with(&m, INSERT, special, LOOKALIKES + (CROWDING / 2), 1);
  call_with(&m, FIND, mixed_keys(8, QUERIES, special, LOOKALIKES + CROWDING), QUERIES, 1);
  mirror_destroy(&m);
}
