/* Each allocation of each call fails in turn, on one rank: once, or with all that follow it. All
 * ranks get the same error, earlier keys survive, outcomes are exact, and a retry finishes the job.
 * roost_number, roost_index_of and views have such cases beside their other ones. */
#include <inttypes.h>

#include "harness/allocator.h"
#include "harness/folder.h"
#include "harness/inputs.h"
#include "harness/mirror.h"
#include "harness/placement.h"

/* These follow the batch calls. */
enum {
  COUNT = BATCH_CALLS,
  FIND_ALL,
  RESERVE,
  SHRINK,
  CLEAR,
  CREATE,
  SAVE,
  LOAD,
  EXPORT,
  OWNER,
  CALLS
};

typedef struct {
  roost_context *context;
  counting_allocator *allocator;
  double max_load;        /* a low one makes few keys grow a table often */
  int64_t earlier, added; /* keys a rank */
  int64_t stride;         /* of the allocations that are tried */
  const char *path;
  int64_t faults, errors, half_rebuilt;
} campaign;

typedef struct {
  int kind, call;
  int64_t granted;
  bool only_once;
  mirror m;
  batch b;
  roost_table *made;
} attempt;

/* Erased keys leave something to shrink, and a multi table's runs something to compact. */
static void prepare(const campaign *c, attempt *a) {
  roost_table_options options = kind_options(a->kind);
  options.max_load = c->max_load;
  describe("kind %d, call %d, after %" PRId64 " allocations, once %d", a->kind, a->call, a->granted,
           a->only_once);
  a->m = mirror_create(c->context, options);
  const int64_t earlier = c->earlier * rig.ranks;
  if (a->call == SHRINK) CHECK_OK(roost_reserve(a->m.table, 3 * earlier));
  for (int i = 0; i <= options.multi; i++) mirror_range(&a->m, INSERT, 0, earlier);
  mirror_range(&a->m, ERASE, 0, earlier / 4);
  a->b = overlapping_batch(&a->m, a->call < BATCH_CALLS ? (batch_call)a->call : FIND, earlier / 2,
                           c->added);
  if (a->call == LOAD) CHECK_OK(roost_save(a->m.table, c->path));

  /* Shrinking any table frees the context's scratch memory, so that it is allocated anew. */
  roost_table *other = new_table(c->context, table_options(4, 0, ROOST_BYTES));
  CHECK_OK(roost_shrink(other));
  CHECK_OK(roost_table_destroy(&other));
}

static roost_status export_all(const mirror *m) {
  const int64_t entries = stats_of(m->table).entries;
  int64_t n = -1;
  const roost_status status =
      run_export(m->table, nullptr, entries, case_memory(entries, (size_t)m->options.key_size),
                 case_memory(entries, (size_t)m->options.value_size), &n);
  if (status == ROOST_OK) CHECK_EQUAL(n, entries);
  return status;
}

static roost_status make_call(const campaign *c, attempt *a) {
  mirror *m = &a->m;
  switch (a->call) {
    case COUNT:
      return mirror_count(m, a->b.n, a->b.keys);
    case FIND_ALL:
      return mirror_find_all(m, a->b.n, a->b.keys, ROOM_EXACT);
    case RESERVE:
      return roost_reserve(m->table, (c->earlier + c->added) * rig.ranks);
    case SHRINK:
      return roost_shrink(m->table);
    case CLEAR:
      model_clear(&m->model);
      return roost_clear(m->table);
    case CREATE: {
      roost_table_options options = m->options;
      options.capacity = c->added;
      return roost_table_create(c->context, &options, &a->made);
    }
    case SAVE:
      return roost_save(m->table, c->path);
    case LOAD:
      return roost_load(c->context, c->path, nullptr, &a->made);
    case EXPORT:
      return export_all(m);
    case OWNER:
      return run_owner(m->table, a->b.n, a->b.keys, case_memory(a->b.n, sizeof(int32_t)));
    default:
      return run_batch(m->table, a->b);
  }
}

static void check_and_retry(const campaign *c, attempt *a, roost_status status) {
  const bool is_local = a->call == EXPORT || a->call == OWNER;
  const bool failed = sum_over_ranks(status != ROOST_OK) > 0;
  if (failed && is_local) CHECK_STATUS(status, is_culprit() ? ROOST_ERR_MEMORY : ROOST_OK);
  if (failed && !is_local) CHECK_AGREED(status, ROOST_ERR_MEMORY, culprit());
  if (a->call < BATCH_CALLS) {
    mirror_follow(&a->m, a->b, status);
    if (failed) retry_skipped(&a->m, a->b);
  } else if (failed) {
    CHECK(a->made == nullptr);
    mirror_check_entries(&a->m);
    CHECK_OK(make_call(c, a));
  }
  if (a->call == SAVE) CHECK_OK(mirror_load(&a->m, c->context, c->path));
  if (a->call == LOAD) mirror_check_copy(&a->m, a->made);
  if (a->call == CREATE) CHECK_OK(roost_table_destroy(&a->made));
  mirror_check_entries(&a->m);
}

/* Returns whether the call came as far as that allocation. */
static bool fail_allocation(campaign *c, attempt a) {
  const void *mark = case_memory(1, 1);
  prepare(c, &a);
  refuse_on_culprit(c->allocator, a.granted, a.only_once);
  const roost_status status = make_call(c, &a);
  stop_refusing(c->allocator);
  const bool refused = sum_over_ranks(c->allocator->refusals) > 0;
  CHECK(refused || status == ROOST_OK);
  c->faults += refused;
  c->errors += status != ROOST_OK;
  c->half_rebuilt += sum_over_ranks(is_half_rebuilt(a.m.table));
  check_and_retry(c, &a, status);

  const roost_stats stats = stats_of(a.m.table);
  CHECK_EQUAL(c->allocator->held, stats.table_bytes + stats.scratch_bytes);
  mirror_destroy(&a.m);
  free_case_memory_after(mark);
  return refused;
}

static void fail_each_allocation(campaign *c, int kind, int call, bool only_once) {
  attempt a = {.kind = kind, .call = call, .only_once = only_once};
  while (!case_failed() && fail_allocation(c, a)) a.granted += c->stride;
}

static void finish(const campaign *c) {
  CHECK(c->faults > 0);
  report("%" PRId64 " faults injected, of which %" PRId64 " ended a call", c->faults, c->errors);
}

/* one_in must share no factor with the count of a kind's turns, or whole calls would be missed.
   The first turn is always taken, since some others allocate nothing. */
static void try_every_call(campaign c, int64_t one_in) {
  c.path = open_folder();
  roost_table *empty = new_table(c.context, kind_options(0));
  CHECK_OK(roost_save(empty, c.path));
  CHECK_OK(roost_table_destroy(&empty));
  for (int turn = 0; turn < KINDS * CALLS * 2; turn++) {
    const int kind = turn / (CALLS * 2);
    const int call = turn / 2 % CALLS;
    if (call < BATCH_CALLS && !takes_call(kind_options(kind), (batch_call)call)) continue;
    if (turn == 0 || takes_turn(turn, one_in)) fail_each_allocation(&c, kind, call, turn % 2);
  }
  close_folder(1);
  finish(&c);
}

/* The host runs every turn on one rank and on two. */
static int64_t sampling() {
  return by_scale(rig.cuda || rig.ranks > 2 ? 11 : 1, rig.ranks > 1 ? 255 : 67, 67);
}

static int64_t stride() { return rig.thorough ? 1 : by_scale(1, 2, 2); }

TEST(any_allocation_of_a_call_in_rounds_may_fail) {
  try_every_call((campaign){tight_context(), &tight_allocator, 0.1, .earlier = 400,
                            .added = by_scale(2000, 800, 1000), .stride = stride()},
                 sampling());
}

/* With the default scratch_limit. */
static campaign open_campaign(counting_allocator *allocator, double max_load, int64_t earlier,
                              int64_t added) {
  const roost_context_options options = counted_options(allocator);
  return (campaign){new_context(&options), allocator, max_load, earlier, added, .stride = stride()};
}

static void close_campaign(campaign *c) {
  CHECK_OK(roost_context_destroy(&c->context));
  CHECK_EQUAL(c->allocator->held, 0);
}

static bool skip_own_context() {
  return skip_if(rig.scale != SCALE_FULL && !rig.thorough, "runs at --scale full, or --thorough");
}

TEST(any_allocation_of_a_call_in_one_round_may_fail) {
  if (skip_own_context()) return;
  counting_allocator allocator = {};
  campaign c = open_campaign(&allocator, 0.1, 400, 2000);
  try_every_call(c, rig.cuda || rig.ranks > 1 ? 23 : 1);
  close_campaign(&c);
}

/* Here the table grows ahead of the batch, and a GPU streams it. */
TEST(any_allocation_of_a_long_insert_may_fail) {
  if (skip_own_context() || skip_long_batches()) return;
  counting_allocator allocator = {};
  campaign c = open_campaign(&allocator, 0.4, 1000, 150000);
  for (int kind = 0; kind < (rig.thorough ? 4 : 1); kind++) {
    fail_each_allocation(&c, kind, INSERT, kind % 2);
  }
  finish(&c);
  close_campaign(&c);
}

/* 60,000 entries of 16 bytes at a load of 0.01 take over 64 MiB, and so 16 segments. */
TEST(a_rebuild_may_stop_between_two_segments) {
  if (skip_own_context() || skip_if(rig.ranks > 2, "runs on one rank or two")) return;
  counting_allocator allocator = {};
  campaign c = open_campaign(&allocator, 0.01, 60000, 90000);
  static const int calls[] = {RESERVE, INSERT, SHRINK};
  for (int i = 0; i < COUNT_OF(calls); i++) {
    if (rig.thorough) {
      fail_each_allocation(&c, 0, calls[i], i % 2);
    } else {
      CHECK(fail_allocation(&c, (attempt){.call = calls[i], .granted = 15}));
    }
  }
  CHECK(c.half_rebuilt >= COUNT_OF(calls));
  finish(&c);
  close_campaign(&c);
}
