/* Running out of memory: earlier keys survive, outcomes are exact, and a retry finishes the job. */
#include <inttypes.h>
#include <string.h>

#include "harness/allocator.h"
#include "harness/inputs.h"
#include "harness/mirror.h"

enum { MEMORY_LIMIT = 1 << 20, ENTRY_SIZE = 16 /* width 0 */ };

/* New keys from first on. A fifth of each rank's keys are also another rank's, or its own twice. */
static batch overlapping_batch(const mirror *m, batch_call call, int64_t first, int64_t per_rank) {
  const int64_t n = per_rank + (per_rank / 4);
  uint64_t *keys = case_memory(n, sizeof *keys);
  for (int64_t i = 0; i < n; i++) {
    const int64_t number = ((rig.rank * per_rank) + i) % (per_rank * rig.ranks);
    make_key(&keys[i], sizeof *keys, (uint64_t)(first + number));
  }
  return (batch){
      call, ROOST_SUM, n, keys, random_values(m->options, n), case_memory(n, 8), case_memory(n, 1)};
}

static void retry_skipped(mirror *m, batch b) {
  uint64_t *keys = case_memory(b.n, sizeof *keys);
  uint64_t *values = case_memory(b.n, sizeof *values);
  int64_t n = 0;
  for (int64_t i = 0; i < b.n; i++) {
    if (b.outcome[i] != ROOST_SKIPPED) continue;
    keys[n] = ((const uint64_t *)b.keys)[i];
    values[n++] = ((const uint64_t *)b.values)[i];
  }
  mirror_call(m, b.call, n, keys, values);
}

/* ---- memory_limit ---- */

static void fill_to_the_limit(roost_context *context, batch_call call, bool ordered) {
  enum { BATCH = MEMORY_LIMIT / ENTRY_SIZE / 4 };
  roost_table_options options = width_options(0);
  options.memory_limit = MEMORY_LIMIT;
  options.ordered = ordered;
  describe("%s, ordered %d", call_name(call), ordered);
  mirror m = mirror_create(context, options);
  const int64_t total = BATCH * rig.ranks;
  int64_t stored = -total;
  batch b;
  roost_status status = ROOST_OK;
  do {
    stored += total;
    b = overlapping_batch(&m, call, stored, BATCH);
    status = mirror_batch(&m, b);
    CHECK_AT_MOST(stats_of(m.table).table_bytes, MEMORY_LIMIT);
  } while (status == ROOST_OK && stored < 5 * total);
  CHECK_AGREED(status, ROOST_ERR_MEMORY, ANY_RANK);
  CHECK(strstr(roost_last_error(), "memory_limit") != NULL);
  CHECK(sum_over_ranks(count_outcomes(b.outcome, b.n, ROOST_SKIPPED)) > 0);
  CHECK_THAT(stored > 0, "not even a quarter of memory_limit could be used");

  /* Absent keys too: their search must end although the table is full. */
  mirror_range(&m, FIND, stored, 2 * total);
  mirror_range(&m, ERASE, 0, stored);
  retry_skipped(&m, b);
  CHECK_EQUAL(size_of(m.table), total);
  mirror_destroy(&m);
}

TEST(a_table_stops_at_its_memory_limit_and_keeps_working) {
  for (int64_t call = INSERT; call <= by_scale(FIND_OR_INSERT, INSERT, INSERT); call++) {
    fill_to_the_limit(default_context(), (batch_call)call, false);
    fill_to_the_limit(default_context(), (batch_call)(FIND_OR_INSERT - call), true);
  }
}

TEST(the_limits_hold_while_a_table_is_rebuilt) {
  if (skip_if(rig.scale != SCALE_FULL, "takes hundreds of rounds; runs at --scale full")) return;
  roost_context *context = tight_context();
  tight_allocator.peak = 0;
  fill_to_the_limit(context, ACCUMULATE, false);
  CHECK(tight_allocator.peak > MEMORY_LIMIT / 4);
  CHECK_AT_MOST(tight_allocator.peak, MEMORY_LIMIT + TIGHT_SCRATCH);
}

TEST(a_capacity_beyond_the_limit_is_refused) {
  roost_table_options options = width_options(0);
  options.memory_limit = MEMORY_LIMIT;
  mirror m = mirror_create(default_context(), options);
  mirror_range(&m, INSERT, 0, 1000);
  options.capacity = MEMORY_LIMIT / ENTRY_SIZE * (int64_t)rig.ranks;
  CHECK_AGREED(roost_reserve(m.table, options.capacity), ROOST_ERR_MEMORY, ANY_RANK);
  mirror_check_entries(&m);
  mirror_destroy(&m);

  roost_table *table = NULL;
  CHECK_AGREED(roost_table_create(default_context(), &options, &table), ROOST_ERR_MEMORY, ANY_RANK);
  CHECK(table == NULL);
}

TEST(a_capacity_beyond_any_memory_is_refused) {
  mirror m = mirror_create(default_context(), width_options(0));
  mirror_range(&m, INSERT, 0, 1000);
  CHECK_AGREED(roost_reserve(m.table, INT64_MAX), ROOST_ERR_MEMORY, ANY_RANK);
  mirror_range(&m, FIND_OR_INSERT, 0, 2000);
  mirror_destroy(&m);
}

/* ---- An allocator that fails on one rank ---- */

static void refuse_on_culprit(counting_allocator *allocator, int64_t granted) {
  refuse_after(allocator, granted);
  if (!is_culprit()) stop_refusing(allocator);
}

/* A write that makes the table grow. Returns whether the allocator had something to refuse. */
static bool fail_a_write(roost_context *context, counting_allocator *allocator, batch_call call,
                         int64_t granted) {
  enum { EARLIER_KEYS = 500 };
  roost_table_options options = width_options(0);
  options.ordered = call == ASSIGN || call == ACCUMULATE;
  options.max_load = 0.5;
  describe("%s, after %" PRId64 " allocations", call_name(call), granted);
  mirror m = mirror_create(context, options);
  mirror_range(&m, INSERT, 0, EARLIER_KEYS);
  const int64_t per_rank = stats_of(m.table).slots * by_scale(20, 6, 6) / 10;
  const batch b = overlapping_batch(&m, call, EARLIER_KEYS / 2, per_rank);

  refuse_on_culprit(allocator, granted);
  const roost_status status = run_batch(m.table, b);
  stop_refusing(allocator);
  mirror_follow(&m, b, status);
  const bool refused = sum_over_ranks(allocator->refusals) > 0;
  if (granted == 0 || status != ROOST_OK) {
    CHECK(refused);
    CHECK_AGREED(status, ROOST_ERR_MEMORY, culprit());
    retry_skipped(&m, b);
  }
  CHECK_EQUAL(size_of(m.table), (EARLIER_KEYS / 2) + (per_rank * rig.ranks));
  const roost_stats stats = stats_of(m.table);
  CHECK_EQUAL(allocator->held, stats.table_bytes + stats.scratch_bytes);
  mirror_destroy(&m);
  return refused;
}

TEST(each_allocation_of_a_write_in_rounds_may_fail) {
  if (rig.scale != SCALE_FULL) {
    fail_a_write(tight_context(), &tight_allocator, ACCUMULATE, 0);
    return;
  }
  for (batch_call call = INSERT; call <= FIND_OR_INSERT; call++) {
    int64_t granted = 0;
    while (fail_a_write(tight_context(), &tight_allocator, call, granted) && !case_failed()) {
      granted++;
    }
  }
}

/* A context keeps its scratch memory, so each attempt needs a new one. */
TEST(an_allocation_of_scratch_memory_may_fail) {
  if (skip_if(rig.scale == SCALE_BRIEF, "needs several contexts; runs at --scale full")) return;
  bool refused = true;
  for (int64_t granted = 0; refused && granted < (rig.cuda ? 2 : 100) && !case_failed();
       granted++) {
    counting_allocator allocator = {0};
    const roost_context_options options = counted_options(&allocator);
    roost_context *context = new_context(&options);
    refused = fail_a_write(context, &allocator, FIND_OR_INSERT, granted);
    CHECK_OK(roost_context_destroy(&context));
    CHECK_EQUAL(allocator.held, 0);
  }
}

TEST(create_reserve_and_shrink_survive_a_failed_allocation) {
  roost_table_options options = width_options(0);
  options.capacity = 100000 * (int64_t)rig.ranks;
  mirror m = mirror_create(tight_context(), options);
  mirror_range(&m, INSERT, 0, 1000);

  roost_table *second = NULL;
  refuse_on_culprit(&tight_allocator, 0);
  CHECK_AGREED(roost_table_create(tight_context(), &options, &second), ROOST_ERR_MEMORY, culprit());
  CHECK(second == NULL);
  CHECK_AGREED(roost_reserve(m.table, 4 * options.capacity), ROOST_ERR_MEMORY, culprit());
  /* Whether shrinking needs memory is up to the back end. */
  const roost_status status = roost_shrink(m.table);
  if (status != ROOST_OK) CHECK_AGREED(status, ROOST_ERR_MEMORY, culprit());
  stop_refusing(&tight_allocator);

  mirror_range(&m, FIND_OR_INSERT, 0, 2000);
  mirror_destroy(&m);
}
