/* The benchmark's command line. */
#ifndef ROOST_BENCH_OPTIONS_H
#define ROOST_BENCH_OPTIONS_H

#include "cli/exit_status.h"
#include "lines.h"

typedef enum { MEMORY_DEVICE, MEMORY_PINNED, MEMORY_PLAIN } array_memory;

typedef enum {
  SWEEP_BATCH,
  SWEEP_TABLE,
  SWEEP_LOAD,
  SWEEP_HIT_RATIO,
  SWEEP_SHAPE,
  SWEEP_WIDTH,
  SWEEP_OPTIONS,
  SWEEP_COUNT
} sweep_kind;

typedef struct {
  int key_size, value_size;
} entry_width;

enum { NOT_GIVEN = -1, MOST_REPEATS = 1000 };
enum { GPU_KEYS = 100000000, HOST_KEYS = 10000000 }; /* the defaults */
constexpr double DEFAULT_LOAD = 0.8;

typedef struct {
  int64_t keys, key_size, value_size; /* or NOT_GIVEN */
  int64_t repeats, seed, scratch_limit;
  double load, hit_ratio;
  const char *folder; /* or null */
  key_shape shape;
  array_memory memory;
  bool ordered, outcome, all, partition, timeline, csv, help, list;
  bool chosen[MOST_LINES], swept[SWEEP_COUNT];
  char complaint[256];
} bench_options;

extern const char *const shape_names[];
extern const char *const memory_names[];
extern const char *const sweep_names[];

/* On wrong usage, returns false and fills in the complaint. */
bool parse_bench_options(int argc, char **argv, bench_options *options);
void print_bench_help();
void print_bench_lines();

#endif
