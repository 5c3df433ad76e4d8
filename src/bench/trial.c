#include "trial.h"

#include <inttypes.h>

#include "timeline.h"

static_assert(ROOST_ABSENT == 0 && ROOST_PRESENT == 1, "JOB_WRONG_OUTCOMES relies on these");

enum { POISON = 0xa5 };

/* ---- The plan ---- */

static int64_t keys_before_batch(const trial *t) { return most(0, t->table_keys - t->batch_keys); }

static int64_t keys_in(const bench_run *run, key_share share) {
  int64_t keys = share.divisor ? divide_up(run->keys, share.divisor) : run->keys;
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

trial plan_trial(const bench_run *run, const bench_line *line, const batch_arrays *arrays) {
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
             .row = {.name = line->name,
                     .value_size = value_size_of(run, line),
                     .calls = line->calls ? line->calls : 1}};
  if (t.recipe.value_words == 0) t.arrays.values = nullptr;
  if (run->batch) {
    /* Short calls are timed many at a time, as long as the table stays about as full. */
    t.row.calls = (int)most(1, least(SMALL_CALLS, t.table_keys / SMALL_CALLS / run->batch));
    t.batch_keys = run->batch * t.row.calls;
  }
  if (t.row.calls > t.batch_keys) t.row.calls = (int)t.batch_keys;
  t.row.amount = t.batch_keys;
  plan_models(&t);
  return t;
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

bench_job first_keys(const trial *t, int64_t n) {
  return batch_of(t, n, (id_draw){.kind = DRAW_IN_ORDER, .span = n}, STAMP_OLD);
}

/* Each repeat draws afresh, so that no cache has seen its keys. */
bench_job timed_batch(const trial *t) {
  const bench_line *line = t->line;
  const double miss_ratios[] = {
      [HITS_ALL] = 0, [HITS_NONE] = 1, [HITS_BY_OPTION] = 1 - t->run->options.hit_ratio};
  id_draw draw = {.kind = line->draw,
                  .first = line->draw == DRAW_IN_ORDER ? keys_before_batch(t) : 0,
                  .span = t->table_keys,
                  .seed = random_bits(t->recipe.seed + t->recipe.first_serial, (uint64_t)t->repeat),
                  .miss_ratio = miss_ratios[line->hits],
                  .miss_offset = t->run->keys};
  bool by_position = line->call == CALL_SUM || call_rules[line->call].multi;
  bench_job batch = batch_of(t, t->batch_keys, draw, by_position ? STAMP_ADDEND : STAMP_NEW);
  bool only_answer = line->call == CALL_FIND && !batch.values;
  if (!(t->run->options.outcome && call_rules[line->call].has_outcome) && !only_answer)
    batch.outcome = nullptr;
  return batch;
}

bench_job as_handed(const batch_arrays *arrays, bench_job batch) {
  batch.keys = handed(arrays, batch.keys);
  batch.values = handed(arrays, batch.values);
  batch.outcome = handed(arrays, batch.outcome);
  return batch;
}

uint64_t run_job(const trial *t, job_kind kind, bench_job job, table_model model) {
  job.kind = kind;
  job.model = model;
  uint64_t sum = 0;
  require(t->run, t->run->device.run(&job, &sum));
  return sum;
}

uint64_t digest_of(const trial *t, bench_job entries) {
  return run_job(t, JOB_DIGEST, entries, t->before);
}

void poison(const trial *t, void *array, int64_t bytes) {
  if (array) require(t->run, t->run->device.fill(array, POISON, (size_t)bytes));
}

void prepare(const trial *t, call_kind call, bench_job batch) {
  poison(t, batch.outcome, batch.n);
  if (!call_rules[call].takes_values) {
    poison(t, batch.values, batch.n * 4 * t->recipe.value_words);
    batch.values = nullptr;
  }
  run_job(t, JOB_MAKE_BATCH, batch, t->before);
}

static roost_status call_on_part(const trial *t, call_kind call, const bench_job *batch,
                                 int64_t first, int64_t n) {
  const uint32_t *keys = batch->keys + first * t->recipe.key_words;
  uint32_t *values = batch->values ? batch->values + first * t->recipe.value_words : nullptr;
  uint8_t *outcome = batch->outcome ? batch->outcome + first : nullptr;
  switch (call) {
    case CALL_INSERT:
    case CALL_APPEND:
      return roost_insert(t->table, n, keys, values, outcome);
    case CALL_ASSIGN:
      return roost_assign(t->table, n, keys, values, outcome);
    case CALL_SUM:
      return roost_accumulate(t->table, ROOST_SUM, n, keys, values, outcome);
    case CALL_FIND_OR_INSERT:
      return roost_find_or_insert(t->table, n, keys, values, outcome);
    case CALL_ERASE:
      return roost_erase(t->table, n, keys, outcome);
    case CALL_NUMBER:
      return roost_number(t->table, n, keys, (int64_t *)values, outcome);
    default:
      return roost_find(t->table, n, keys, values, outcome);
  }
}

bool call_in_parts(const trial *t, call_kind call, const bench_job *batch, int parts) {
  for (int part = 0; part < parts; part++) {
    int64_t first = batch->n * part / parts;
    int64_t end = batch->n * (part + 1) / parts;
    if (!succeeded(t->run, call_on_part(t, call, batch, first, end - first))) return false;
  }
  return true;
}

static int64_t bytes_sent_so_far(const trial *t) {
  roost_stats stats = ROOST_STATS_INIT;
  if (roost_table_stats(t->table, &stats)) require(t->run, roost_last_error());
  return stats.bytes_sent;
}

bool time_call(trial *t, bench_job batch) {
  const call_rule *rule = &call_rules[t->line->call];
  bench_job given = as_handed(&t->arrays, batch);
  bool watched = t->run->options.timeline && t->repeat == t->run->options.repeats;
  int64_t sent_before = bytes_sent_so_far(t);
  if (watched) start_timeline(t->run);
  double start = start_call(t->run, &t->arrays);
  bool done = call_in_parts(t, t->line->call, &given, t->row.calls);
  t->row.seconds = stop_call(t->run, &t->arrays, start);
  if (watched) tell_timeline(t->run, t->line->name);
  if (!done) return false;
  t->row.bytes_sent = over_ranks(MPI_SUM, bytes_sent_so_far(t) - sent_before);
  t->row.bytes_in = batch.n * (t->run->key_size + (rule->takes_values ? t->row.value_size : 0));
  t->row.bytes_out =
      batch.n * ((rule->gives_values ? t->row.value_size : 0) + (batch.outcome != nullptr));
  return true;
}

/* ---- The table ---- */

static roost_type value_type_of(const trial *t) {
  if (t->line->call == CALL_NUMBER) return ROOST_I64;
  if (t->line->call != CALL_SUM) return ROOST_BYTES;
  return element_words(&t->recipe) == 1 ? ROOST_U32 : ROOST_U64;
}

bool create_table(trial *t) {
  const bench_run *run = t->run;
  roost_table_options options = ROOST_TABLE_OPTIONS_INIT;
  options.key_size = run->key_size;
  options.value_size = t->row.value_size;
  options.value_type = value_type_of(t);
  options.multi = call_rules[t->line->call].multi;
  options.ordered = run->options.ordered;
  options.capacity = t->table_keys * run->ranks / (t->line->grown ? GROWTH_DIVISOR : 1);
  options.max_load = run->options.load;
  return succeeded(run, roost_table_destroy(&t->table)) &&
         succeeded(run, roost_table_create(run->context, &options, &t->table));
}

bool start_table(trial *t) {
  if (t->table && !call_rules[t->line->call].writes) return true;
  if (!create_table(t)) return false;
  if (t->before.old_end == 0) return true;
  bench_job stored = first_keys(t, t->before.old_end);
  stored.outcome = nullptr;
  prepare(t, CALL_INSERT, stored);
  return call_in_parts(t, CALL_INSERT, &stored, t->line->grown ? GROWTH_BATCHES : 1);
}

/* ---- Checks ---- */

bool none_wrong(const trial *t, uint64_t wrong_here, const char *what) {
  int64_t wrong = over_ranks(MPI_SUM, (int64_t)wrong_here);
  if (wrong == 0) return true;
  tell(t->run, "%s, %d+%d bytes: WRONG ANSWERS: %s: %" PRId64, t->line->name, t->run->key_size,
       4 * t->recipe.value_words, what, wrong);
  return false;
}

bool cancel_out(const trial *t, uint64_t difference, const char *what) {
  MPI_Allreduce(MPI_IN_PLACE, &difference, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  return none_wrong(t, t->run->rank == 0 && difference != 0, what);
}

static uint64_t distance(uint64_t a, uint64_t b) { return a > b ? a - b : b - a; }

static uint64_t stored_afterwards(const trial *t) {
  return run_job(t, JOB_COUNT_STORED, first_keys(t, t->table_keys), t->after);
}

static uint64_t count_outcome(const trial *t, bench_job batch, uint8_t outcome) {
  batch.counted = outcome;
  return run_job(t, JOB_COUNT_OUTCOME, batch, t->after);
}

uint64_t miscounted_outcomes(const trial *t, bench_job batch, uint64_t new_keys) {
  return distance(count_outcome(t, batch, ROOST_ABSENT), new_keys) +
         distance(count_outcome(t, batch, ROOST_PRESENT), (uint64_t)batch.n - new_keys);
}

static uint64_t wrong_outcomes(const trial *t, bench_job batch) {
  bool repeats_keys = t->line->call == CALL_SUM || batch.n > t->table_keys;
  return repeats_keys && call_rules[t->line->call].writes
             ? miscounted_outcomes(t, batch, stored_afterwards(t))
             : run_job(t, JOB_WRONG_OUTCOMES, batch, t->before);
}

bool outputs_are_right(const trial *t, bench_job batch) {
  if (batch.outcome && !none_wrong(t, wrong_outcomes(t, batch), "outcomes")) return false;
  if (!batch.values || !call_rules[t->line->call].gives_values) return true;
  return none_wrong(t, run_job(t, JOB_WRONG_VALUES, batch, t->after), "values");
}

bool size_is(const trial *t, uint64_t entries_from_here) {
  int64_t size = 0;
  if (!succeeded(t->run, roost_size(t->table, &size))) return false;
  int64_t expected = over_ranks(MPI_SUM, (int64_t)entries_from_here);
  uint64_t miscount = t->run->rank == 0 ? distance((uint64_t)size, (uint64_t)expected) : 0;
  return none_wrong(t, miscount, "size off by");
}

/* Right answers for every key of the model, and the right size, leave no room for anything else. */
bool table_is_right(const trial *t) {
  bench_job all = first_keys(t, t->table_keys);
  prepare(t, CALL_FIND, all);
  if (!call_in_parts(t, CALL_FIND, &all, 1)) return false;
  /* No stored value is the missing one, so values alone also show which keys are there. */
  uint64_t misplaced = all.outcome ? run_job(t, JOB_WRONG_OUTCOMES, all, t->after) : 0;
  return none_wrong(t, misplaced, "keys lost or left") &&
         none_wrong(t, run_job(t, JOB_WRONG_VALUES, all, t->after), "stored values") &&
         size_is(t, stored_afterwards(t));
}
