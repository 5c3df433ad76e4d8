/* The arrays of a run's batches. They are made and checked where the table lives. With --memory
   pinned or plain, the timed call gets a copy of them in host memory. */
#ifndef ROOST_BENCH_ARRAYS_H
#define ROOST_BENCH_ARRAYS_H

#include "run.h"

/* An array that none of the chosen lines needs is null. */
typedef struct {
  uint32_t *keys, *values;
  uint8_t *outcome;
  void *extra;        /* references, counts or offsets */
  int64_t room;       /* entries: a whole batch, or one rank's share of a table */
  char *block, *copy; /* all of the above, and its copy on the host or null */
  size_t bytes;
} batch_arrays;

size_t array_bytes(const bench_run *run);
/* Call release_arrays even after a failure. */
bool allocate_arrays(const bench_run *run, batch_arrays *arrays);
void release_arrays(const bench_run *run, batch_arrays *arrays);

/* Collective. They start and stop the clock around a call that takes `handed` arrays. */
double start_call(const bench_run *run, const batch_arrays *arrays);
double stop_call(const bench_run *run, const batch_arrays *arrays, double start);
void *handed(const batch_arrays *arrays, void *array);

#endif
