/* roost_index_of against a loop over the references of all ranks. */
#include <inttypes.h>
#include <stdlib.h>

#include "harness/allocator.h"
#include "harness/arrays.h"
#include "harness/inputs.h"
#include "harness/mirror.h"

typedef struct {
  int key_size;
  int64_t n_references, n;
  void *references, *queries;
  int64_t *positions;
} search;

static const int key_sizes[] = {4, 12, 8, 64};

/* References repeat, on a rank and between ranks, and about half of the queries are absent. */
static search random_search(int key_size, int64_t n_references, int64_t n) {
  const int64_t range = sum_over_ranks(n_references) + 1;
  return (search){key_size,
                  n_references,
                  n,
                  random_keys(key_size, n_references, range),
                  random_keys(key_size, n, range + (range / 4)),
                  case_memory(n, sizeof(int64_t))};
}

static roost_status run_search(roost_context *context, search s) {
  const placed_array references =
      place_array(s.references, nullptr, (size_t)(s.n_references * s.key_size));
  const placed_array queries = place_array(s.queries, nullptr, (size_t)(s.n * s.key_size));
  const placed_array positions = place_array(nullptr, s.positions, (size_t)s.n * sizeof(int64_t));
  const roost_status status = roost_index_of(context, s.key_size, s.n_references, references.data,
                                             s.n, queries.data, positions.data);
  retrieve_array(positions);
  retrieve_array(queries);
  retrieve_array(references);
  return status;
}

static void check_positions(search s) {
  model m = model_create(table_options(s.key_size, 8, ROOST_I64));
  int64_t total = 0;
  void *references = gather_all(s.references, s.n_references, s.key_size, &total);
  for (int64_t i = 0; i < total; i++) {
    model_apply(&m, INSERT, ROOST_SUM, model_id(&m, element(references, i, s.key_size)), &i);
  }
  for (int64_t i = 0; i < s.n; i++) {
    const int64_t key = model_id(&m, element(s.queries, i, s.key_size));
    const int64_t expected = m.present[key] ? *(const int64_t *)model_value(&m, key) : -1;
    if (!CHECK_EQUAL(s.positions[i], expected)) break;
  }
  free(references);
  model_destroy(&m);
}

static void check_search(roost_context *context, int key_size, int64_t n_references, int64_t n) {
  describe("keys of %d bytes, %" PRId64 " references, %" PRId64 " queries", key_size, n_references,
           n);
  const search s = random_search(key_size, n_references, n);
  if (CHECK_OK(run_search(context, s))) check_positions(s);
}

TEST(a_query_gets_its_first_position) {
  for (int i = 0; i < by_scale(COUNT_OF(key_sizes), 2, COUNT_OF(key_sizes)); i++) {
    const int64_t bytes = by_scale(rig.cuda ? 8000000 : 400000, 400000, 4000);
    const int64_t n = bytes / key_sizes[i] / rig.ranks;
    check_search(default_context(), key_sizes[i], n + rig.rank, n - rig.rank);
  }
}

TEST(ranks_may_lack_references_or_queries) {
  for (int i = 0; i < by_scale(COUNT_OF(key_sizes), 1, 1); i++) {
    check_search(default_context(), key_sizes[i], is_culprit() ? 500 : 0, rig.rank ? 0 : 500);
    check_search(default_context(), key_sizes[i], 0, 10);
    check_search(default_context(), key_sizes[i], 10, 0);
  }
}

TEST(pieces_stay_under_the_scratch_limit) {
  const int64_t n = by_scale(30000, 1000, 9000);
  roost_table *witness = new_table(tight_context(), table_options(8, 0, ROOST_BYTES));
  for (int i = 0; i < by_scale(COUNT_OF(key_sizes), 1, 2); i++) {
    check_search(tight_context(), key_sizes[i], n / (1 + rig.rank), n / (rig.ranks - rig.rank));
    const roost_stats stats = stats_of(witness);
    CHECK_AT_MOST(stats.scratch_bytes, TIGHT_SCRATCH);
    CHECK_EQUAL(tight_allocator.held, stats.table_bytes + stats.scratch_bytes);
  }
  CHECK_OK(roost_table_destroy(&witness));
}

TEST(a_bad_argument_on_one_rank_stops_all_before_any_writing) {
  roost_context *context = default_context();
  const uint64_t key = 7;
  const uint64_t *absent = is_culprit() ? nullptr : &key;
  int64_t position = 99;
  CHECK_AGREED(roost_index_of(context, 8, 1, absent, 1, &key, &position), ROOST_ERR_ARGUMENT,
               culprit());
  CHECK_AGREED(roost_index_of(context, 8, 1, &key, 1, absent, &position), ROOST_ERR_ARGUMENT,
               culprit());
  CHECK_AGREED(roost_index_of(context, 8, 1, &key, 1, &key, is_culprit() ? nullptr : &position),
               ROOST_ERR_ARGUMENT, culprit());
  CHECK_AGREED(roost_index_of(context, is_culprit() ? 6 : 8, 1, &key, 1, &key, &position),
               ROOST_ERR_ARGUMENT, culprit());
  if (rig.ranks > 1) {
    CHECK_AGREED(roost_index_of(context, is_culprit() ? 4 : 8, 1, &key, 1, &key, &position),
                 ROOST_ERR_ARGUMENT, culprit());
  }
  CHECK_STATUS(roost_index_of(nullptr, 8, 1, &key, 1, &key, &position), ROOST_ERR_ARGUMENT);
  CHECK_EQUAL(position, 99);
}

TEST(each_allocation_may_fail_and_nothing_is_left) {
  roost_table *witness = new_table(tight_context(), table_options(8, 0, ROOST_BYTES));
  const search s = random_search(4, 300, 600);
  roost_status status = ROOST_ERR_MEMORY;
  for (int64_t granted = 0; granted < by_scale(100, 3, 100) && status != ROOST_OK; granted++) {
    describe("after %" PRId64 " allocations", granted);
    /* This frees the scratch memory, so that its allocations are refused too. */
    CHECK_OK(roost_shrink(witness));
    refuse_on_culprit(&tight_allocator, granted, false);
    status = run_search(tight_context(), s);
    stop_refusing(&tight_allocator);
    if (granted == 0 || status != ROOST_OK) CHECK_AGREED(status, ROOST_ERR_MEMORY, culprit());
    if (status == ROOST_OK) check_positions(s);
    const roost_stats stats = stats_of(witness);
    CHECK_EQUAL(tight_allocator.held, stats.table_bytes + stats.scratch_bytes);
  }
  CHECK(status == ROOST_OK || rig.scale == SCALE_BRIEF);
  CHECK_OK(roost_table_destroy(&witness));
}
