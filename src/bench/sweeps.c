#include "sweeps.h"

#include <stdio.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* The size sweeps end at these multiples of --keys. */
enum { LONGEST_BATCH = 10, LARGEST_TABLE = 20 };

/* Step i of first, 2 first, 5 first, 10 first and so on. */
static int64_t size_step(int64_t first, int i) {
  static const int within_decade[] = {1, 2, 5};
  for (; i >= COUNT(within_decade); i -= COUNT(within_decade)) first *= 10;
  return first * within_decade[i];
}

static bool batch_point(bench_run *run, int i) {
  run->batch = size_step(1000, i);
  snprintf(run->point, sizeof run->point, "%g", (double)run->batch);
  return run->batch <= LONGEST_BATCH * run->keys;
}

static bool table_point(bench_run *run, int i) {
  int64_t largest = LARGEST_TABLE * run->keys;
  run->keys = size_step(10000, i);
  snprintf(run->point, sizeof run->point, "%g", (double)run->keys);
  return run->keys <= largest;
}

static bool load_point(bench_run *run, int i) {
  static const double loads[] = {0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95};
  if (i == COUNT(loads)) return false;
  run->options.load = loads[i];
  snprintf(run->point, sizeof run->point, "%g", loads[i]);
  return true;
}

static bool hit_ratio_point(bench_run *run, int i) {
  const int steps = 4;
  run->options.hit_ratio = (double)i / steps;
  for (int line = 0; line < bench_line_count; line++) {
    run->options.chosen[line] = follows_hit_ratio(&bench_lines[line]);
  }
  snprintf(run->point, sizeof run->point, "%g", run->options.hit_ratio);
  return i <= steps;
}

static bool shape_point(bench_run *run, int i) {
  if (!shape_names[i]) return false;
  run->options.shape = (key_shape)i;
  snprintf(run->point, sizeof run->point, "%s", shape_names[i]);
  return true;
}

void set_width(bench_run *run, entry_width width) {
  const int widest_uncut = 24;
  int bytes = width.key_size + width.value_size;
  run->key_size = width.key_size;
  run->value_size = width.value_size;
  if (bytes > widest_uncut) run->keys = most(1, run->keys * widest_uncut / bytes);
}

static bool width_point(bench_run *run, int i) {
  static const entry_width widths[] = {{4, 4},  {4, 8},   {8, 4},  {8, 8},   {12, 4},  {16, 8},
                                       {8, 32}, {32, 32}, {64, 8}, {8, 256}, {8, 4096}};
  if (i == COUNT(widths)) return false;
  set_width(run, widths[i]);
  snprintf(run->point, sizeof run->point, "%d+%d", run->key_size, run->value_size);
  return true;
}

static bool options_point(bench_run *run, int i) {
  enum { GROWN, OUTCOME, ORDERED, PINNED, PLAIN };
  static const char *const names[] = {"grown", "outcome", "ordered", "pinned", "plain"};
  if (i < GROWN || i >= (on_gpu(run) ? COUNT(names) : PINNED)) return false;
  bench_options *o = &run->options;
  for (int line = 0; i == GROWN && line < bench_line_count; line++) {
    o->chosen[line] = bench_lines[line].grown;
  }
  o->outcome |= i == OUTCOME;
  o->ordered |= i == ORDERED;
  if (i >= PINNED) {
    o->memory = i == PINNED ? MEMORY_PINNED : MEMORY_PLAIN;
    run->keys = most(1, run->keys / 10); /* the bus is that much slower than the table */
  }
  snprintf(run->point, sizeof run->point, "%s", names[i]);
  return true;
}

bool move_to_point(sweep_kind sweep, int i, bench_run *run) {
  static bool (*const points[])(bench_run *, int) = {
      [SWEEP_BATCH] = batch_point,         [SWEEP_TABLE] = table_point, [SWEEP_LOAD] = load_point,
      [SWEEP_HIT_RATIO] = hit_ratio_point, [SWEEP_SHAPE] = shape_point, [SWEEP_WIDTH] = width_point,
      [SWEEP_OPTIONS] = options_point};
  run->sweep = sweep_names[sweep];
  for (int line = 0; line < bench_line_count; line++) {
    run->options.chosen[line] = bench_lines[line].headline;
  }
  return points[sweep](run, i);
}
