#include "targets.h"

#include <string.h>

#include "ceilings.h"
#include "measure.h"

/* Shares of a baseline's rate. */
static const double of_transfer = 0.8, of_plain_call = 0.5, of_random_keys = 0.9;
static const double of_row_moves = 0.5, of_default_size = 0.5;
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
  if (o->ordered || o->outcome) {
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

bool add_target(const bench_run *run, const bench_line *line, const batch_arrays *arrays,
                measurement *row) {
  if (hands_host_arrays(run)) {
    if (row->bytes_in + row->bytes_out == 0) return true;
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
  } else if (line->wide && is_wide(run)) {
    if (!measure_row_moves(run, line->call != CALL_FIND, &baseline)) return false;
    row->target = of_row_moves * rate_of(run, &baseline);
  } else {
    row->target = h100_target(run, line);
  }
  return true;
}
