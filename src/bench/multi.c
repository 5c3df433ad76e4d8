/* Times a multi table. Every repeat inserts, reads and counts, since each call is checked through
   the others; the line says which of them is on the clock. */
#include "trial.h"

/* What must come back of the inserted batch. Both ignore its order. */
typedef struct {
  uint64_t entries, keys;
} batch_digests;

/* Calls with all keys of the table, and leaves the counts or offsets in queries.numbers. */
static bool ask(trial *t, call_kind call, bench_job queries) {
  bool timed = call == t->line->call;
  batch_arrays arrays = t->arrays;
  if (!timed) arrays.copy = nullptr;
  int64_t number_bytes = (queries.n + 1) * (int64_t)sizeof *queries.numbers;
  int64_t value_bytes = call == CALL_FIND_ALL ? t->batch_keys * t->row.value_size : 0;
  poison(t, queries.numbers, number_bytes);
  poison(t, queries.values, value_bytes);

  bench_job given = as_handed(&arrays, queries);
  int64_t *numbers = handed(&arrays, queries.numbers);
  double start = start_call(t->run, &arrays);
  roost_status status = call == CALL_COUNT ? roost_count(t->table, given.n, given.keys, numbers)
                                           : roost_find_all(t->table, given.n, given.keys, numbers,
                                                            t->batch_keys, given.values);
  if (!succeeded(t->run, status)) return false;
  double seconds = stop_call(t->run, &arrays, start);
  if (!timed) return true;
  t->row.seconds = seconds;
  t->row.amount = call == CALL_COUNT ? queries.n : t->batch_keys;
  t->row.bytes_in = queries.n * t->run->key_size;
  t->row.bytes_out = number_bytes + value_bytes;
  return true;
}

static bool reads_back(trial *t, bench_job queries, batch_digests inserted) {
  if (!ask(t, CALL_FIND_ALL, queries)) return false;
  bench_job values = queries;
  values.ranges = queries.n;
  values.n = t->batch_keys;
  uint64_t read = run_job(t, JOB_DIGEST_RANGES, values, t->after);
  return none_wrong(t, read != inserted.entries, "values unlike those inserted") &&
         ask(t, CALL_COUNT, queries) &&
         none_wrong(t, run_job(t, JOB_WEIGH_KEYS, queries, t->after) != inserted.keys, "counts");
}

bool time_multi(trial *t) {
  if (!create_table(t)) return false;
  bench_job batch = timed_batch(t);
  prepare(t, CALL_APPEND, batch);
  batch_digests inserted = {digest_of(t, batch), run_job(t, JOB_WEIGH_KEYS, batch, t->after)};
  bool timed = t->line->call == CALL_APPEND;
  if (!(timed ? time_call(t, batch) : call_in_parts(t, CALL_APPEND, &batch, 1))) return false;

  bench_job queries = first_keys(t, t->table_keys);
  queries.draw.kind = DRAW_SHUFFLED;
  queries.outcome = nullptr;
  queries.numbers = t->arrays.extra;
  prepare(t, CALL_FIND, queries);
  if (!reads_back(t, queries, inserted) || !size_is(t, (uint64_t)batch.n)) return false;
  if (!batch.outcome) return true;
  uint64_t distinct = run_job(t, JOB_COUNT_NONZERO, queries, t->after);
  return none_wrong(t, miscounted_outcomes(t, batch, distinct), "outcomes");
}
