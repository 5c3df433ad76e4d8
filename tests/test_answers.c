/* Keys and values that other tables get wrong. The expected results are spelled out here, so these
 * cases also hold the model to the contract.
 */
#include <float.h>
#include <math.h>

#include "harness/inputs.h"
#include "harness/mirror.h"
#include "harness/values.h"

TEST(zero_and_all_ones_are_ordinary_keys_and_values) {
  enum { PATTERNS = 4 };
  for (int width = 0; width < by_scale(WIDTHS, 3, WIDTHS); width++) {
    roost_table_options options = width_options(width);
    options.missing_value = "missing";
    mirror m = mirror_create(default_context(), options);
    const void *keys = key_range(options.key_size, 0, PATTERNS);
    const void *values = options.value_size ? key_range(options.value_size, 0, PATTERNS) : nullptr;
    mirror_call(&m, FIND, PATTERNS, keys, nullptr);
    mirror_call(&m, INSERT, PATTERNS, keys, values);
    CHECK_EQUAL(size_of(m.table), PATTERNS);
    CHECK_OK(roost_reserve(m.table, 50000 * rig.ranks));
    mirror_call(&m, FIND, PATTERNS, keys, nullptr);
    mirror_call(&m, ERASE, PATTERNS, keys, nullptr);
    CHECK_EQUAL(size_of(m.table), 0);
    mirror_destroy(&m);
  }
}

/* At this load many keys sit in their second bucket, and erasing opens holes in their first. */
TEST(a_key_behind_an_erased_one_is_not_stored_twice) {
  const int64_t total = by_scale(30000, 30000, 15000) * rig.ranks;
  const int64_t half = total / 2;
  for (int width = 0; width < by_scale(WIDTHS, 2, 2); width++) {
    roost_table_options options = width_options(width);
    options.capacity = total;
    options.max_load = 0.95;
    mirror m = mirror_create(default_context(), options);
    mirror_range(&m, INSERT, 0, half);
    mirror_range(&m, INSERT, half, half);
    mirror_range(&m, ERASE, 0, half / 8);
    mirror_range(&m, INSERT, half, half);
    CHECK_EQUAL(size_of(m.table), total - (half / 8));
    mirror_range(&m, ERASE, half, half);
    mirror_range(&m, FIND, 0, total);
    mirror_destroy(&m);
  }
}

enum { TERMS = 3 };

/* Folds each row of terms into a key of its own, with the terms spread over the ranks. */
static void check_folds(roost_type type, roost_op op, int rows, const void *terms,
                        const void *expected) {
  const int size = type_size(type);
  describe("type %d, op %d", type, op);
  mirror m = mirror_create(default_context(), table_options(4, size, type));
  uint32_t *keys = case_memory(rows * TERMS, sizeof *keys);
  for (int i = 0; i < rows * TERMS; i++) keys[i] = (uint32_t)(i / TERMS);
  const int64_t start = share_start(rows * TERMS, rig.rank);
  CHECK_OK(mirror_batch(&m, (batch){ACCUMULATE, op, share_length(rows * TERMS), keys + start,
                                    .values = element(terms, start, size)}));
  /* The mirror has just shown that the table holds what the model does. */
  for (uint32_t row = 0; row < (uint32_t)rows; row++) {
    const int64_t id = model_id(&m.model, &row);
    const void *actual = model_value(&m.model, id);
    CHECK_THAT(memcmp(actual, element(expected, row, size), (size_t)size) == 0, "row %u gives%s",
               row, hex(actual, size).text);
  }
  mirror_destroy(&m);
}

static void *as_reals(roost_type type, const double *numbers, int count, double unit) {
  void *reals = case_memory(count, (size_t)type_size(type));
  for (int i = 0; i < count; i++) store_real(type, reals, i, numbers[i] * unit);
  return reals;
}

TEST(min_and_max_pass_over_nan_and_put_minus_zero_first) {
  static const double terms[] = {NAN, 2,    -3,  2,    -NAN, -3,       -3,   2,  NAN, 0.0, -0.0,
                                 0.0, -0.0, 0.0, -0.0, NAN,  INFINITY, -NAN, -1, -2,  -1.5};
  static const double least[] = {-3, -3, -3, -0.0, -0.0, INFINITY, -2};
  static const double most[] = {2, 2, 2, 0.0, 0.0, INFINITY, -1};
  const int rows = COUNT_OF(least);
  for (roost_type type = ROOST_F32; type <= ROOST_F64; type++) {
    const void *reals = as_reals(type, terms, COUNT_OF(terms), 1);
    check_folds(type, ROOST_MIN, rows, reals, as_reals(type, least, rows, 1));
    check_folds(type, ROOST_MAX, rows, reals, as_reals(type, most, rows, 1));
  }
}

TEST(sums_keep_subnormals_and_minus_zero) {
  static const double terms[] = {1, 2, 4, 5, -3, -1, -0.0, -0.0, -0.0};
  static const double sums[] = {7, 1, -0.0};
  for (roost_type type = ROOST_F32; type <= ROOST_F64; type++) {
    const double unit = type == ROOST_F32 ? FLT_TRUE_MIN : DBL_TRUE_MIN;
    check_folds(type, ROOST_SUM, COUNT_OF(sums), as_reals(type, terms, COUNT_OF(terms), unit),
                as_reals(type, sums, COUNT_OF(sums), unit));
  }
}

/* The mirror accepts any NaN. Each batch has distinct keys, so that no order is at stake. */
static void check_nans_of_sums(roost_type type, int elements) {
  enum { N = 2 };
  static const double terms[2][N] = {{INFINITY, -NAN}, {-INFINITY, 1}};
  const int size = type_size(type);
  describe("type %d, %d elements", type, elements);
  roost_table_options options = table_options(4, elements * size, type);
  options.ordered = 1;
  roost_table *table = new_table(default_context(), options);
  const void *keys = key_range(4, (int64_t)rig.rank * N, N);
  void *values = case_memory(N, (size_t)options.value_size);
  for (int call = 0; call < COUNT_OF(terms); call++) {
    for (int i = 0; i < N * elements; i++) store_real(type, values, i, terms[call][i / elements]);
    CHECK_OK(run_batch(table, (batch){ACCUMULATE, ROOST_SUM, N, keys, .values = values}));
  }
  CHECK_OK(run_batch(table, (batch){FIND, .n = N, .keys = keys, .answers = values}));
  const uint64_t nan = type == ROOST_F32 ? 0x7fc00000 : 0x7ff8000000000000;
  for (int i = 0; i < N * elements; i++) {
    CHECK_THAT(load_bits(values, i, size) == nan, "key %d has%s", i / elements,
               hex(element(values, i, size), size).text);
  }
  CHECK_OK(roost_table_destroy(&table));
}

TEST(ordered_sums_make_the_same_nan_on_any_processor) {
  for (roost_type type = ROOST_F32; type <= ROOST_F64; type++) {
    check_nans_of_sums(type, 1);
    check_nans_of_sums(type, 3);
  }
}

TEST(integers_wrap_and_compare_by_their_type) {
  static const int32_t narrow[TERMS] = {INT32_MAX, -1, 2};
  static const int64_t wide[TERMS] = {INT64_MAX, -1, 2};
  check_folds(ROOST_I32, ROOST_SUM, 1, narrow, &(int32_t){INT32_MIN});
  check_folds(ROOST_I32, ROOST_MIN, 1, narrow, &(int32_t){-1});
  check_folds(ROOST_U32, ROOST_MIN, 1, narrow, &(uint32_t){2});
  check_folds(ROOST_I64, ROOST_SUM, 1, wide, &(int64_t){INT64_MIN});
  check_folds(ROOST_I64, ROOST_MAX, 1, wide, &(int64_t){INT64_MAX});
  check_folds(ROOST_U64, ROOST_MAX, 1, wide, &(uint64_t){UINT64_MAX});
}
