#include "bench.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ceilings.h"
#include "measure.h"
#include "report.h"

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

/* Without --key-size the run takes 4-byte keys, then 8-byte ones. */
static int first_key_size(const bench_options *options) {
  return options->key_size == NOT_GIVEN ? 4 : (int)options->key_size;
}

static int last_key_size(const bench_options *options) {
  return options->key_size == NOT_GIVEN ? 8 : (int)options->key_size;
}

static int value_size_for(const bench_options *options, int key_size) {
  return options->value_size == NOT_GIVEN ? key_size : (int)options->value_size;
}

/* Keys a rank for which there are enough distinct keys. */
static int64_t most_keys(const bench_run *run) {
  if (first_key_size(&run->options) > 4) return INT64_MAX;
  return ((int64_t)1 << 32) / IDS_PER_KEY / run->ranks;
}

static int64_t default_keys(const bench_run *run) {
  size_t available = 0;
  require(run, run->device.available(&available));
  int key_size = last_key_size(&run->options);
  int entry_bytes = key_size + value_size_for(&run->options, key_size);
  /* The arrays and a table that has overshot in growing get half; scratch memory needs the rest. */
  double bytes_per_key = entry_bytes * (1 + 2 / run->options.load) + 2;
  int64_t fitting = (int64_t)((double)available / run->sharers / 2 / bytes_per_key) + 1;
  int64_t wanted = smaller(on_gpu(run) ? GPU_KEYS : HOST_KEYS, most_keys(run));
  return over_ranks(MPI_MIN, smaller(wanted, fitting));
}

/* Goes on after a line that fails, to show whether the others do. */
static bool report_lines(const bench_run *run, const batch_arrays *arrays) {
  bool all_right = true;
  for (int i = 0; i < bench_line_count; i++) {
    const bench_line *line = &bench_lines[i];
    measurement result;
    if (!run->options.chosen[i]) continue;
    if (!line_applies(run, line)) {
      tell(run, "%s is left out: it needs values", line->name);
    } else if (measure_line(run, line, arrays, &result)) {
      report_row(run, &result);
    } else {
      tell(run, "%s failed", line->name);
      all_right = false;
    }
  }
  return all_right;
}

static bool report_width(const bench_run *run) {
  if (!report_ceilings(run)) return false;
  batch_arrays arrays;
  bool all_right = allocate_arrays(run, &arrays) && report_lines(run, &arrays);
  release_arrays(run, &arrays);
  return all_right;
}

static bool report_all(bench_run *run) {
  const bench_options *options = &run->options;
  run->keys = options->keys == NOT_GIVEN ? default_keys(run) : options->keys;
  report_heading(run);
  bool all_right = true;
  for (int size = first_key_size(options); size <= last_key_size(options); size *= 2) {
    run->key_size = size;
    run->value_size = value_size_for(options, size);
    all_right &= report_width(run);
  }
  if (all_right) tell(run, "every answer was checked and right");
  return all_right;
}

int bench_main(int argc, char **argv) {
  bench_run run = {0};
  MPI_Comm_rank(MPI_COMM_WORLD, &run.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &run.ranks);
  if (!parse_bench_options(argc, argv, &run.options)) {
    tell(&run, "%s; see roost bench --help", run.options.complaint);
    return EXIT_USAGE;
  }
  if (run.options.help || run.options.list) {
    if (run.rank == 0) (run.options.help ? print_bench_help : print_bench_lines)();
    return EXIT_SUCCESS;
  }
  if (run.options.keys > most_keys(&run)) {
    tell(&run, "4-byte keys run out above --keys %" PRId64 "; add --key-size 8", most_keys(&run));
    return EXIT_USAGE;
  }
  if (!open_run(&run)) return EXIT_FAILURE;
  bool all_right = report_all(&run);
  all_right &= succeeded(&run, roost_context_destroy(&run.context));
  return all_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
