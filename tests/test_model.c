/* Seeded runs of every call, on every shape of table, against the serial model. */
#include <inttypes.h>
#include <stdlib.h>

#include "harness/inputs.h"
#include "harness/mirror.h"
#include "harness/values.h"

typedef struct {
  int key_size, value_size;
  roost_type type;
} shape;

/* Each list ends with a shape of zeros. */
static const shape inline_shapes[] = {{4, 0, ROOST_BYTES},
                                      {4, 4, ROOST_BYTES},
                                      {4, 4, ROOST_I32},
                                      {4, 4, ROOST_U32},
                                      {4, 4, ROOST_F32},
                                      {4, 8, ROOST_BYTES},
                                      {4, 8, ROOST_I32},
                                      {4, 8, ROOST_U32},
                                      {4, 8, ROOST_F32},
                                      {4, 8, ROOST_I64},
                                      {4, 8, ROOST_U64},
                                      {4, 8, ROOST_F64},
                                      {8, 0, ROOST_BYTES},
                                      {8, 4, ROOST_BYTES},
                                      {8, 4, ROOST_I32},
                                      {8, 4, ROOST_U32},
                                      {8, 4, ROOST_F32},
                                      {8, 8, ROOST_BYTES},
                                      {8, 8, ROOST_I32},
                                      {8, 8, ROOST_U32},
                                      {8, 8, ROOST_F32},
                                      {8, 8, ROOST_I64},
                                      {8, 8, ROOST_U64},
                                      {8, 8, ROOST_F64},
                                      {}};

static const shape wide_shapes[] = {
    {16, 8, ROOST_F64},   {12, 0, ROOST_BYTES},  {8, 12, ROOST_F32},
    {12, 4, ROOST_I32},   {4, 24, ROOST_F64},    {16, 24, ROOST_U64},
    {64, 0, ROOST_BYTES}, {8, 256, ROOST_F32},   {4, 12, ROOST_I32},
    {64, 4, ROOST_F32},   {12, 12, ROOST_U32},   {4, 4096, ROOST_F64},
    {16, 0, ROOST_BYTES}, {8, 24, ROOST_I64},    {64, 24, ROOST_BYTES},
    {12, 256, ROOST_I64}, {64, 4096, ROOST_U32}, {}};

static const shape multi_shapes[] = {{4, 4, ROOST_U32},       {8, 8, ROOST_F64},
                                     {16, 12, ROOST_BYTES},   {12, 4, ROOST_I32},
                                     {4, 8, ROOST_BYTES},     {64, 24, ROOST_U64},
                                     {8, 256, ROOST_F32},     {8, 4, ROOST_BYTES},
                                     {12, 4096, ROOST_BYTES}, {}};

typedef enum {
  STEP_BATCH,
  STEP_ONES,
  STEP_COUNT,
  STEP_FIND_ALL,
  STEP_RESERVE,
  STEP_SHRINK,
  STEP_CLEAR
} step_kind;

typedef struct {
  const char *name;
  step_kind kind;
  batch_call call;
  roost_op op;
} step;

static const step all_steps[] = {
    {"insert", STEP_BATCH, INSERT, ROOST_SUM},
    {"assign", STEP_BATCH, ASSIGN, ROOST_SUM},
    {"find_or_insert", STEP_BATCH, FIND_OR_INSERT, ROOST_SUM},
    {"find", STEP_BATCH, FIND, ROOST_SUM},
    {"erase", STEP_BATCH, ERASE, ROOST_SUM},
    {"sum", STEP_BATCH, ACCUMULATE, ROOST_SUM},
    {"sum of ones", STEP_ONES, ACCUMULATE, ROOST_SUM},
    {"min", STEP_BATCH, ACCUMULATE, ROOST_MIN},
    {"max", STEP_BATCH, ACCUMULATE, ROOST_MAX},
    {"or", STEP_BATCH, ACCUMULATE, ROOST_OR},
    {"and", STEP_BATCH, ACCUMULATE, ROOST_AND},
    {"count", STEP_COUNT, FIND, ROOST_SUM},
    {"find_all", STEP_FIND_ALL, FIND, ROOST_SUM},
    {.name = "reserve", .kind = STEP_RESERVE},
    {.name = "shrink", .kind = STEP_SHRINK},
    {.name = "clear", .kind = STEP_CLEAR},
};

typedef struct {
  mirror mirror;
  uint64_t shared_random, own_random; /* the first runs alike on all ranks */
  int64_t universe;                   /* keys are drawn from this many */
  int64_t longest_batch;
} trial;

/* A multi table has one write, which therefore takes the turns of all. */
static step as_taken(step s, const roost_table_options *options) {
  return options->multi && offers_values(s.call) && s.kind <= STEP_ONES ? all_steps[0] : s;
}

static bool applies(step s, const roost_table_options *options) {
  if (s.call != ACCUMULATE) return true;
  if (options->multi) return false;
  const roost_type type = options->value_type;
  return type != ROOST_BYTES && !(is_real(type) && (s.op == ROOST_OR || s.op == ROOST_AND));
}

/* ---- Batches ---- */

static int64_t pick_length(trial *t) {
  if (random_below(&t->shared_random, 24) == 0) return 0;
  switch (random_below(&t->own_random, 8)) {
    case 0:
      return 0;
    case 1:
      return 1 + random_below(&t->own_random, 40);
    default:
      return 1 + random_below(&t->own_random, t->longest_batch);
  }
}

typedef enum { KEYS_SCATTERED, KEYS_IN_A_ROW, KEYS_HOT, KEYS_FEW, KEY_SPREADS } key_spread;

static int64_t pick_key(trial *t, key_spread spread, int64_t next_in_row) {
  uint64_t *random = &t->own_random;
  if (spread == KEYS_IN_A_ROW) return next_in_row % t->universe;
  if (spread == KEYS_HOT && random_below(random, 3) == 0) return random_below(random, 8);
  return random_below(random, spread == KEYS_FEW ? 1 + (t->longest_batch / 4) : t->universe);
}

/* Asking often for a key with many values would make the answer too long. */
static void find_all_of_some(trial *t, int64_t n, const void *keys) {
  const int key_size = t->mirror.options.key_size;
  int64_t asked = 0;
  for (int64_t values = 0; asked < n && values < 3 * t->longest_batch; asked++) {
    values += values_of_keys(&t->mirror, 1, element(keys, asked, key_size));
  }
  const room_choice choice = (room_choice)random_below(&t->own_random, ROOM_NONE + 1);
  const roost_status status = mirror_find_all(&t->mirror, asked, keys, choice);
  if (status == ROOST_OK) return;
  CHECK_AGREED(status, ROOST_ERR_ROOM, ANY_RANK);
  CHECK_OK(mirror_find_all(&t->mirror, asked, keys, ROOM_EXACT));
}

static void run_random_batch(trial *t, step s) {
  const roost_table_options options = t->mirror.options;
  const key_spread spread = (key_spread)random_below(&t->shared_random, KEY_SPREADS);
  const int64_t n = pick_length(t);
  const int64_t row_start = random_below(&t->own_random, t->universe);
  void *keys = zeroed(n, (size_t)options.key_size);
  void *values = zeroed(n, (size_t)options.value_size);
  void *answers = zeroed(n, (size_t)options.value_size);
  uint8_t *outcome = zeroed(n, 1);
  for (int64_t i = 0; i < n; i++) {
    const uint64_t number = (uint64_t)pick_key(t, spread, row_start + i);
    make_key(element(keys, i, options.key_size), options.key_size, number);
    make_value(element(values, i, options.value_size), options.value_size, options.value_type,
               number, &t->own_random);
  }

  /* A call may take another path when no rank, or every rank, leaves an array out. */
  uint64_t *chooser = random_below(&t->shared_random, 2) ? &t->shared_random : &t->own_random;
  batch b = {s.call, s.op, n, keys, values, answers, outcome};
  if (random_below(chooser, 3) == 0) b.outcome = nullptr;
  if (random_below(chooser, 4) == 0 && s.call == FIND) b.answers = nullptr;
  if (random_below(chooser, 4) != 0 && s.kind == STEP_ONES) b.values = nullptr;
  if (s.kind == STEP_FIND_ALL) {
    find_all_of_some(t, n, keys);
  } else {
    CHECK_OK(s.kind == STEP_COUNT ? mirror_count(&t->mirror, n, keys)
                                  : mirror_batch(&t->mirror, b));
  }
  free(keys);
  free(values);
  free(answers);
  free(outcome);
}

/* ---- Trials ---- */

static void run_step(trial *t, step s) {
  mirror *m = &t->mirror;
  switch (s.kind) {
    case STEP_RESERVE:
      CHECK_OK(roost_reserve(m->table, random_below(&t->shared_random, 2 * t->universe)));
      break;
    case STEP_SHRINK:
      CHECK_OK(roost_shrink(m->table));
      break;
    case STEP_CLEAR:
      CHECK_OK(roost_clear(m->table));
      model_clear(&m->model);
      break;
    default:
      run_random_batch(t, s);
      return;
  }
  mirror_check_entries(m);
}

/* Steps are dealt like cards, so that each comes up once before any comes up again. */
typedef struct {
  step steps[COUNT_OF(all_steps)];
  int left;
} deck;

static step deal(deck *d, const roost_table_options *options, uint64_t *random) {
  if (d->left == 0) {
    for (int i = 0; i < COUNT_OF(all_steps); i++) {
      if (applies(all_steps[i], options)) d->steps[d->left++] = as_taken(all_steps[i], options);
    }
  }
  step *picked = &d->steps[random_below(random, d->left)];
  const step dealt = *picked;
  *picked = d->steps[--d->left];
  return dealt;
}

typedef struct {
  roost_context *context;
  const shape *shapes;
  bool ordered;
  int64_t longest_batch; /* on one rank, for entries of up to FULL_LENGTH_BYTES */
  int64_t steps;
  int64_t one_shape_in; /* which ones depends on the seed and on the plan's number */
  int number;
} plan;

enum { FULL_LENGTH_BYTES = 24 };

static void run_trial(plan p, roost_table_options options, uint64_t seed) {
  static const double loads[] = {0, 0.5, 0.9, 0.95};
  static const int64_t caps[] = {0, 0, 0, 1, 3, 50};
  trial t = {.shared_random = seed,
             .own_random = scramble(seed + 1 + (uint64_t)rig.rank, 8),
             .longest_batch = p.longest_batch};
  const int entry_size = options.key_size + options.value_size;
  if (entry_size > FULL_LENGTH_BYTES)
    t.longest_batch = 1 + (p.longest_batch * FULL_LENGTH_BYTES / entry_size);
  t.universe = t.longest_batch * rig.ranks * (1 + random_below(&t.shared_random, 3));
  options.ordered = p.ordered;
  options.multi = p.shapes == multi_shapes;
  if (options.multi) options.max_values = caps[random_below(&t.shared_random, COUNT_OF(caps))];
  options.max_load = loads[random_below(&t.shared_random, COUNT_OF(loads))];
  options.capacity = random_below(&t.shared_random, 2) * t.universe / 2;
  if (random_below(&t.shared_random, 2)) {
    void *missing = case_memory(options.value_size, 1);
    make_value(missing, options.value_size, ROOST_BYTES, 3, &t.shared_random);
    options.missing_value = missing;
  }

  t.mirror = mirror_create(p.context, options);
  deck d = {};
  for (int64_t i = 0; i < p.steps && !case_failed(); i++) {
    const step s = i == 0 ? all_steps[0] : deal(&d, &options, &t.shared_random);
    describe("step %" PRId64 ", %s: %d+%d bytes, type %d, max_load %g, capacity %" PRId64
             ", max_values %" PRId64,
             i, s.name, options.key_size, options.value_size, options.value_type, options.max_load,
             options.capacity, options.max_values);
    run_step(&t, s);
    CHECK_EQUAL(size_of(t.mirror.table), t.mirror.model.entries);
    if (p.context != default_context()) {
      CHECK_AT_MOST(stats_of(t.mirror.table).scratch_bytes, TIGHT_SCRATCH);
    }
  }
  mirror_check_entries(&t.mirror);
  mirror_destroy(&t.mirror);
}

static void run_trials(plan p) {
  uint64_t seeds = scramble(rig.seed, 8) + (uint64_t)p.number;
  for (const shape *s = p.shapes; s->key_size && !case_failed(); s++) {
    const uint64_t seed = random_bits(&seeds);
    if (takes_turn(s - p.shapes + p.number, p.one_shape_in)) {
      run_trial(p, table_options(s->key_size, s->value_size, s->type), seed);
    }
  }
}

static int64_t count_shapes(const shape *shapes) {
  int64_t count = 0;
  while (shapes[count].key_size) count++;
  return count;
}

/* Short of full scale, the four plans with short batches each take their own part of the shapes. */
static int64_t sampling(const shape *shapes) {
  if (shapes == inline_shapes) return by_scale(1, 4, 4);
  return by_scale(rig.cuda ? 2 : 1, count_shapes(shapes), 4);
}

static void run_in_one_round(const shape *shapes, bool ordered) {
  const int64_t length = shapes == inline_shapes ? 20000 : 8000;
  run_trials((plan){default_context(), shapes, ordered, by_scale(length, length, 2000) / rig.ranks,
                    by_scale(30, 6, 8), sampling(shapes), ordered});
}

static void run_in_rounds(const shape *shapes, bool ordered) {
  const int64_t length =
      shapes == inline_shapes ? by_scale(4000, 1500, 1500) : by_scale(1500, 500, 700);
  run_trials((plan){tight_context(), shapes, ordered, length, by_scale(16, 5, 8), sampling(shapes),
                    3 - ordered});
}

/* Long enough for the GPU's streamed path, which the host does not have. */
static void run_long_batches(const shape *shapes, bool ordered) {
  if (skip_long_batches()) return;
  const bool is_inline = shapes == inline_shapes;
  if (skip_if(ordered && !is_inline && rig.scale != SCALE_FULL, "runs at --scale full")) return;
  const int64_t one_shape_in = is_inline ? by_scale(5, 13, 13) : count_shapes(shapes);
  run_trials((plan){default_context(), shapes, ordered, 300000, by_scale(8, 4, 4), one_shape_in,
                    (int)one_shape_in - (2 * ordered)});
}

TEST(unordered_results_are_allowed_ones) { run_in_one_round(inline_shapes, false); }

TEST(unordered_results_are_allowed_ones_in_rounds) { run_in_rounds(inline_shapes, false); }

TEST(unordered_results_are_allowed_ones_in_long_batches) { run_long_batches(inline_shapes, false); }

TEST(ordered_results_are_the_serial_ones) { run_in_one_round(inline_shapes, true); }

TEST(ordered_results_are_the_serial_ones_in_rounds) { run_in_rounds(inline_shapes, true); }

TEST(ordered_results_are_the_serial_ones_in_long_batches) { run_long_batches(inline_shapes, true); }

TEST(wide_unordered_results_are_allowed_ones) { run_in_one_round(wide_shapes, false); }

TEST(wide_unordered_results_are_allowed_ones_in_rounds) { run_in_rounds(wide_shapes, false); }

TEST(wide_unordered_results_are_allowed_ones_in_long_batches) {
  run_long_batches(wide_shapes, false);
}

TEST(wide_ordered_results_are_the_serial_ones) { run_in_one_round(wide_shapes, true); }

TEST(wide_ordered_results_are_the_serial_ones_in_rounds) { run_in_rounds(wide_shapes, true); }

TEST(wide_ordered_results_are_the_serial_ones_in_long_batches) {
  run_long_batches(wide_shapes, true);
}

TEST(multi_unordered_results_are_allowed_ones) { run_in_one_round(multi_shapes, false); }

TEST(multi_unordered_results_are_allowed_ones_in_rounds) { run_in_rounds(multi_shapes, false); }

TEST(multi_unordered_results_are_allowed_ones_in_long_batches) {
  run_long_batches(multi_shapes, false);
}

TEST(multi_ordered_results_are_the_serial_ones) { run_in_one_round(multi_shapes, true); }

TEST(multi_ordered_results_are_the_serial_ones_in_rounds) { run_in_rounds(multi_shapes, true); }

TEST(multi_ordered_results_are_the_serial_ones_in_long_batches) {
  run_long_batches(multi_shapes, true);
}
