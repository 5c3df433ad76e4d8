/* Reaching memory_limit: earlier keys survive, outcomes are exact, and a retry finishes the job. */
#include <inttypes.h>

#include "harness/allocator.h"
#include "harness/folder.h"
#include "harness/mirror.h"

enum { MEMORY_LIMIT = 1 << 20 };

/* Wide entries have an index beside them, and the keys of a multi table a run each as well. */
static int64_t bytes_per_key(roost_table_options options) {
  const int payload = options.key_size + options.value_size;
  if (options.multi) return payload + 48;
  return options.key_size > 8 || options.value_size > 8 ? payload + 16 : payload;
}

static void fill_to_the_limit(roost_context *context, int kind, batch_call call, int64_t limit) {
  roost_table_options options = kind_options(kind);
  options.memory_limit = limit;
  describe("%s, kind %d, memory_limit %" PRId64, call_name(call), kind, limit);
  mirror m = mirror_create(context, options);
  const int64_t per_rank = limit / bytes_per_key(options) / 4;
  const int64_t total = per_rank * rig.ranks;
  int64_t stored = -total;
  batch b;
  roost_status status = ROOST_OK;
  do {
    stored += total;
    b = overlapping_batch(&m, call, stored, per_rank);
    status = mirror_batch(&m, b);
    CHECK_AT_MOST(stats_of(m.table).table_bytes, limit);
  } while (status == ROOST_OK && stored < 8 * total);
  CHECK_FAILS(status, ROOST_ERR_MEMORY, ANY_RANK, "memory_limit");
  CHECK(sum_over_ranks(count_outcomes(b.outcome, b.n, ROOST_SKIPPED)) > 0);
  CHECK_THAT(stored > 0, "not even a quarter of memory_limit could be used");

  /* Absent keys too: their search must end although the table is full. */
  mirror_range(&m, FIND, stored, 2 * total);
  mirror_range(&m, ERASE, 0, stored);
  retry_skipped(&m, b);
  CHECK_EQUAL(size_of(m.table), options.multi ? sum_over_ranks(b.n) : total);
  mirror_destroy(&m);
}

/* Each limit is met at another step of growing. */
TEST(a_table_stops_at_its_memory_limit_and_keeps_working) {
  const int64_t one_in = by_scale(rig.cuda || rig.ranks > 1 ? 5 : 1, 11, 11);
  int turn = 0;
  int filled = 0;
  for (int kind = 0; kind < KINDS; kind++) {
    for (batch_call call = INSERT; call <= FIND_OR_INSERT && !case_failed(); call++) {
      if (!takes_call(kind_options(kind), call) || !takes_turn(turn++, one_in)) continue;
      fill_to_the_limit(default_context(), kind, call, MEMORY_LIMIT - (turn * 17000));
      filled++;
    }
  }
  report("%d tables filled to their limit", filled);
}

TEST(the_limits_hold_while_a_table_is_rebuilt) {
  if (skip_if(rig.scale != SCALE_FULL, "takes hundreds of rounds; runs at --scale full")) return;
  for (int kind = 0; kind < (rig.ranks > 2 ? 1 : 3); kind++) {
    roost_context *context = tight_context();
    tight_allocator.peak = 0;
    fill_to_the_limit(context, kind, kind == 0 ? ACCUMULATE : INSERT, MEMORY_LIMIT);
    CHECK(tight_allocator.peak > MEMORY_LIMIT / 4);
    CHECK_AT_MOST(tight_allocator.peak, MEMORY_LIMIT + TIGHT_SCRATCH);
  }
}

TEST(create_reserve_and_load_keep_to_the_limit) {
  const char *path = open_folder();
  for (int kind = 0; kind < by_scale(KINDS, 1, 3); kind++) {
    roost_table_options options = kind_options(kind);
    options.memory_limit = MEMORY_LIMIT;
    mirror m = mirror_filled(default_context(), options, 1000);
    options.capacity = MEMORY_LIMIT / options.key_size * (int64_t)rig.ranks;
    CHECK_AGREED(roost_reserve(m.table, options.capacity), ROOST_ERR_MEMORY, ANY_RANK);
    mirror_check_entries(&m);
    CHECK_OK(roost_save(m.table, path));
    mirror_destroy(&m);

    roost_table *table = nullptr;
    CHECK_AGREED(roost_table_create(default_context(), &options, &table), ROOST_ERR_MEMORY,
                 ANY_RANK);
    CHECK_FAILS(roost_load(default_context(), path, &options, &table), ROOST_ERR_MEMORY, ANY_RANK,
                "memory_limit");
    CHECK(table == nullptr);
  }
  close_folder(1);
}

TEST(a_call_takes_less_scratch_memory_if_a_large_block_is_refused) {
  if (skip_if(rig.scale != SCALE_FULL || rig.ranks > 1, "runs on one rank at --scale full")) return;
  enum { N = 3000000, DISTINCT = 1000 };
  counting_allocator allocator = {};
  roost_context_options options = counted_options(&allocator);
  options.scratch_limit = 1 << 30;
  roost_context *context = new_context(&options);
  roost_table *table = new_table(context, table_options(8, 8, ROOST_I64));
  int64_t *keys = case_memory(N, sizeof *keys);
  int64_t *ids = case_memory(N, sizeof *ids);
  for (int i = 0; i < N; i++) keys[i] = i % DISTINCT;
  CHECK_OK(roost_insert(table, DISTINCT, keys, keys, nullptr));
  refuse_on_culprit(&allocator, 0, true);
  CHECK_OK(roost_number(table, N, keys, ids, nullptr));
  CHECK_EQUAL(allocator.refusals, 1);
  CHECK(memcmp(ids, keys, N * sizeof *ids) == 0);
  CHECK_OK(roost_table_destroy(&table));
  CHECK_OK(roost_context_destroy(&context));
}

TEST(a_capacity_beyond_any_memory_is_refused) {
  mirror m = mirror_filled(default_context(), width_options(0), 1000);
  CHECK_AGREED(roost_reserve(m.table, INT64_MAX), ROOST_ERR_MEMORY, ANY_RANK);
  mirror_range(&m, FIND_OR_INSERT, 0, 2000);
  mirror_destroy(&m);
}
