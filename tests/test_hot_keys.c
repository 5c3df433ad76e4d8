/* Long batches in which a few keys come up very often, and nobody asks for outcomes. The GPU merges
 * the inputs of such keys before it writes. */
#include <inttypes.h>
#include <math.h>

#include "harness/inputs.h"
#include "harness/mirror.h"
#include "harness/values.h"

/* The first eight keys get one flavour of values each. */
enum { ONLY_NAN = 8, ONLY_MINUS_ZERO = 9, HOT_KEYS = 10, ALL_KEYS = 3000 };

typedef struct {
  int64_t n;
  void *keys, *values;
} hot_batch;

static void make_hot_value(void *value, roost_table_options options, int64_t key,
                           uint64_t *random) {
  const roost_type type = options.value_type;
  make_value(value, options.value_size, type, (uint64_t)key, random);
  if (!is_real(type) || (key != ONLY_NAN && key != ONLY_MINUS_ZERO)) return;
  store_real(type, value, (options.value_size / type_size(type)) - 1, key == ONLY_NAN ? NAN : -0.0);
}

/* Half of the inputs have a hot key. */
static hot_batch make_batch(roost_table_options options, int64_t n) {
  const hot_batch b = {n, case_memory(n, (size_t)options.key_size),
                       case_memory(n, (size_t)options.value_size)};
  uint64_t random = rank_seed();
  for (int64_t i = 0; i < n; i++) {
    const int64_t key = random_below(&random, random_below(&random, 2) ? HOT_KEYS : ALL_KEYS);
    make_key(element(b.keys, i, options.key_size), options.key_size, (uint64_t)key);
    make_hot_value(element(b.values, i, options.value_size), options, key, &random);
  }
  return b;
}

static void apply(mirror *m, batch_call call, roost_op op, hot_batch b) {
  describe("%s, op %d, %" PRId64 " inputs: %d+%d bytes, type %d", call_name(call), op, b.n,
           m->options.key_size, m->options.value_size, m->options.value_type);
  CHECK_OK(mirror_batch(m, (batch){call, op, b.n, b.keys, .values = b.values}));
}

/* Each operation finds half of the hot keys absent, and half with the values of the one before. */
static void try_every_op(roost_table_options options, int64_t n) {
  const hot_batch b = make_batch(options, n);
  mirror m = mirror_create(default_context(), options);
  const roost_op last = is_real(options.value_type) ? ROOST_MAX : ROOST_AND;
  for (roost_op op = ROOST_SUM; op <= last; op++) {
    apply(&m, ACCUMULATE, op, b);
    mirror_range(&m, ERASE, op % 2 ? 0 : HOT_KEYS / 2, HOT_KEYS / 2);
  }
  apply(&m, ASSIGN, ROOST_SUM, b);
  mirror_range(&m, ERASE, 0, HOT_KEYS / 2);
  apply(&m, ACCUMULATE, ROOST_SUM, (hot_batch){b.n, b.keys, nullptr});
  mirror_destroy(&m);
}

TEST(every_op_and_type_merges_rightly) {
  static const struct {
    int size;
    roost_type type;
  } values[] = {{8, ROOST_F32}, {8, ROOST_I64},  {4, ROOST_F32}, {8, ROOST_I32},
                {8, ROOST_F64}, {4, ROOST_I32},  {4, ROOST_U32}, {8, ROOST_U32},
                {8, ROOST_U64}, {24, ROOST_F64}, {12, ROOST_I32}};
  const int64_t n = rig.cuda ? (1 << 17) + 1001 : 5000;
  for (int i = 0; i < 2 * COUNT_OF(values) && !case_failed(); i++) {
    /* The list has an odd length, so every second turn covers it. */
    if (!takes_turn(i, by_scale(2, 22, 13))) continue;
    const int v = i % COUNT_OF(values);
    try_every_op(table_options(i < COUNT_OF(values) ? 4 : 8, values[v].size, values[v].type), n);
  }
}

/* Inserts and erases are merged only from 2^22 inputs on. */
TEST(the_longest_batches_merge_rightly) {
  if (skip_long_batches()) return;
  if (skip_if(rig.ranks > 1 || rig.scale != SCALE_FULL, "runs on one rank at --scale full")) return;
  for (int width = 0; width < WIDTHS; width++) {
    if (!takes_turn(width + WIDTHS - 1, WIDTHS)) continue;
    const roost_table_options options = width_options(width);
    const hot_batch b = make_batch(options, rig.thorough ? 1 << 23 : 1 << 22);
    mirror m = mirror_create(default_context(), options);
    apply(&m, INSERT, ROOST_SUM, b);
    if (options.value_size && rig.thorough) apply(&m, ACCUMULATE, ROOST_SUM, b);
    mirror_range(&m, INSERT, ALL_KEYS, 100);
    apply(&m, ERASE, ROOST_SUM, b);
    mirror_destroy(&m);
  }
}

TEST(a_multi_table_keeps_every_value_of_a_hot_key) {
  for (int ordered = 0; ordered < by_scale(2, 1, 1); ordered++) {
    roost_table_options options = multi_options(ordered ? 12 : 4, 4);
    options.ordered = ordered;
    mirror m = mirror_create(default_context(), options);
    const hot_batch b = make_batch(options, rig.cuda ? 150000 / rig.ranks : 5000);
    for (int call = 0; call < 2; call++) apply(&m, INSERT, ROOST_SUM, b);
    CHECK_OK(mirror_find_all(&m, HOT_KEYS, key_range(options.key_size, 5, HOT_KEYS), ROOM_EXACT));
    mirror_destroy(&m);
  }
}
