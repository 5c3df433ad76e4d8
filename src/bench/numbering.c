/* Times roost_number and roost_index_of. Ids and positions take the place of values. */
#include "trial.h"

/* Calls with the first n keys, and gives the digest of those keys with their ids. */
static bool digest_first_ids(const trial *t, call_kind call, int64_t n, uint64_t *digest) {
  bench_job batch = first_keys(t, n);
  prepare(t, call, batch);
  if (!call_in_parts(t, call, &batch, 1)) return false;
  *digest = digest_of(t, batch);
  return true;
}

static bench_job with_numbers(const trial *t, bench_job batch) {
  batch.numbers = (int64_t *)batch.values;
  batch.first_number = t->run->rank * t->table_keys;
  return batch;
}

/* Any key may get any id. Right ids have no gaps, keep the earlier ones, and are what is stored. */
bool time_number(trial *t) {
  int64_t known = t->before.old_end;
  uint64_t earlier = 0;
  if (!create_table(t) || !digest_first_ids(t, CALL_NUMBER, known, &earlier)) return false;

  bench_job batch = with_numbers(t, timed_batch(t));
  prepare(t, CALL_NUMBER, batch);
  if (!time_call(t, batch)) return false;
  uint64_t given = digest_of(t, batch);
  uint64_t wrong_outcomes = batch.outcome ? run_job(t, JOB_WRONG_OUTCOMES, batch, t->before) : 0;
  uint64_t stored = 0;
  return none_wrong(t, wrong_outcomes, "outcomes") &&
         cancel_out(t, run_job(t, JOB_UNLIKE_COUNTING, batch, t->after), "ids with gaps") &&
         digest_first_ids(t, CALL_FIND, t->table_keys, &stored) &&
         none_wrong(t, stored != given, "ids unlike those stored") &&
         none_wrong(t, digest_of(t, first_keys(t, known)) != earlier, "earlier ids changed") &&
         size_is(t, (uint64_t)t->table_keys);
}

bool time_index_of(trial *t) {
  const bench_run *run = t->run;
  bench_job references = first_keys(t, t->table_keys);
  references.keys = t->arrays.extra;
  prepare(t, CALL_INDEX_OF, references);
  bench_job queries = with_numbers(t, timed_batch(t));
  prepare(t, CALL_INDEX_OF, queries);

  const batch_arrays *arrays = &t->arrays;
  double start = start_call(run, arrays);
  roost_status status =
      roost_index_of(run->context, run->key_size, references.n, handed(arrays, references.keys),
                     queries.n, handed(arrays, queries.keys), handed(arrays, queries.numbers));
  if (!succeeded(run, status)) return false;
  t->row.seconds = stop_call(run, arrays, start);
  t->row.bytes_in = (references.n + queries.n) * run->key_size;
  t->row.bytes_out = queries.n * t->row.value_size;
  return none_wrong(t, run_job(t, JOB_WRONG_POSITIONS, queries, t->after), "positions");
}
