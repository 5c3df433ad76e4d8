#include "measure.h"

#include <inttypes.h>

_Static_assert(ROOST_ABSENT == 0 && ROOST_PRESENT == 1, "JOB_WRONG_OUTCOMES relies on these");

/* Written over outputs before a call, so that an answer left from an earlier one cannot pass. */
enum { POISON = 0xa5 };

/* What each call does with its arrays and to the table. */
static const struct {
  bool takes_values, gives_values, needs_values, writes;
} call_rules[] = {
    [CALL_INSERT] = {.takes_values = true, .writes = true},
    [CALL_ASSIGN] = {.takes_values = true, .needs_values = true, .writes = true},
    [CALL_SUM] = {.takes_values = true, .needs_values = true, .writes = true},
    [CALL_FIND_OR_INSERT] = {.takes_values = true,
                             .gives_values = true,
                             .needs_values = true,
                             .writes = true},
    [CALL_FIND] = {.gives_values = true},
    [CALL_ERASE] = {.writes = true},
    [CALL_EXPORT] = {.gives_values = true},
};

/* A line, worked out for this run. Counts are those of one rank. */
typedef struct {
  const bench_run *run;
  const bench_line *line;
  batch_arrays arrays; /* values is null for a set */
  entry_recipe recipe;
  int64_t table_keys, batch_keys;
  int calls;
  table_model before, after; /* the timed call */
  roost_table *table;
} trial;

static void poison(const trial *t, void *array, int64_t bytes) {
  if (array) require(t->run, t->run->device.fill(array, POISON, (size_t)bytes));
}

/* ---- Batches ---- */

/* A job over n positions of the trial's arrays; the caller says what kind. */
static bench_job batch_of(const trial *t, int64_t n, id_draw draw, stamp_kind stamp) {
  return (bench_job){.n = n,
                     .recipe = t->recipe,
                     .draw = draw,
                     .stamp = stamp,
                     .keys = t->arrays.keys,
                     .values = t->arrays.values,
                     .outcome = t->arrays.outcome};
}

static bench_job first_keys(const trial *t, int64_t n) {
  return batch_of(t, n, (id_draw){.kind = DRAW_IN_ORDER, .span = n}, STAMP_OLD);
}

static int64_t keys_before_batch(const trial *t) {
  return larger(0, t->table_keys - t->batch_keys);
}

/* Each repeat draws afresh, so that no cache has seen its keys. */
static bench_job timed_batch(const trial *t, int repeat) {
  const bench_line *line = t->line;
  const double miss_ratios[] = {
      [HITS_ALL] = 0, [HITS_NONE] = 1, [HITS_BY_OPTION] = 1 - t->run->options.hit_ratio};
  id_draw draw = {.kind = line->draw,
                  .first = line->draw == DRAW_IN_ORDER ? keys_before_batch(t) : 0,
                  .span = t->table_keys,
                  .seed = random_bits(t->recipe.seed + t->recipe.first_serial, (uint64_t)repeat),
                  .miss_ratio = miss_ratios[line->hits],
                  .miss_offset = t->run->keys};
  bench_job batch =
      batch_of(t, t->batch_keys, draw, line->call == CALL_SUM ? STAMP_ADDEND : STAMP_NEW);
  bool only_answer = line->call == CALL_FIND && !batch.values;
  if (!t->run->options.outcome && !only_answer) batch.outcome = NULL;
  return batch;
}

static bench_job as_handed(const trial *t, bench_job batch) {
  batch.keys = handed(&t->arrays, batch.keys);
  batch.values = handed(&t->arrays, batch.values);
  batch.outcome = handed(&t->arrays, batch.outcome);
  return batch;
}

static uint64_t run_job(const trial *t, job_kind kind, bench_job job, table_model model) {
  job.kind = kind;
  job.model = model;
  uint64_t sum = 0;
  require(t->run, t->run->device.run(&job, &sum));
  return sum;
}

/* Makes the inputs of a call, and poisons its outputs. */
static void prepare(const trial *t, call_kind call, bench_job batch) {
  poison(t, batch.outcome, batch.n);
  if (!call_rules[call].takes_values) {
    poison(t, batch.values, batch.n * 4 * t->recipe.value_words);
    batch.values = NULL;
  }
  run_job(t, JOB_MAKE_BATCH, batch, t->before);
}

static roost_status call_on_part(const trial *t, call_kind call, const bench_job *batch,
                                 int64_t first, int64_t n) {
  const uint32_t *keys = batch->keys + first * t->recipe.key_words;
  uint32_t *values = batch->values ? batch->values + first * t->recipe.value_words : NULL;
  uint8_t *outcome = batch->outcome ? batch->outcome + first : NULL;
  switch (call) {
    case CALL_INSERT:
      return roost_insert(t->table, n, keys, values, outcome);
    case CALL_ASSIGN:
      return roost_assign(t->table, n, keys, values, outcome);
    case CALL_SUM:
      return roost_accumulate(t->table, ROOST_SUM, n, keys, values, outcome);
    case CALL_FIND_OR_INSERT:
      return roost_find_or_insert(t->table, n, keys, values, outcome);
    case CALL_ERASE:
      return roost_erase(t->table, n, keys, outcome);
    default:
      return roost_find(t->table, n, keys, values, outcome);
  }
}

static bool call_in_parts(const trial *t, call_kind call, const bench_job *batch, int parts) {
  for (int part = 0; part < parts; part++) {
    int64_t first = batch->n * part / parts;
    int64_t end = batch->n * (part + 1) / parts;
    if (!succeeded(t->run, call_on_part(t, call, batch, first, end - first))) return false;
  }
  return true;
}

/* ---- Checks ---- */

static bool none_wrong(const trial *t, uint64_t wrong_here, const char *what) {
  int64_t wrong = over_ranks(MPI_SUM, (int64_t)wrong_here);
  if (wrong == 0) return true;
  tell(t->run, "%s, %d+%d bytes: WRONG ANSWERS: %s: %" PRId64, t->line->name, t->run->key_size,
       4 * t->recipe.value_words, what, wrong);
  return false;
}

static uint64_t distance(uint64_t a, uint64_t b) { return a > b ? a - b : b - a; }

static uint64_t stored_afterwards(const trial *t) {
  return run_job(t, JOB_COUNT_STORED, first_keys(t, t->table_keys), t->after);
}

static uint64_t count_outcome(const trial *t, bench_job batch, uint8_t outcome) {
  batch.counted = outcome;
  return run_job(t, JOB_COUNT_OUTCOME, batch, t->after);
}

static uint64_t wrong_outcomes(const trial *t, bench_job batch) {
  bool adds_repeats =
      t->line->call == CALL_SUM || (call_rules[t->line->call].writes && batch.n > t->table_keys);
  if (!adds_repeats) return run_job(t, JOB_WRONG_OUTCOMES, batch, t->before);
  /* Any one of a key's inputs may be the one that finds it absent. */
  uint64_t distinct = stored_afterwards(t);
  return distance(count_outcome(t, batch, ROOST_ABSENT), distinct) +
         distance(count_outcome(t, batch, ROOST_PRESENT), (uint64_t)batch.n - distinct);
}

static bool outputs_are_right(const trial *t, bench_job batch) {
  if (batch.outcome && !none_wrong(t, wrong_outcomes(t, batch), "outcomes")) return false;
  if (!batch.values || !call_rules[t->line->call].gives_values) return true;
  return none_wrong(t, run_job(t, JOB_WRONG_VALUES, batch, t->after), "values");
}

/* Right answers for every key of the model, and the right size, leave no room for anything else. */
static bool table_is_right(const trial *t) {
  bench_job all = first_keys(t, t->table_keys);
  prepare(t, CALL_FIND, all);
  int64_t size = 0;
  if (!call_in_parts(t, CALL_FIND, &all, 1) || !succeeded(t->run, roost_size(t->table, &size))) {
    return false;
  }
  int64_t expected = over_ranks(MPI_SUM, (int64_t)stored_afterwards(t));
  uint64_t miscount = t->run->rank == 0 ? distance((uint64_t)size, (uint64_t)expected) : 0;
  /* No stored value is the missing one, so values alone also show which keys are there. */
  uint64_t misplaced = all.outcome ? run_job(t, JOB_WRONG_OUTCOMES, all, t->after) : 0;
  return none_wrong(t, misplaced, "keys lost or left") &&
         none_wrong(t, run_job(t, JOB_WRONG_VALUES, all, t->after), "stored values") &&
         none_wrong(t, miscount, "size off by");
}

/* ---- One repeat ---- */

static bool start_table(trial *t) {
  const bench_run *run = t->run;
  roost_table_options options = ROOST_TABLE_OPTIONS_INIT;
  options.key_size = run->key_size;
  options.value_size = 4 * t->recipe.value_words;
  if (t->line->call == CALL_SUM) {
    options.value_type = element_words(&t->recipe) == 1 ? ROOST_U32 : ROOST_U64;
  }
  options.ordered = run->options.ordered;
  options.capacity = t->table_keys * run->ranks / (t->line->grown ? GROWTH_DIVISOR : 1);
  options.max_load = run->options.load;
  if (!succeeded(run, roost_table_destroy(&t->table)) ||
      !succeeded(run, roost_table_create(run->context, &options, &t->table))) {
    return false;
  }
  if (t->before.old_end == 0) return true;
  bench_job stored = first_keys(t, t->before.old_end);
  stored.outcome = NULL;
  prepare(t, CALL_INSERT, stored);
  return call_in_parts(t, CALL_INSERT, &stored, t->line->grown ? GROWTH_BATCHES : 1);
}

static bool time_batch(const trial *t, int repeat, double *seconds) {
  call_kind call = t->line->call;
  bench_job batch = timed_batch(t, repeat);
  if (t->after.sums) {
    require(t->run,
            t->run->device.fill(t->after.sums, 0, (size_t)t->table_keys * sizeof(uint64_t)));
    run_job(t, JOB_ADD_UP, batch, t->after);
  }
  prepare(t, call, batch);
  bench_job given = as_handed(t, batch);
  double start = start_call(t->run, &t->arrays);
  if (!call_in_parts(t, call, &given, t->calls)) return false;
  *seconds = stop_call(t->run, &t->arrays, start);
  return outputs_are_right(t, batch) && (!call_rules[call].writes || table_is_right(t));
}

static bool time_export(const trial *t, double *seconds) {
  const batch_arrays *arrays = &t->arrays;
  bench_job entries = first_keys(t, t->table_keys);
  prepare(t, CALL_INSERT, entries);
  uint64_t stored_digest = run_job(t, JOB_DIGEST, entries, t->before);
  poison(t, arrays->keys, arrays->room * 4 * t->recipe.key_words);
  poison(t, arrays->values, arrays->room * 4 * t->recipe.value_words);
  bench_job given = as_handed(t, entries);
  double start = start_call(t->run, arrays);
  if (roost_export(t->table, NULL, arrays->room, given.keys, given.values, &entries.n)) {
    require(t->run, roost_last_error());
  }
  *seconds = stop_call(t->run, arrays, start);
  uint64_t difference = run_job(t, JOB_DIGEST, entries, t->before) - stored_digest;
  MPI_Allreduce(MPI_IN_PLACE, &difference, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  return none_wrong(t, t->run->rank == 0 && difference != 0, "exports unlike what was stored");
}

/* ---- A whole line ---- */

static int64_t keys_in(const bench_run *run, key_share share) {
  int64_t keys = share.divisor ? (run->keys + share.divisor - 1) / share.divisor : run->keys;
  return share.most && share.most < keys ? share.most : keys;
}

static void plan_models(trial *t) {
  const int64_t all = t->table_keys;
  const int64_t held[] = {[HOLDS_ALL] = all,
                          [HOLDS_NONE] = 0,
                          [HOLDS_HALF] = all / 2,
                          [HOLDS_HIT_RATIO] = (int64_t)((double)all * t->run->options.hit_ratio),
                          [HOLDS_ALL_BUT_BATCH] = keys_before_batch(t)};
  call_kind call = t->line->call;
  t->before = (table_model){.old_end = held[t->line->start], .new_end = held[t->line->start]};
  t->after = t->before;
  /* A line that writes covers all of the table's keys, or all that it lacks. */
  if (call_rules[call].writes) t->after.new_end = call == CALL_ERASE ? 0 : all;
  if (call == CALL_ASSIGN || call == CALL_ERASE) t->after.old_end = 0;
}

static trial plan_trial(const bench_run *run, const bench_line *line, const batch_arrays *arrays) {
  trial t = {.run = run,
             .line = line,
             .arrays = *arrays,
             .recipe = {.key_words = run->key_size / 4,
                        .value_words = value_size_of(run, line) / 4,
                        .shape = run->options.shape,
                        .seed = random_bits(0, (uint64_t)run->options.seed),
                        .first_serial = (uint64_t)(IDS_PER_KEY * run->keys * run->rank)},
             .table_keys = keys_in(run, line->table),
             .batch_keys = keys_in(run, line->batch),
             .calls = line->calls ? line->calls : 1};
  if (t.recipe.value_words == 0) t.arrays.values = NULL;
  if (run->batch) {
    /* Short calls are timed many at a time, as long as the table stays about as full. */
    t.calls = (int)larger(1, smaller(SMALL_CALLS, t.table_keys / SMALL_CALLS / run->batch));
    t.batch_keys = run->batch * t.calls;
  }
  if (t.calls > t.batch_keys) t.calls = (int)t.batch_keys;
  plan_models(&t);
  return t;
}

static void count_traffic(const trial *t, measurement *result) {
  call_kind call = t->line->call;
  int64_t keys = t->batch_keys * t->run->key_size;
  int64_t values = t->batch_keys * result->value_size;
  int64_t outcomes = timed_batch(t, 0).outcome && call != CALL_EXPORT ? t->batch_keys : 0;
  result->bytes_in =
      (call == CALL_EXPORT ? 0 : keys) + (call_rules[call].takes_values ? values : 0);
  result->bytes_out =
      (call == CALL_EXPORT ? keys : 0) + (call_rules[call].gives_values ? values : 0) + outcomes;
}

static bool time_repeats(trial *t, measurement *result) {
  const bench_run *run = t->run;
  double seconds[1 + MOST_REPEATS];
  for (int repeat = 0; repeat <= run->options.repeats; repeat++) {
    if ((repeat == 0 || call_rules[t->line->call].writes) && !start_table(t)) return false;
    bool right = t->line->call == CALL_EXPORT ? time_export(t, &seconds[repeat])
                                              : time_batch(t, repeat, &seconds[repeat]);
    if (!right) return false;
  }
  roost_stats stats = ROOST_STATS_INIT;
  if (roost_table_stats(t->table, &stats)) require(run, roost_last_error());
  *result = (measurement){.name = t->line->name,
                          .value_size = 4 * t->recipe.value_words,
                          .calls = t->calls,
                          .amount = t->batch_keys,
                          .seconds = median_of_repeats(run, seconds),
                          .table_bytes = over_ranks(MPI_MAX, stats.table_bytes)};
  result->scratch_bytes = over_ranks(MPI_MAX, stats.scratch_bytes);
  count_traffic(t, result);
  return true;
}

const char *line_lacks(const bench_run *run, const bench_line *line) {
  return run->value_size == 0 && call_rules[line->call].needs_values ? "values" : NULL;
}

bool measure_line(const bench_run *run, const bench_line *line, const batch_arrays *arrays,
                  measurement *result) {
  trial t = plan_trial(run, line, arrays);
  if (line->call == CALL_SUM) {
    t.after.sums = allocate_everywhere(run, &run->device, (size_t)t.table_keys * sizeof(uint64_t));
    if (!t.after.sums) return false;
  }
  bool measured = time_repeats(&t, result);
  run->device.release(t.after.sums);
  return succeeded(run, roost_table_destroy(&t.table)) && measured;
}
