#include "bench.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ceilings.h"
#include "measure.h"
#include "partition.h"
#include "report.h"
#include "sweeps.h"
#include "targets.h"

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
static int64_t most_keys(const bench_run *run, int key_size) {
  return key_size > 4 ? INT64_MAX : ((int64_t)1 << 32) / IDS_PER_KEY / run->ranks;
}

static int64_t default_keys(const bench_run *run) {
  int key_size = last_key_size(&run->options);
  int entry_bytes = key_size + value_size_for(&run->options, key_size);
  /* The arrays and a table that has overshot in growing get half; scratch memory needs the rest. */
  double bytes_per_key = entry_bytes * (1 + 2 / run->options.load) + 2;
  int64_t fitting = (int64_t)(run->free_bytes / 2 / bytes_per_key) + 1;
  int64_t wanted = on_gpu(run) ? GPU_KEYS : HOST_KEYS;
  return least(least(wanted, fitting), most_keys(run, first_key_size(&run->options)));
}

/* Goes on after a line that fails, to show whether the others do. */
static bool report_each_line(const bench_run *run, const batch_arrays *arrays) {
  bool all_right = true;
  for (int i = 0; i < bench_line_count; i++) {
    const bench_line *line = &bench_lines[i];
    measurement result;
    if (!run->options.chosen[i]) continue;
    if (line_lacks(run, line)) {
      tell(run, "%s is left out: it needs %s", line->name, line_lacks(run, line));
    } else if (measure_line(run, line, arrays, &result) && add_target(run, line, arrays, &result)) {
      report_row(run, &result);
    } else {
      tell(run, "%s failed", line->name);
      all_right = false;
    }
  }
  return all_right;
}

static bool report_lines(const bench_run *run) {
  batch_arrays arrays;
  bool all_right = allocate_arrays(run, &arrays) && report_each_line(run, &arrays);
  release_arrays(run, &arrays);
  return all_right;
}

static bool report_width(const bench_run *run) {
  if (!memchr(run->options.chosen, true, sizeof run->options.chosen)) return true;
  return report_ceilings(run) && report_lines(run);
}

static bool report_wide_entries(const bench_run *run) {
  static const entry_width widths[] = {{16, 8}, {32, 32}, {8, 256}};
  bool all_right = true;
  for (size_t i = 0; i < sizeof widths / sizeof *widths; i++) {
    bench_run wide = *run;
    set_width(&wide, widths[i]);
    for (int line = 0; line < bench_line_count; line++) {
      wide.options.chosen[line] = bench_lines[line].wide;
    }
    all_right &= report_width(&wide);
  }
  return all_right;
}

/* Says so if it does not. */
static bool point_fits(const bench_run *run) {
  /* On a GPU scratch memory makes do with what is left. A host has other work too. */
  double usable = run->free_bytes * (on_gpu(run) ? 0.9 : 0.5);
  double needed = table_bytes(run) + (double)array_bytes(run);
  if (run->keys > most_keys(run, run->key_size)) {
    tell(run, "%s %s is left out: 4-byte keys run out", run->sweep, run->point);
    return false;
  }
  if (needed <= usable) return true;
  tell(run, "%s %s is left out at %d+%d bytes: it needs %.1f GB, and a rank can use %.1f",
       run->sweep, run->point, run->key_size, run->value_size, needed / 1e9, usable / 1e9);
  return false;
}

static bool report_sweep(const bench_run *run, sweep_kind sweep) {
  bool all_right = true;
  for (int i = 0;; i++) {
    bench_run point = *run;
    if (!move_to_point(sweep, i, &point)) return all_right;
    if (point_fits(&point)) all_right &= report_lines(&point);
  }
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
    if (options->partition) all_right &= report_partitions(run);
    for (sweep_kind sweep = SWEEP_BATCH; sweep < SWEEP_COUNT; sweep++) {
      if (options->swept[sweep] && sweep != SWEEP_WIDTH) all_right &= report_sweep(run, sweep);
    }
  }
  if (options->all && options->value_size == NOT_GIVEN) all_right &= report_wide_entries(run);
  if (options->swept[SWEEP_WIDTH]) all_right &= report_sweep(run, SWEEP_WIDTH);
  if (all_right) tell(run, "every answer was checked and right");
  return all_right;
}

int bench_main(int argc, char **argv) {
  bench_run run = {.command = "bench", .sweep = ""};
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
  int64_t limit = most_keys(&run, first_key_size(&run.options));
  if (run.options.keys > limit) {
    tell(&run, "4-byte keys run out above --keys %" PRId64 "; add --key-size 8", limit);
    return EXIT_USAGE;
  }
  /* These two read the library's private structs. */
  if ((run.options.partition || run.options.timeline) &&
      strcmp(roost_version(), ROOST_VERSION) != 0) {
    tell(&run, "the library is %s; the partition and the timeline need %s", roost_version(),
         ROOST_VERSION);
    return EXIT_FAILURE;
  }
  if (!open_run(&run)) return EXIT_FAILURE;
  bool all_right = report_all(&run);
  all_right &= succeeded(&run, roost_context_destroy(&run.context));
  return all_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
