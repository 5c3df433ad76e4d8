#include "targets.h"

#include <string.h>

#include "ceilings.h"
#include "measure.h"

/* Shares of a baseline's rate. */
static const double of_transfer = 0.8, of_plain_call = 0.5, of_random_keys = 0.9;
static const double of_row_moves = 0.5, of_default_size = 0.5, of_plain_file = 0.7;
static const double of_insert_and_find = 1 / 1.3;
/* At load 0.5 the target is the best peer's rate, and at 0.9 this many times it. */
static const double lead_when_full = 1.8;

static double h100_target(const bench_run *run, const bench_line *line) {
  const bench_options *o = &run->options;
  bool machine = run->ranks == 1 && strstr(roost_context_device(run->context), "H100");
  bool sizes = run->keys == GPU_KEYS && (run->batch == 0 || run->batch == run->keys) &&
               run->key_size <= 8 && run->value_size == run->key_size;
  if (!machine || !sizes || o->scratch_limit) return 0;
  int width = run->key_size == 8;
  if (o->load == 0.5) return line->peer_half_full[width];
  if (o->load == 0.9) return lead_when_full * line->peer_nearly_full[width];
  return o->load == DEFAULT_LOAD ? line->targets[width] : 0;
}

/* Takes one demand off the run or the line. Returns the share of that baseline's rate that the
   original should keep, or 0 if there was nothing to take off. */
static double ease(bench_run *run, bench_line *line) {
  bench_options *o = &run->options;
  if (line->call == CALL_SAVE || line->call == CALL_LOAD) {
    line->call = line->call == CALL_SAVE ? CALL_WRITE_FILE : CALL_READ_FILE;
    return of_plain_file;
  }
  if (call_rules[line->call].needs_folder) return 0;
  if ((o->ordered || o->outcome) && call_rules[line->call].has_outcome) {
    o->ordered = o->outcome = false;
    return of_plain_call;
  }
  if (o->shape != SHAPE_RANDOM) {
    o->shape = SHAPE_RANDOM;
    return of_random_keys;
  }
  if (line->call == CALL_FIND_OR_INSERT) {
    line->call = CALL_INSERT;
    return of_plain_call;
  }
  if (line->headline && on_gpu(run) && run->keys > GPU_KEYS && run->batch == 0) {
    run->keys = GPU_KEYS;
    return of_default_size;
  }
  return 0;
}

static void aim_at(const bench_run *run, measurement *row, double share, double baseline_seconds) {
  measurement baseline = *row;
  baseline.seconds = baseline_seconds;
  row->target = share * rate_of(run, &baseline);
}

/* The baseline's table is like the one that numbering uses, and starts as full. */
static bool aim_at_insert_and_find(bench_run run, bench_line line, const batch_arrays *arrays,
                                   measurement *row) {
  run.value_size = row->value_size;
  measurement insert;
  measurement find;
  line.call = CALL_INSERT;
  if (!measure_line(&run, &line, arrays, &insert)) return false;
  line.call = CALL_FIND;
  line.start = HOLDS_ALL;
  if (!measure_line(&run, &line, arrays, &find)) return false;
  aim_at(&run, row, of_insert_and_find, insert.seconds + find.seconds);
  return true;
}

bool add_target(const bench_run *run, const bench_line *line, const batch_arrays *arrays,
                measurement *row) {
  if (hands_host_arrays(run) && row->bytes_in + row->bytes_out > 0) {
    aim_at(run, row, of_transfer, time_transfer(run, arrays, row->bytes_in, row->bytes_out));
    return true;
  }
  bench_run easier_run = *run;
  bench_line easier_line = *line;
  measurement baseline;
  double share = ease(&easier_run, &easier_line);
  if (share > 0) {
    if (!measure_line(&easier_run, &easier_line, arrays, &baseline)) return false;
    row->target = share * rate_of(run, &baseline);
  } else if (call_rules[line->call].numbers) {
    return aim_at_insert_and_find(*run, *line, arrays, row);
  } else if (line->wide && is_wide(run)) {
    if (!measure_row_moves(run, line->call != CALL_FIND, &baseline)) return false;
    row->target = of_row_moves * rate_of(run, &baseline);
  } else {
    row->target = h100_target(run, line);
  }
  return true;
}
