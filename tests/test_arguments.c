/* Bad arguments on one rank, and ranks that disagree: the same error everywhere, and no change. */
#include <math.h>
#include <string.h>

#include "harness/allocator.h"
#include "harness/arrays.h"
#include "harness/inputs.h"
#include "harness/mirror.h"

enum { KEYS = 100 };

static mirror filled_mirror() { return mirror_filled(default_context(), width_options(0), KEYS); }

static void check_unchanged_and_destroy(mirror *m) {
  mirror_check_entries(m);
  mirror_range(m, FIND_OR_INSERT, KEYS / 2, KEYS);
  mirror_destroy(m);
}

/* Half of its keys are stored, so any call would change the table or write answers. */
static batch good_batch(const mirror *m, batch_call call) {
  return (batch){call,
                 ROOST_SUM,
                 KEYS,
                 key_range(m->options.key_size, KEYS / 2, KEYS),
                 random_values(m->options, KEYS),
                 case_memory(KEYS, (size_t)m->options.value_size),
                 case_memory(KEYS, 1)};
}

static void check_refused(roost_table *table, batch b, int rank_at_fault) {
  CHECK_AGREED(run_batch(table, b), ROOST_ERR_ARGUMENT, rank_at_fault);
  if (b.n <= 0) return;
  const size_t value_bytes = (size_t)(b.n * options_of(table).value_size);
  CHECK(is_poisoned(b.outcome, (size_t)b.n));
  if (b.call == FIND) CHECK(is_poisoned(b.answers, value_bytes));
  if (b.call == FIND_OR_INSERT && b.values) CHECK(memcmp(b.answers, b.values, value_bytes) == 0);
}

/* ---- Batches ---- */

TEST(one_rank_has_a_null_array_or_a_negative_count) {
  mirror m = filled_mirror();
  for (batch_call call = INSERT; call < BATCH_CALLS; call++) {
    describe("%s", call_name(call));
    batch no_keys = good_batch(&m, call);
    batch no_values = no_keys;
    batch negative = no_keys;
    no_values.op = ROOST_MAX;
    if (is_culprit()) {
      no_keys.keys = nullptr;
      no_values.values = no_values.answers = nullptr;
      negative.n = -1;
    }
    check_refused(m.table, no_keys, culprit());
    check_refused(m.table, negative, culprit());
    if (offers_values(call)) check_refused(m.table, no_values, culprit());
  }
  check_unchanged_and_destroy(&m);
}

TEST(one_rank_has_a_misaligned_array) {
  mirror m = filled_mirror();
  const char *aligned = case_memory(2, 8);
  const char *shifted = is_culprit() ? aligned + 2 : aligned;
  CHECK_AGREED(roost_assign(m.table, 1, shifted, aligned, nullptr), ROOST_ERR_ARGUMENT, culprit());
  CHECK_AGREED(roost_assign(m.table, 1, aligned, shifted, nullptr), ROOST_ERR_ARGUMENT, culprit());
  check_unchanged_and_destroy(&m);
}

TEST(accumulate_refuses_what_the_type_cannot_do) {
  static const struct {
    int value_size;
    roost_type type;
    int op;
  } refused[] = {{8, ROOST_BYTES, ROOST_SUM},
                 {0, ROOST_BYTES, ROOST_SUM},
                 {4, ROOST_F32, ROOST_OR},
                 {8, ROOST_F64, ROOST_AND},
                 {4, ROOST_I32, ROOST_AND + 1}};
  for (int i = 0; i < COUNT_OF(refused); i++) {
    describe("row %d", i);
    mirror m =
        mirror_create(default_context(), table_options(4, refused[i].value_size, refused[i].type));
    batch b = good_batch(&m, ACCUMULATE);
    b.op = (roost_op)refused[i].op;
    check_refused(m.table, b, ANY_RANK);
    CHECK_EQUAL(size_of(m.table), 0);
    mirror_destroy(&m);
  }
}

TEST(ranks_disagree_on_the_call) {
  if (skip_lone_rank()) return;
  mirror m = filled_mirror();
  check_refused(m.table, good_batch(&m, is_culprit() ? FIND : INSERT), ANY_RANK);
  check_refused(m.table, good_batch(&m, is_culprit() ? ASSIGN : INSERT), ANY_RANK);
  batch b = good_batch(&m, ACCUMULATE);
  if (is_culprit()) b.op = ROOST_MIN;
  check_refused(m.table, b, ANY_RANK);

  int64_t size = -1;
  CHECK_AGREED(is_culprit() ? roost_clear(m.table) : roost_size(m.table, &size), ROOST_ERR_ARGUMENT,
               ANY_RANK);
  CHECK_EQUAL(size, -1);
  CHECK_AGREED(is_culprit() ? roost_shrink(m.table) : run_batch(m.table, good_batch(&m, ERASE)),
               ROOST_ERR_ARGUMENT, ANY_RANK);
  CHECK_AGREED(is_culprit() ? roost_table_destroy(&m.table) : roost_clear(m.table),
               ROOST_ERR_ARGUMENT, ANY_RANK);
  check_unchanged_and_destroy(&m);
}

TEST(a_refusal_stands_in_for_the_call_of_the_others) {
  mirror m = filled_mirror();
  const batch b = good_batch(&m, ASSIGN);
  CHECK_FAILS(is_culprit() ? roost_refuse(default_context(), "no input") : run_batch(m.table, b),
              ROOST_ERR_ARGUMENT, culprit(), "no input");
  check_unchanged_and_destroy(&m);
}

TEST(ranks_disagree_on_the_table) {
  if (skip_lone_rank()) return;
  mirror first = filled_mirror();
  mirror second = filled_mirror();
  roost_table *mine = is_culprit() ? second.table : first.table;
  check_refused(mine, good_batch(&first, ASSIGN), ANY_RANK);
  CHECK_AGREED(roost_clear(mine), ROOST_ERR_ARGUMENT, ANY_RANK);
  check_unchanged_and_destroy(&first);
  check_unchanged_and_destroy(&second);
}

/* ---- Whole tables ---- */

TEST(whole_table_calls_check_their_arguments) {
  mirror m = filled_mirror();
  int64_t n = 0;
  uint64_t key = 0;
  int32_t owner = 0;
  CHECK_AGREED(roost_reserve(m.table, -1), ROOST_ERR_ARGUMENT, ANY_RANK);
  CHECK_AGREED(roost_size(m.table, is_culprit() ? nullptr : &n), ROOST_ERR_ARGUMENT, culprit());
  CHECK_STATUS(roost_owner(m.table, 1, nullptr, &owner), ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_owner(m.table, 1, &key, nullptr), ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_owner(m.table, -1, &key, &owner), ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_export(m.table, nullptr, -1, &key, nullptr, &n), ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_export(m.table, nullptr, 1, &key, nullptr, nullptr), ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_table_stats(m.table, nullptr), ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_table_get_options(m.table, nullptr), ROOST_ERR_ARGUMENT);
  check_unchanged_and_destroy(&m);
}

TEST(null_handles_are_refused_except_by_destroy) {
  const roost_table_options options = width_options(0);
  roost_table *table = nullptr;
  roost_context *context = nullptr;
  roost_stats stats = ROOST_STATS_INIT;
  int64_t n = 0;
  CHECK_STATUS(roost_table_create(nullptr, &options, &table), ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_insert(nullptr, 0, nullptr, nullptr, nullptr), ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_find(nullptr, 0, nullptr, nullptr, nullptr), ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_accumulate(nullptr, ROOST_SUM, 0, nullptr, nullptr, nullptr),
               ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_reserve(nullptr, 1), ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_shrink(nullptr), ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_clear(nullptr), ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_size(nullptr, &n), ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_owner(nullptr, 0, nullptr, nullptr), ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_export(nullptr, nullptr, 0, nullptr, nullptr, &n), ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_table_stats(nullptr, &stats), ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_context_set_stream(nullptr, nullptr), ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_context_create(MPI_COMM_NULL, nullptr, &context), ROOST_ERR_ARGUMENT);
  CHECK_OK(roost_table_destroy(&table));
  CHECK_OK(roost_context_destroy(&context));
}

/* ---- Options ---- */

/* The culprit alone passes the odd options; a row is otherwise as width_options(0). */
static void check_tables_refused(const roost_table_options *odd, int count, int rank_at_fault) {
  const roost_table_options usual = width_options(0);
  for (int i = 0; i < count; i++) {
    describe("row %d", i);
    roost_table *table = nullptr;
    CHECK_AGREED(roost_table_create(default_context(), is_culprit() ? &odd[i] : &usual, &table),
                 ROOST_ERR_ARGUMENT, rank_at_fault);
    CHECK(table == nullptr);
  }
}

TEST(one_rank_has_bad_table_options) {
  roost_table_options odd[14];
  for (int i = 0; i < COUNT_OF(odd); i++) odd[i] = width_options(0);
  odd[0].size = 0;
  odd[1].key_size = 0;
  odd[2].key_size = 6;
  odd[3].key_size = 68;
  odd[4].value_size = -8;
  odd[5].value_size = 4; /* half a number */
  odd[6].value_size = 4104;
  odd[7].value_type = (roost_type)(ROOST_F64 + 1);
  odd[8].capacity = -1;
  odd[9].max_load = 0.96;
  odd[10].max_load = -0.5;
  odd[11].max_load = NAN;
  odd[12].memory_limit = -1;
  odd[13].max_values = 1;
  check_tables_refused(odd, COUNT_OF(odd), culprit());

  roost_table *table = nullptr;
  const roost_table_options usual = width_options(0);
  CHECK_AGREED(roost_table_create(default_context(), is_culprit() ? nullptr : &usual, &table),
               ROOST_ERR_ARGUMENT, culprit());
  CHECK_AGREED(roost_table_create(default_context(), &usual, is_culprit() ? nullptr : &table),
               ROOST_ERR_ARGUMENT, culprit());
}

TEST(ranks_disagree_on_table_options) {
  if (skip_lone_rank()) return;
  roost_table_options odd[7];
  for (int i = 0; i < COUNT_OF(odd); i++) odd[i] = width_options(0);
  odd[0].key_size = 4;
  odd[1].value_type = ROOST_F64;
  odd[2].ordered = 1;
  odd[3].missing_value = "missing";
  odd[4].capacity = 1000;
  odd[5].max_load = 0.5;
  odd[6].memory_limit = 1 << 30;
  check_tables_refused(odd, COUNT_OF(odd), ANY_RANK);
}

TEST(the_options_of_a_later_release_are_taken_unless_a_new_one_is_set) {
  struct {
    roost_table_options known;
    int64_t added;
  } later = {width_options(0), is_culprit()};
  later.known.size = sizeof later;
  roost_table *table = nullptr;
  CHECK_FAILS(roost_table_create(default_context(), &later.known, &table), ROOST_ERR_ARGUMENT,
              culprit(), "lacks");
  later.added = 0;
  if (!CHECK_OK(roost_table_create(default_context(), &later.known, &table))) return;
  CHECK_EQUAL(options_of(table).value_size, later.known.value_size);
  CHECK_OK(roost_table_destroy(&table));
}

static void check_context_refused(const roost_context_options *options, int rank_at_fault) {
  roost_context *context = nullptr;
  CHECK_AGREED(roost_context_create(MPI_COMM_WORLD, options, &context), ROOST_ERR_ARGUMENT,
               rank_at_fault);
  CHECK(context == nullptr);
}

TEST(one_rank_has_bad_context_options) {
  counting_allocator allocator = {};
  const roost_context_options usual = counted_options(&allocator);
  roost_context_options odd[7];
  for (int i = 0; i < COUNT_OF(odd); i++) odd[i] = usual;
  odd[0].size = 0;
  odd[1].backend = (roost_backend)(ROOST_BACKEND_HOST + 1);
  odd[2].transport = (roost_transport)(ROOST_TRANSPORT_MPI_HOST + 1);
  odd[3].scratch_limit = -1;
  odd[4].scratch_limit = 100;
  odd[5].timeout = -1;
  odd[6].release = nullptr;
  for (int i = 0; i < COUNT_OF(odd); i++) {
    describe("row %d", i);
    check_context_refused(is_culprit() ? &odd[i] : &usual, culprit());
  }
  CHECK_EQUAL(allocator.held, 0);
}

TEST(ranks_disagree_on_the_back_end_or_the_transport) {
  if (skip_lone_rank()) return;
  roost_context_options options = ROOST_CONTEXT_OPTIONS_INIT;
  options.backend = is_culprit() ? ROOST_BACKEND_HOST : ROOST_BACKEND_CUDA;
  options.transport = ROOST_TRANSPORT_MPI_HOST;
  check_context_refused(&options, ANY_RANK);
  options.backend = ROOST_BACKEND_CUDA;
  if (is_culprit()) options.transport = ROOST_TRANSPORT_NCCL;
  check_context_refused(&options, ANY_RANK);
}

TEST(a_context_with_a_table_cannot_be_destroyed) {
  mirror m = filled_mirror();
  roost_context *context = default_context();
  CHECK_AGREED(roost_context_destroy(&context), ROOST_ERR_ARGUMENT, ANY_RANK);
  CHECK(context == default_context());
  check_unchanged_and_destroy(&m);
}
