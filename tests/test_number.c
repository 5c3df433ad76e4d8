/* roost_number against a model: ids are dense, lasting and, in an ordered table, those of a loop.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/allocator.h"
#include "harness/arrays.h"
#include "harness/inputs.h"
#include "harness/mirror.h"
#include "harness/routing.h"
#include "harness/watch.h"

typedef struct {
  mirror m;
  int64_t next_id;
} numbered;

typedef struct {
  int64_t n;
  void *keys;
  int64_t *ids;
  uint8_t *outcome; /* or null */
} request;

static numbered numbered_create(roost_context *context, int key_size, bool ordered) {
  roost_table_options options = table_options(key_size, 8, ROOST_I64);
  options.ordered = ordered;
  return (numbered){mirror_create(context, options), 0};
}

static request request_for(void *keys, int64_t n) {
  return (request){n, n ? keys : nullptr, case_memory(n, sizeof(int64_t)), case_memory(n, 1)};
}

static request random_request(const numbered *t, int64_t n, int64_t range) {
  return request_for(random_keys(t->m.options.key_size, n, range), n);
}

static roost_status run_number(const numbered *t, request r) {
  const placed_array keys = place_array(r.keys, nullptr, (size_t)(r.n * t->m.options.key_size));
  const placed_array ids = place_array(nullptr, r.ids, (size_t)r.n * sizeof *r.ids);
  const placed_array outcome = place_array(nullptr, r.outcome, (size_t)r.n);
  const roost_status status = roost_number(t->m.table, r.n, keys.data, ids.data, outcome.data);
  retrieve_array(outcome);
  retrieve_array(ids);
  retrieve_array(keys);
  return status;
}

/* Checks an outcome, where the rank asked for them. Returns whether it claims a new key. */
static bool follow_outcome(const numbered *t, uint8_t outcome, bool first_seen, int64_t id,
                           int64_t first_id) {
  if (outcome == POISON) return false;
  if (t->m.options.ordered) CHECK_EQUAL(outcome, first_seen ? ROOST_ABSENT : ROOST_PRESENT);
  CHECK(outcome == ROOST_PRESENT || (outcome == ROOST_ABSENT && id >= first_id));
  return outcome == ROOST_ABSENT;
}

/* Takes the model through all ranks' inputs, and compares the table with it. */
static void follow(numbered *t, request r, roost_status status) {
  model *m = &t->m.model;
  const bool all_told = sum_over_ranks(!r.outcome) == 0;
  if (!r.outcome) r.outcome = memset(case_memory(r.n, 1), POISON, (size_t)r.n);
  int64_t n = 0;
  void *keys = gather_all(r.keys, r.n, m->key_size, &n);
  int64_t *ids = gather_all(r.ids, r.n, sizeof *ids, nullptr);
  uint8_t *outcome = gather_all(r.outcome, r.n, 1, nullptr);
  bool *taken = zeroed(n, sizeof *taken);
  const int64_t first_id = t->next_id;
  int64_t claimed = 0;
  bool sound = true;
  for (int64_t i = 0; i < n && sound; i++) {
    if (outcome[i] == ROOST_SKIPPED) {
      sound = CHECK_EQUAL(status, ROOST_ERR_MEMORY) && CHECK_EQUAL(ids[i], -1);
      continue;
    }
    const int64_t key = model_id(m, element(keys, i, m->key_size));
    const bool first_seen = model_apply(m, INSERT, ROOST_SUM, key, &ids[i]) == ROOST_ABSENT;
    claimed += follow_outcome(t, outcome[i], first_seen, ids[i], first_id);
    sound = CHECK_EQUAL(ids[i], *(const int64_t *)model_value(m, key));
    if (!first_seen) continue;
    sound = (!t->m.options.ordered || CHECK_EQUAL(ids[i], t->next_id)) &&
            CHECK(ids[i] >= first_id && ids[i] < first_id + n && !taken[ids[i] - first_id]);
    if (sound) taken[ids[i] - first_id] = true;
    t->next_id++;
  }
  for (int64_t id = first_id; id < t->next_id && sound; id++) {
    sound = CHECK_THAT(taken[id - first_id], "no key has the id %" PRId64, id);
  }
  if (all_told && sound) CHECK_EQUAL(claimed, t->next_id - first_id);
  mirror_check_entries(&t->m);
  free(taken);
  free(outcome);
  free(ids);
  free(keys);
}

static void number(numbered *t, request r) {
  const roost_status status = run_number(t, r);
  CHECK_OK(status);
  follow(t, r, status);
}

/* The keys of the numbers from first on, shared out among the ranks. */
static void number_range(numbered *t, int64_t first, int64_t count) {
  const int64_t n = share_length(count);
  first += share_start(count, rig.rank);
  number(t, request_for(key_range(t->m.options.key_size, first, n), n));
}

static const int key_sizes[] = {8, 12, 4, 64};

TEST(new_known_and_repeated_keys_get_dense_ids) {
  const int64_t n = by_scale(3000, 3000, 300);
  const int kinds = 2 * COUNT_OF(key_sizes);
  /* A brief run takes an inline table that is not ordered, and a wide one that is. */
  for (int i = 0; i < by_scale(kinds, 4, kinds); i += (int)by_scale(1, 3, 1)) {
    describe("keys of %d bytes, ordered %d", key_sizes[i / 2], i % 2);
    numbered t = numbered_create(default_context(), key_sizes[i / 2], i % 2);
    number_range(&t, 0, n);
    number(&t, random_request(&t, n, n));
    /* One rank is idle and another wants no outcomes. */
    request mixed = random_request(&t, rig.rank == 1 ? 0 : n + rig.rank, 3 * n);
    if (is_culprit()) mixed.outcome = nullptr;
    number(&t, mixed);
    if (rig.scale == SCALE_FULL) {
      number(&t, request_for(key_range(key_sizes[i / 2], 3 * n, n), n));
      number(&t, request_for(nullptr, 0));
    }
    mirror_destroy(&t.m);
  }
}

TEST(a_large_batch_gets_dense_ids) {
  const int64_t n = by_scale(rig.cuda ? 2000000 : 300000, 300000, 1000) / rig.ranks;
  for (int ordered = 0; ordered < by_scale(2, 1, 2); ordered++) {
    describe("ordered %d", ordered);
    numbered t = numbered_create(default_context(), 8, ordered);
    number(&t, random_request(&t, n, n * rig.ranks));
    mirror_destroy(&t.m);
  }
}

TEST(pieces_stay_in_order_and_under_the_scratch_limit) {
  for (int i = 0; i < by_scale(2 * (int64_t)COUNT_OF(key_sizes), 1, 2); i++) {
    describe("keys of %d bytes, ordered %d", key_sizes[i / 2], 1 - (i % 2));
    numbered t = numbered_create(tight_context(), key_sizes[i / 2], 1 - (i % 2));
    const int64_t n = by_scale(12000, 2600, 2600);
    number(&t, random_request(&t, rig.rank % 2 ? 50 : n / (1 + rig.rank), n));
    CHECK_AT_MOST(stats_of(t.m.table).scratch_bytes, TIGHT_SCRATCH);
    mirror_destroy(&t.m);
  }
}

/* The batch is one piece for roost_number, and several ranges of hashes for the route. */
TEST(ids_follow_the_inputs_and_not_the_ranges_in_which_they_travel) {
  numbered t = numbered_create(tight_context(), 8, true);
  number(&t, random_request(&t, 900, 2000));
  mirror_destroy(&t.m);
}

TEST(ordered_batches_of_several_pieces_do_not_take_turns) {
  enum { N = 6000, MOST_COLLECTIVES = 200 /* turns would need about 100 for each rank */ };
  if (skip_lone_rank()) return;
  numbered t = numbered_create(tight_context(), 8, true);
  number_range(&t, 0, N / 2);
  request r = random_request(&t, N - rig.rank, 2 * (int64_t)N);
  if (is_culprit()) r.outcome = nullptr;
  begin_counting(tight_context());
  CHECK_OK(run_number(&t, r));
  const int64_t collectives = end_counting(tight_context()).collectives;
  /* Through buffers the route itself may find turns the cheaper way. */
  if (!rig.cuda) CHECK_AT_MOST(collectives, MOST_COLLECTIVES);
  follow(&t, r, ROOST_OK);
  mirror_destroy(&t.m);
}

/* Their outcomes would not fit the scratch memory, and the caller has no array for them. */
TEST(the_contacts_of_batches_that_take_turns_grow_no_faster_than_the_ranks) {
  enum { N = (TIGHT_SCRATCH / 4) + 1, MOST_CONTACTS = 600 /* with each rank */ };
  if (skip_lone_rank() || skip_if(rig.cuda, "the bound is for arrays that need no buffer")) return;
  numbered t = numbered_create(tight_context(), 8, true);
  request r = random_request(&t, rig.rank == 1 ? 50 : N, N);
  r.outcome = nullptr;
  begin_counting(tight_context());
  CHECK_OK(run_number(&t, r));
  const int64_t contacts = end_counting(tight_context()).contacts;
  report("%d contacts", (int)contacts);
  CHECK_AT_MOST(contacts, MOST_CONTACTS * (int64_t)rig.ranks);
  follow(&t, r, ROOST_OK);
  number(&t, random_request(&t, 50, 2 * (int64_t)N));
  mirror_destroy(&t.m);
}

/* In the last turn only the last rank sends, and the route must not go on believing that. */
TEST(all_ranks_are_heard_again_after_turns) {
  enum { N = (TIGHT_SCRATCH / 4) + 1 };
  if (skip_lone_rank()) return;
  numbered t = numbered_create(tight_context(), 8, true);
  request r = random_request(&t, is_culprit() ? N : 50, N);
  r.outcome = nullptr;
  number(&t, r);
  mirror_range(&t.m, INSERT, N, 10 * (int64_t)rig.ranks);
  mirror_destroy(&t.m);
}

TEST(the_parts_of_an_ordered_batch_pass_through_buffers) {
  if (skip_unless_hosts_stand_in()) return;
  roost_context_options limits = ROOST_CONTEXT_OPTIONS_INIT;
  limits.scratch_limit = TIGHT_SCRATCH;
  roost_context *context = new_context(&limits);
  watch(context)->reaches_nothing = true;
  roost_table_options options = table_options(8, 8, ROOST_I64);
  options.ordered = 1;
  options.memory_limit = 1 << 17;
  numbered t = {mirror_create(context, options), 0};
  number_range(&t, 0, 2000 * (int64_t)rig.ranks);
  number(&t, random_request(&t, rig.rank == 1 ? 0 : 3000, 2500 * (int64_t)rig.ranks));
  const request r = random_request(&t, 9000, 100000 * (int64_t)rig.ranks);
  CHECK_AGREED(run_number(&t, r), ROOST_ERR_MEMORY, ANY_RANK);
  follow(&t, r, ROOST_ERR_MEMORY);
  mirror_destroy(&t.m);
  CHECK_OK(roost_context_destroy(&context));
}

TEST(a_stored_value_is_given_whatever_it_is) {
  numbered t = numbered_create(default_context(), 8, false);
  const int64_t values[] = {-1, 0, 5, INT64_MIN};
  mirror_call(&t.m, INSERT, COUNT_OF(values), key_range(8, 3, COUNT_OF(values)), values);
  number_range(&t, 0, 20);
  CHECK_EQUAL(t.next_id, 20 - COUNT_OF(values));
  mirror_destroy(&t.m);
}

TEST(the_counter_is_saved_and_only_clear_resets_it) {
  numbered t = numbered_create(default_context(), 8, true);
  number_range(&t, 0, 100);
  mirror_range(&t.m, ERASE, 0, 100);
  CHECK_OK(roost_shrink(t.m.table));
  number_range(&t, 50, 20);

  char path[] = "number-XXXXXX";
  if (rig.rank == 0) CHECK(close(mkstemp(path)) == 0);
  MPI_Bcast(path, sizeof path, MPI_CHAR, 0, MPI_COMM_WORLD);
  CHECK_OK(roost_save(t.m.table, path));
  CHECK_OK(roost_table_destroy(&t.m.table));
  CHECK_OK(roost_load(default_context(), path, nullptr, &t.m.table));
  if (rig.rank == 0) CHECK(remove(path) == 0);
  number_range(&t, 60, 20);
  CHECK_EQUAL(t.next_id, 130);

  CHECK_OK(roost_clear(t.m.table));
  model_clear(&t.m.model);
  t.next_id = 0;
  number_range(&t, 70, 20);
  mirror_destroy(&t.m);
}

TEST(a_bad_argument_on_one_rank_stops_all_before_any_writing) {
  roost_table *table = new_table(default_context(), table_options(8, 8, ROOST_I64));
  const uint64_t key = 7;
  int64_t id = 99;
  CHECK_AGREED(roost_number(table, 1, &key, is_culprit() ? nullptr : &id, nullptr),
               ROOST_ERR_ARGUMENT, culprit());
  CHECK_AGREED(roost_number(table, is_culprit() ? -1 : 1, &key, &id, nullptr), ROOST_ERR_ARGUMENT,
               culprit());
  CHECK_STATUS(roost_number(nullptr, 1, &key, &id, nullptr), ROOST_ERR_ARGUMENT);
  CHECK_EQUAL(size_of(table), 0);
  CHECK_OK(roost_table_destroy(&table));

  table = new_table(default_context(), table_options(8, 8, ROOST_U64));
  CHECK_AGREED(roost_number(table, 1, &key, &id, nullptr), ROOST_ERR_ARGUMENT, 0);
  CHECK(strstr(roost_last_error(), "ROOST_I64") != nullptr);
  CHECK_EQUAL(id, 99);
  CHECK_OK(roost_table_destroy(&table));
}

/* ---- Running out of memory ---- */

TEST(ids_stay_dense_at_the_memory_limit) {
  for (int ordered = 0; ordered < by_scale(2, 1, 1); ordered++) {
    describe("ordered %d", ordered);
    roost_table_options options = table_options(8, 8, ROOST_I64);
    options.ordered = ordered;
    options.memory_limit = 1 << 19;
    numbered t = {mirror_create(default_context(), options), 0};
    number_range(&t, 0, 1000);
    const request r = random_request(&t, 60000, 100000 * (int64_t)rig.ranks);
    CHECK_AGREED(run_number(&t, r), ROOST_ERR_MEMORY, ANY_RANK);
    CHECK(strstr(roost_last_error(), "memory_limit") != nullptr);
    follow(&t, r, ROOST_ERR_MEMORY);
    mirror_destroy(&t.m);
  }
}

/* Returns whether the allocator had something to refuse. */
static bool number_with_allocations(int key_size, bool ordered, int64_t granted) {
  describe("keys of %d bytes, ordered %d, %" PRId64 " allocations", key_size, ordered, granted);
  numbered t = numbered_create(tight_context(), key_size, ordered);
  number_range(&t, 0, 100);
  /* This frees the scratch memory, so that its allocations are refused too. */
  CHECK_OK(roost_shrink(t.m.table));
  /* Enough for the table to grow, which wide rows do far sooner. */
  const int64_t n = by_scale(key_size > 8 ? 3000 : 14000, 300, 300);
  const request r = random_request(&t, n, 2 * n * rig.ranks);
  refuse_after(&tight_allocator, granted);
  if (!is_culprit()) stop_refusing(&tight_allocator);
  const roost_status status = run_number(&t, r);
  stop_refusing(&tight_allocator);
  const bool refused = sum_over_ranks(tight_allocator.refusals) > 0;
  if (granted == 0 || status != ROOST_OK) CHECK_AGREED(status, ROOST_ERR_MEMORY, culprit());
  follow(&t, r, status);
  number(&t, request_for(r.keys, by_scale(n, 100, 100)));
  mirror_destroy(&t.m);
  return refused;
}

TEST(each_allocation_may_fail) {
  for (int i = 0; i < by_scale(2, 1, 1); i++) {
    for (int64_t granted = 0; granted < by_scale(1000, 2, 4) && !case_failed(); granted++) {
      if (!number_with_allocations(key_sizes[i], i % 2, granted)) break;
    }
  }
}
