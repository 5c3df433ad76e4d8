/* One line as it is being timed: its table, its batches and the checks that all calls share. */
#ifndef ROOST_BENCH_TRIAL_H
#define ROOST_BENCH_TRIAL_H

#include "arrays.h"

/* Counts are those of one rank. */
typedef struct {
  const bench_run *run;
  const bench_line *line;
  batch_arrays arrays; /* values is null for a set */
  entry_recipe recipe;
  int64_t table_keys, batch_keys;
  table_model before, after; /* the timed call */
  roost_table *table;
  int repeat;      /* 0 is the warm-up */
  measurement row; /* a timer sets the seconds and the bytes */
} trial;

trial plan_trial(const bench_run *run, const bench_line *line, const batch_arrays *arrays);

/* A function below that returns false has done so on every rank, and has reported the cause. */

/* Replaces the trial's table with an empty one. */
bool create_table(trial *t);
/* Gives the table what it holds before the timed call, unless that is still there. */
bool start_table(trial *t);

/* Batches are jobs over the trial's arrays, with their kind left open. */
bench_job first_keys(const trial *t, int64_t n);
bench_job timed_batch(const trial *t);
bench_job as_handed(const batch_arrays *arrays, bench_job batch);
uint64_t run_job(const trial *t, job_kind kind, bench_job job, table_model model);
uint64_t digest_of(const trial *t, bench_job entries);
/* Overwrites an output, so that an answer left from an earlier call cannot pass. */
void poison(const trial *t, void *array, int64_t bytes);
/* Makes the inputs of a call, and poisons its outputs. */
void prepare(const trial *t, call_kind call, bench_job batch);

/* For the calls that take keys, values and outcomes. */
bool call_in_parts(const trial *t, call_kind call, const bench_job *batch, int parts);
bool time_call(trial *t, bench_job batch);

bool none_wrong(const trial *t, uint64_t wrong_here, const char *what);
/* Whether the ranks' differences add up to nothing. */
bool cancel_out(const trial *t, uint64_t difference, const char *what);
/* Any one of a new key's inputs may be the one that finds it absent, so this goes by the counts. */
uint64_t miscounted_outcomes(const trial *t, bench_job batch, uint64_t new_keys);
bool outputs_are_right(const trial *t, bench_job batch);
bool size_is(const trial *t, uint64_t entries_from_here);
bool table_is_right(const trial *t);

/* The timers. Each does one repeat of its calls, and checks it. */
bool time_number(trial *t);
bool time_index_of(trial *t);
bool time_multi(trial *t);
bool time_checkpoint(trial *t);
bool time_plain_file(trial *t);

#endif
