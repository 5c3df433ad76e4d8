/* The way between ranks: rounds that overlap, keys that are combined, and the bytes that are sent.
 */
#include <math.h>

#include "harness/inputs.h"
#include "harness/mirror.h"
#include "harness/mishaps.h"
#include "harness/routing.h"

enum {
  SHORT_ROUND = 200,
  COMBINED_BATCH = 1 << 16 /* the shortest that is sampled */
};

/* Ranks have batches of different lengths, and so run out of pieces at different times. */
static int64_t uneven_length(int64_t longest) { return longest / (1 + (rig.rank % 3 * 2)); }

static void make_every_call(mirror *m, int64_t n, const void *keys) {
  const batch_call calls[] = {INSERT, FIND, ACCUMULATE, ERASE, FIND_OR_INSERT, ASSIGN};
  for (int i = 0; i < COUNT_OF(calls); i++) {
    if (calls[i] == ACCUMULATE && m->options.value_size == 0) continue;
    mirror_call(m, calls[i], calls[i] == ERASE ? n / 2 : n, keys, random_values(m->options, n));
  }
  CHECK_OK(mirror_batch(
      m, (batch){ASSIGN, .n = n, .keys = keys, .values = random_values(m->options, n)}));
  CHECK_OK(mirror_count(m, n, keys));
}

/* ---- Overlap ---- */

TEST(overlapping_rounds_give_the_same_results) {
  if (skip_lone_rank()) return;
  const int64_t n = uneven_length(3000);
  for (int width = 0; width < by_scale(WIDTHS, 1, 1); width++) {
    mirror m = mirror_create(default_context(), width_options(width));
    begin_short_rounds(default_context(), SHORT_ROUND);
    make_every_call(&m, n, random_keys(m.options.key_size, n, 4000));
    CHECK(end_short_rounds(default_context()) > 0);
    mirror_destroy(&m);
  }
}

TEST(a_crowded_owner_takes_a_piece_in_several_overlapping_rounds) {
  if (skip_lone_rank() || skip_if(rig.ranks > 8, "takes a round for each rank")) return;
  const int64_t n = uneven_length(1000);
  mirror m = mirror_create(default_context(), width_options(0));
  const void *keys = keys_owned_by(m.table, culprit(), n);
  begin_short_rounds(default_context(), SHORT_ROUND);
  make_every_call(&m, n, keys);
  CHECK(end_short_rounds(default_context()) > 0);
  mirror_destroy(&m);
}

/* One input in each `repeats` has a hot key. */
static void run_out_of_memory(batch_call call, int64_t repeats) {
  enum { LIMIT = 1 << 19, KEYS = 5 * LIMIT / 16 / 2 };
  describe("%s", call_name(call));
  roost_table_options options = width_options(0);
  options.memory_limit = LIMIT;
  mirror m = mirror_create(default_context(), options);
  uint64_t *keys = key_range(8, (int64_t)rig.rank * KEYS, KEYS);
  for (int64_t i = 0; i < KEYS; i += repeats) keys[i] = keys[i % 7 * repeats % KEYS];
  const batch b = {call,
                   ROOST_SUM,
                   KEYS,
                   keys,
                   random_values(options, KEYS),
                   case_memory(KEYS, 8),
                   case_memory(KEYS, 1)};
  begin_short_rounds(default_context(), SHORT_ROUND);
  CHECK_AGREED(mirror_batch(&m, b), ROOST_ERR_MEMORY, ANY_RANK);
  CHECK(end_short_rounds(default_context()) > 0);
  CHECK(sum_over_ranks(count_outcomes(b.outcome, b.n, ROOST_ABSENT)) > 0);
  mirror_destroy(&m);
}

TEST(outcomes_are_exact_when_memory_runs_out_with_rounds_in_flight) {
  if (skip_lone_rank()) return;
  run_out_of_memory(ACCUMULATE, 4);
  run_out_of_memory(FIND_OR_INSERT, 1000);
}

TEST(a_short_batch_takes_three_collectives) {
  if (skip_lone_rank()) return;
  roost_table *table = new_table(default_context(), width_options(0));
  const void *keys = random_keys(8, 100, 1000);
  plan_mishap((mishap){.at = AT_COLLECTIVE, .after = 3}, true);
  CHECK_OK(run_batch(table, (batch){INSERT, .n = 100, .keys = keys, .values = keys}));
  CHECK(!end_mishap());
  CHECK_OK(roost_table_destroy(&table));
}

/* ---- Combining ---- */

static void *zipf_keys(int size, int64_t n, int64_t range) {
  void *keys = case_memory(n, (size_t)size);
  uint64_t random = scramble(rig.seed + (uint64_t)rig.rank, 8);
  for (int64_t i = 0; i < n; i++) {
    const double u = ldexp((double)(random_bits(&random) >> 11), -53);
    make_key(element(keys, i, size), size, (uint64_t)pow((double)range, u));
  }
  return keys;
}

TEST(combined_keys_give_the_same_results) {
  if (skip_lone_rank()) return;
  const int64_t n = uneven_length(COMBINED_BATCH);
  for (int i = 0; i < by_scale(2 * WIDTHS, 2, 2); i++) {
    roost_table_options options = width_options(i / 2);
    options.ordered = i % 2;
    mirror m = mirror_create(default_context(), options);
    begin_short_rounds(default_context(), COMBINED_BATCH / 4);
    make_every_call(&m, n, zipf_keys(options.key_size, n, 5000));
    end_short_rounds(default_context());
    mirror_destroy(&m);
  }
}

/* ---- Bytes sent ---- */

/* The bytes that this rank sends for a sum, as a share of those in its inputs for other ranks. */
static double share_sent(roost_table_options options, int64_t n, const void *keys) {
  roost_table *table = new_table(default_context(), options);
  int32_t *owners = case_memory(n, sizeof *owners);
  CHECK_OK(run_owner(table, n, keys, owners));
  int64_t payload = 0;
  for (int64_t i = 0; i < n; i++) payload += owners[i] == rig.rank ? 0 : 16;
  CHECK_OK(run_batch(table, (batch){ACCUMULATE, ROOST_SUM, n, keys, .values = case_memory(n, 8)}));
  const double share = (double)stats_of(table).bytes_sent / (double)payload;
  CHECK_OK(roost_table_destroy(&table));
  return share;
}

TEST(a_zipf_sum_sends_under_half_of_its_payload_and_others_send_just_that) {
  if (skip_lone_rank()) return;
  const int64_t n = by_scale(1000000, 140000, COMBINED_BATCH);
  roost_table_options options = table_options(8, 8, ROOST_F64);
  CHECK(share_sent(options, n, random_keys(8, n, 1 << 29)) == 1);
  const void *skewed = zipf_keys(8, n, n / 8);
  const double share = share_sent(options, n, skewed);
  CHECK_THAT(share < 0.5, "a Zipf sum sent %g of its payload", share);
  /* Its roundings must be those of a loop over the inputs. */
  options.ordered = 1;
  CHECK(share_sent(options, COMBINED_BATCH, skewed) == 1);
}

/* Every rank asks for all n keys, of which half are absent. Returns the bytes that all ranks sent,
   beyond a key and a count for each query to another rank, and that key's values. In keys a query.
 */
static double extra_for_find_all(roost_context *context, roost_table_options options, int64_t n,
                                 int copies) {
  mirror m = mirror_create(context, options);
  for (int i = 0; i < copies; i++) mirror_range(&m, INSERT, 0, n / 2);
  const void *keys = key_range(options.key_size, 0, n);
  const int64_t before = stats_of(m.table).bytes_sent;
  CHECK_OK(mirror_find_all(&m, n, keys, ROOM_EXACT));
  const int64_t sent = sum_over_ranks(stats_of(m.table).bytes_sent - before);
  const int64_t key_bytes = n * options.key_size * (rig.ranks - 1);
  const int64_t payload =
      key_bytes + (((n * 8) + (n / 2 * copies * options.value_size)) * (rig.ranks - 1));
  report("%d values a key: %lld bytes for a payload of %lld", copies, (long long)sent,
         (long long)payload);
  mirror_destroy(&m);
  return (double)(sent - payload) / (double)key_bytes;
}

TEST(find_all_sends_a_key_once_and_its_values_bare) {
  if (skip_lone_rank()) return;
  CHECK(extra_for_find_all(default_context(), multi_options(8, 8), 2000, 8) == 0);
  CHECK(extra_for_find_all(default_context(), width_options(0), 2000, 1) == 0);
}

TEST(find_all_in_little_scratch_sends_a_key_twice_at_most) {
  if (skip_lone_rank() || skip_if(rig.ranks > 8, "needs more scratch")) return;
  /* The values take several windows; then the keys take several ledgers too. */
  CHECK(extra_for_find_all(tight_context(), multi_options(8, 400), 40, 20) == 0);
  CHECK(extra_for_find_all(tight_context(), multi_options(8, 8), 2000, 8) == 1);
  CHECK(extra_for_find_all(tight_context(), width_options(0), 2000, 1) == 1);
}

TEST(find_all_works_when_all_keys_have_one_owner) {
  if (skip_lone_rank()) return;
  for (int64_t n = 100; n <= 1600; n *= 4) {
    mirror m = mirror_create(tight_context(), multi_options(8, 8));
    const void *keys = keys_owned_by(m.table, culprit(), n);
    mirror_call(&m, INSERT, n / 2, keys, random_values(m.options, n));
    CHECK_OK(mirror_find_all(&m, n, keys, rig.rank == 1 ? ROOM_NONE : ROOM_EXACT));
    mirror_destroy(&m);
  }
}
