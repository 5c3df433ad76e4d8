/* Batches that exceed the scratch memory: their rounds and collectives do not multiply with the
 * ranks, and an ordered write keeps its order. */
#include "harness/inputs.h"
#include "harness/mirror.h"
#include "harness/mishaps.h"
#include "harness/routing.h"
#include "harness/watch.h"

enum {
  KEYS = 8000,             /* a rank: several pieces of TIGHT_SCRATCH */
  MOST_ORDERED_ROUNDS = 30 /* ranks that took turns would need 9 each */
};

static route_tally count_call(roost_table *table, batch b) {
  begin_counting(tight_context());
  CHECK_OK(run_batch(table, b));
  const route_tally counts = end_counting(tight_context());
  report("%s: %d rounds, %d collectives, %d contacts", call_name(b.call), (int)counts.rounds,
         (int)counts.collectives, (int)counts.contacts);
  return counts;
}

static roost_table_options ordered_options(roost_type type) {
  roost_table_options options = table_options(8, 8, type);
  options.ordered = 1;
  return options;
}

TEST(an_ordered_write_takes_as_few_rounds_on_any_rank_count) {
  if (skip_lone_rank() || skip_if(rig.cuda, "the bound is for arrays that need no buffer")) return;
  roost_table *table = new_table(tight_context(), ordered_options(ROOST_U64));
  /* A rank shares half its keys with the rank before it, and half with the next, who wins them. */
  const void *keys = key_range(8, (int64_t)rig.rank * KEYS / 2, KEYS);
  uint64_t *values = case_memory(KEYS, sizeof *values);
  for (int i = 0; i < KEYS; i++) values[i] = (uint64_t)rig.rank;
  const route_tally counts =
      count_call(table, (batch){ASSIGN, .n = KEYS, .keys = keys, .values = values});
  CHECK_AT_MOST(counts.rounds, MOST_ORDERED_ROUNDS);
  CHECK_OK(run_batch(table, (batch){FIND, .n = KEYS, .keys = keys, .answers = values}));
  for (int i = 0; i < KEYS; i++) {
    const bool lost = i >= KEYS / 2 && rig.rank + 1 < rig.ranks;
    if (!CHECK_EQUAL((int64_t)values[i], rig.rank + lost)) break;
  }
  CHECK_OK(roost_table_destroy(&table));
}

TEST(a_crowded_owner_needs_no_more_collectives_than_an_even_spread) {
  if (skip_lone_rank()) return;
  enum { N = KEYS / 4 };
  roost_table *table = new_table(tight_context(), width_options(0));
  const void *spread = key_range(8, 0, N);
  const void *crowded = keys_owned_by(table, culprit(), N);
  /* Arrays that need a buffer shorten the pieces, and run_batch varies that from call to call. */
  const int64_t leeway = rig.cuda ? 2 : 1;
  const route_tally even = count_call(table, (batch){INSERT, 0, N, spread, .values = spread});
  const route_tally uneven = count_call(table, (batch){INSERT, 0, N, crowded, .values = crowded});
  CHECK_AT_MOST(uneven.collectives, leeway * even.collectives);
  CHECK(leeway * uneven.rounds > even.rounds);
  CHECK_OK(roost_table_destroy(&table));
}

/* A sum of reals in an ordered table, whose inputs cannot be combined. */
static batch sum_of_one_key(int64_t n) {
  return (batch){ACCUMULATE, ROOST_SUM, n, case_memory(n, 8), .values = case_memory(n, 8)};
}

TEST(the_contacts_for_a_hot_key_grow_no_faster_than_the_ranks) {
  enum { MOST_CONTACTS = 200 /* with each rank; all-to-alls would make that 64 more for each */ };
  if (skip_lone_rank() || skip_if(rig.cuda, "the bound is for arrays that need no buffer")) return;
  roost_table *table = new_table(tight_context(), ordered_options(ROOST_F64));
  CHECK_AT_MOST(count_call(table, sum_of_one_key(KEYS)).contacts,
                MOST_CONTACTS * (int64_t)rig.ranks);
  CHECK_OK(roost_table_destroy(&table));
}

/* The culprit's turn is the last. Until then it sends nothing but places in its queue. */
static void suffer_in_turns(bool stalls) {
  roost_context_options options = ROOST_CONTEXT_OPTIONS_INIT;
  options.scratch_limit = TIGHT_SCRATCH;
  roost_context *context = new_context(&options);
  roost_table *table = new_table(context, ordered_options(ROOST_F64));
  if (stalls && !is_culprit()) CHECK_OK(roost_context_set_timeout(context, 0.5));
  plan_mishap((mishap){AT_SEND, 1, stalls}, is_culprit());
  CHECK_STATUS(run_batch(table, sum_of_one_key(KEYS)), ROOST_ERR_FATAL);
  CHECK_SAYS(stalls ? "timeout" : "failed");
  end_mishap();
  CHECK_OK(roost_table_destroy(&table));
  CHECK_OK(roost_context_destroy(&context));
}

STAGED_TEST(a_rank_that_fails_or_stops_while_it_waits_for_its_turn_is_fatal_on_all, STAGE_LATE) {
  if (skip_lone_rank() || skip_if(rig.cuda, "NCCL is slow to start so often")) return;
  suffer_in_turns(false);
  suffer_in_turns(true);
}

/* ---- Results ---- */

/* Ranks differ in length, and one of four or more has nothing. One input in `hot` has the same key.
 */
static void write_in_every_way(roost_context *context, roost_table_options options, int64_t longest,
                               int64_t hot) {
  mirror m = mirror_create(context, options);
  const int64_t n = rig.rank == 2 && rig.ranks > 3 ? 0 : longest - (rig.rank % 3 * 7);
  void *keys = random_keys(options.key_size, n, longest);
  for (int64_t i = 0; i < n; i += hot)
    make_key(element(keys, i, options.key_size), options.key_size, 5);
  const batch_call calls[] = {INSERT, ACCUMULATE, ERASE, FIND_OR_INSERT, ASSIGN};
  for (int i = 0; i < COUNT_OF(calls); i++) {
    if (takes_call(options, calls[i]))
      mirror_call(&m, calls[i], n, keys, random_values(options, n));
  }
  mirror_destroy(&m);
}

TEST(ranges_keep_the_order_of_equal_keys_even_where_one_overfills_its_range) {
  if (skip_lone_rank()) return;
  for (int kind = 0; kind < KINDS; kind++) {
    roost_table_options options = kind_options(kind);
    options.max_values = options.multi ? 3 : 0;
    if (options.ordered) write_in_every_way(tight_context(), options, 1500, 1500);
  }
  write_in_every_way(tight_context(), ordered_options(ROOST_F64), 1500, 3);
}

static roost_context *context_that_reaches_nothing() {
  roost_context_options options = ROOST_CONTEXT_OPTIONS_INIT;
  options.scratch_limit = TIGHT_SCRATCH;
  roost_context *context = new_context(&options);
  watch(context)->reaches_nothing = true;
  return context;
}

TEST(windows_of_values_pass_through_buffers) {
  if (skip_unless_hosts_stand_in()) return;
  roost_context *context = context_that_reaches_nothing();
  mirror m = mirror_create(context, kind_options(5));
  mirror_call(&m, INSERT, 2000, random_keys(12, 2000, 100), random_values(m.options, 2000));
  for (int64_t n = 100; n <= 1000; n *= 10) {
    CHECK_OK(mirror_find_all(&m, n, random_keys(12, n, 200), ROOM_TO_SPARE));
  }
  mirror_destroy(&m);
  CHECK_OK(roost_context_destroy(&context));
}

TEST(ranges_pass_through_buffers) {
  if (skip_if(rig.cuda || rig.ranks < 4, "stands in for four GPUs")) return;
  roost_context *context = context_that_reaches_nothing();
  mirror m = mirror_create(context, ordered_options(ROOST_U64));
  enum { N = 600 };
  begin_counting(context);
  mirror_call(&m, FIND_OR_INSERT, N, random_keys(8, N, N), random_values(m.options, N));
  CHECK_AT_MOST(end_counting(context).rounds, 4);
  mirror_destroy(&m);
  CHECK_OK(roost_context_destroy(&context));
}

TEST(ranges_overlap_and_combine) {
  if (skip_lone_rank() || skip_if(rig.ranks > 8, "the model would be too large")) return;
  roost_context_options options = ROOST_CONTEXT_OPTIONS_INIT;
  options.scratch_limit = 3 << 20;
  roost_context *context = new_context(&options);
  begin_short_rounds(context, 1000);
  write_in_every_way(context, ordered_options(ROOST_U64), 1 << 16, 4);
  const int64_t overlaps = end_short_rounds(context);
  /* On two ranks, or through buffers, taking turns may be the cheaper way. */
  CHECK(overlaps > 0 || rig.ranks == 2 || rig.cuda);
  CHECK_OK(roost_context_destroy(&context));
}

/* With `hot`, every other input has one key, so that ranks take turns. */
static void run_out_of_memory(bool hot) {
  roost_table_options options = ordered_options(ROOST_U64);
  options.memory_limit = 1 << 17;
  mirror m = mirror_create(tight_context(), options);
  const batch b = overlapping_batch(&m, FIND_OR_INSERT, 0, hot ? 2 * KEYS : KEYS);
  for (int64_t i = 0; hot && i < b.n; i += 2) make_key(element((void *)b.keys, i, 8), 8, 5);
  CHECK_AGREED(mirror_batch(&m, b), ROOST_ERR_MEMORY, ANY_RANK);
  CHECK(sum_over_ranks(count_outcomes(b.outcome, b.n, ROOST_ABSENT)) > 0);
  CHECK(sum_over_ranks(count_outcomes(b.outcome, b.n, ROOST_SKIPPED)) > 0);
  mirror_destroy(&m);
}

TEST(outcomes_are_exact_when_memory_runs_out_between_ranges_or_turns) {
  if (skip_lone_rank() || skip_if(rig.ranks > 8, "the model would be too large")) return;
  run_out_of_memory(false);
  run_out_of_memory(true);
}
