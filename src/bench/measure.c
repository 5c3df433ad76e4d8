#include "measure.h"

#include "trial.h"
#include "view_kernels.h"

static bool time_batch(trial *t) {
  if (!start_table(t)) return false;
  call_kind call = t->line->call;
  bench_job batch = timed_batch(t);
  if (t->after.sums) {
    require(t->run,
            t->run->device.fill(t->after.sums, 0, (size_t)t->table_keys * sizeof(uint64_t)));
    run_job(t, JOB_ADD_UP, batch, t->after);
  }
  prepare(t, call, batch);
  return time_call(t, batch) && outputs_are_right(t, batch) &&
         (!call_rules[call].writes || table_is_right(t));
}

static bool time_export(trial *t) {
  if (!start_table(t)) return false;
  const batch_arrays *arrays = &t->arrays;
  bench_job entries = first_keys(t, t->table_keys);
  prepare(t, CALL_INSERT, entries);
  uint64_t stored_digest = digest_of(t, entries);
  poison(t, arrays->keys, arrays->room * 4 * t->recipe.key_words);
  poison(t, arrays->values, arrays->room * 4 * t->recipe.value_words);
  bench_job given = as_handed(arrays, entries);
  double start = start_call(t->run, arrays);
  if (roost_export(t->table, nullptr, arrays->room, given.keys, given.values, &entries.n)) {
    require(t->run, roost_last_error());
  }
  t->row.seconds = stop_call(t->run, arrays, start);
  t->row.bytes_out = t->table_keys * (t->run->key_size + t->row.value_size);
  return cancel_out(t, digest_of(t, entries) - stored_digest, "exports unlike what was stored");
}

#if ROOST_WITH_CUDA
static bool time_view(trial *t) {
  if (!start_table(t)) return false;
  const bench_run *run = t->run;
  bool inserts = t->line->call == CALL_VIEW_INSERT;
  bench_job batch = timed_batch(t);
  prepare(t, t->line->call, batch);
  roost_view view;
  if (roost_view_open(t->table, inserts ? batch.n : 0, &view)) require(run, roost_last_error());
  double start = start_clock();
  require(run, (inserts ? gpu_view_insert : gpu_view_find)(view, &batch));
  if (inserts && !succeeded(run, roost_view_close(t->table))) return false;
  t->row.seconds = stop_clock(start);
  if (inserts) return table_is_right(t);
  return succeeded(run, roost_view_close(t->table)) && outputs_are_right(t, batch);
}
#endif

static bool time_once(trial *t) {
  switch (t->line->call) {
    case CALL_EXPORT:
      return time_export(t);
    case CALL_NUMBER:
      return time_number(t);
    case CALL_INDEX_OF:
      return time_index_of(t);
    case CALL_APPEND:
    case CALL_COUNT:
    case CALL_FIND_ALL:
      return time_multi(t);
#if ROOST_WITH_CUDA
    case CALL_VIEW_FIND:
    case CALL_VIEW_INSERT:
      return time_view(t);
#endif
    case CALL_SAVE:
    case CALL_LOAD:
      return time_checkpoint(t);
    case CALL_WRITE_FILE:
    case CALL_READ_FILE:
      return time_plain_file(t);
    default:
      return time_batch(t);
  }
}

static bool time_repeats(trial *t) {
  const bench_run *run = t->run;
  double seconds[1 + MOST_REPEATS];
  for (; t->repeat <= run->options.repeats; t->repeat++) {
    if (!time_once(t)) return false;
    seconds[t->repeat] = t->row.seconds;
  }
  t->row.seconds = median_of_repeats(run, seconds);
  roost_stats stats = ROOST_STATS_INIT;
  if (t->table && roost_table_stats(t->table, &stats)) require(run, roost_last_error());
  t->row.table_bytes = over_ranks(MPI_MAX, stats.table_bytes);
  t->row.scratch_bytes = over_ranks(MPI_MAX, stats.scratch_bytes);
  return true;
}

const char *line_lacks(const bench_run *run, const bench_line *line) {
  const call_rule *rule = &call_rules[line->call];
  if (rule->needs_values && run->value_size == 0) return "values";
  if (rule->needs_folder && !run->options.folder) return "--folder";
  if (rule->needs_view && run->options.memory != MEMORY_DEVICE) return "a GPU and device arrays";
  /* A view finds only the keys of its own rank. */
  if (line->call == CALL_VIEW_FIND && run->ranks > 1) return "a run of one rank";
  return nullptr;
}

bool measure_line(const bench_run *run, const bench_line *line, const batch_arrays *arrays,
                  measurement *result) {
  trial t = plan_trial(run, line, arrays);
  if (line->call == CALL_SUM) {
    t.after.sums = allocate_everywhere(run, &run->device, (size_t)t.table_keys * sizeof(uint64_t));
    if (!t.after.sums) return false;
  }
  bool measured = time_repeats(&t);
  *result = t.row;
  run->device.release(t.after.sums);
  return succeeded(run, roost_table_destroy(&t.table)) && measured;
}
