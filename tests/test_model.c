/* Seeded runs of every call, on every shape of table, against the serial model. */
#include <inttypes.h>
#include <stdlib.h>

#include "harness/inputs.h"
#include "harness/mirror.h"
#include "harness/values.h"

static const int key_sizes[] = {4, 8};

static const struct {
  int size;
  roost_type type;
} value_shapes[] = {{0, ROOST_BYTES}, {4, ROOST_BYTES}, {4, ROOST_I32}, {4, ROOST_U32},
                    {4, ROOST_F32},   {8, ROOST_BYTES}, {8, ROOST_I32}, {8, ROOST_U32},
                    {8, ROOST_F32},   {8, ROOST_I64},   {8, ROOST_U64}, {8, ROOST_F64}};

typedef enum { STEP_BATCH, STEP_COUNT, STEP_RESERVE, STEP_SHRINK, STEP_CLEAR } step_kind;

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
    {"sum of ones", STEP_COUNT, ACCUMULATE, ROOST_SUM},
    {"min", STEP_BATCH, ACCUMULATE, ROOST_MIN},
    {"max", STEP_BATCH, ACCUMULATE, ROOST_MAX},
    {"or", STEP_BATCH, ACCUMULATE, ROOST_OR},
    {"and", STEP_BATCH, ACCUMULATE, ROOST_AND},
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

static bool applies(step s, roost_type type) {
  if (s.call != ACCUMULATE) return true;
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
  if (random_below(chooser, 3) == 0) b.outcome = NULL;
  if (random_below(chooser, 4) == 0 && s.call == FIND) b.answers = NULL;
  if (random_below(chooser, 4) != 0 && s.kind == STEP_COUNT) b.values = NULL;
  CHECK_OK(mirror_batch(&t->mirror, b));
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

static step deal(deck *d, roost_type type, uint64_t *random) {
  if (d->left == 0) {
    for (int i = 0; i < COUNT_OF(all_steps); i++) {
      if (applies(all_steps[i], type)) d->steps[d->left++] = all_steps[i];
    }
  }
  step *picked = &d->steps[random_below(random, d->left)];
  const step dealt = *picked;
  *picked = d->steps[--d->left];
  return dealt;
}

typedef struct {
  roost_context *context;
  bool ordered;
  int64_t longest_batch; /* on one rank */
  int64_t steps;
  int64_t one_shape_in; /* which ones depends on the seed and on the case's number */
  uint64_t number;
} plan;

static void run_trial(plan p, roost_table_options options, uint64_t seed) {
  static const double loads[] = {0, 0.5, 0.9, 0.95};
  trial t = {.shared_random = seed,
             .own_random = scramble(seed + 1 + (uint64_t)rig.rank, 8),
             .longest_batch = p.longest_batch};
  t.universe = t.longest_batch * rig.ranks * (1 + random_below(&t.shared_random, 3));
  options.ordered = p.ordered;
  options.max_load = loads[random_below(&t.shared_random, COUNT_OF(loads))];
  options.capacity = random_below(&t.shared_random, 2) * t.universe / 2;
  if (random_below(&t.shared_random, 2)) {
    void *missing = case_memory(options.value_size, 1);
    make_value(missing, options.value_size, ROOST_BYTES, 3, &t.shared_random);
    options.missing_value = missing;
  }

  t.mirror = mirror_create(p.context, options);
  deck d = {0};
  for (int64_t i = 0; i < p.steps && !case_failed(); i++) {
    const step s = i == 0 ? all_steps[0] : deal(&d, options.value_type, &t.shared_random);
    describe("step %" PRId64 ", %s: %d+%d bytes, type %d, max_load %g, capacity %" PRId64, i,
             s.name, options.key_size, options.value_size, options.value_type, options.max_load,
             options.capacity);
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
  uint64_t seeds = scramble(rig.seed, 8) + p.number;
  for (int v = 0; v < COUNT_OF(value_shapes); v++) {
    for (int k = 0; k < COUNT_OF(key_sizes) && !case_failed(); k++) {
      const uint64_t seed = random_bits(&seeds);
      const uint64_t turn = (uint64_t)(v + (7 * k)) + p.number + rig.seed;
      if (turn % (uint64_t)p.one_shape_in != 0) continue;
      run_trial(p, table_options(key_sizes[k], value_shapes[v].size, value_shapes[v].type), seed);
    }
  }
}

/* Short of full scale, the cases 0 to 3 each take their own quarter of the shapes. */
static void run_in_one_round(bool ordered, uint64_t number) {
  run_trials((plan){default_context(), ordered, by_scale(20000, 20000, 2000) / rig.ranks,
                    by_scale(30, 6, 8), by_scale(1, 4, 4), number});
}

static void run_in_rounds(bool ordered, uint64_t number) {
  run_trials((plan){tight_context(), ordered, by_scale(4000, 1500, 1500), by_scale(15, 5, 8),
                    by_scale(1, 4, 4), number});
}

/* Long enough for the GPU's streamed path, which the host does not have. */
static void run_long_batches(bool ordered, uint64_t number) {
  if (skip_if(!rig.cuda, "only the CUDA back end treats long batches differently")) return;
  run_trials(
      (plan){default_context(), ordered, 300000, by_scale(8, 4, 4), by_scale(4, 12, 12), number});
}

TEST(unordered_results_are_allowed_ones) { run_in_one_round(false, 0); }

TEST(unordered_results_are_allowed_ones_in_rounds) { run_in_rounds(false, 1); }

TEST(unordered_results_are_allowed_ones_in_long_batches) { run_long_batches(false, 4); }

TEST(ordered_results_are_the_serial_ones) { run_in_one_round(true, 2); }

TEST(ordered_results_are_the_serial_ones_in_rounds) { run_in_rounds(true, 3); }

TEST(ordered_results_are_the_serial_ones_in_long_batches) { run_long_batches(true, 7); }
