/* Times one line, and checks what it did. */
#ifndef ROOST_BENCH_MEASURE_H
#define ROOST_BENCH_MEASURE_H

#include "run.h"

/* A rank needs an id for each key that it stores, and one for each that it must not find. */
enum { IDS_PER_KEY = 2 };

/* Room for a whole batch, or for one rank's share of a table. */
typedef struct {
  uint32_t *keys, *values;
  uint8_t *outcome;
  int64_t room;
} batch_arrays;

/* Call release_arrays even after a failure. */
bool allocate_arrays(const bench_run *run, batch_arrays *arrays);
void release_arrays(const bench_run *run, batch_arrays *arrays);

/* False if the line needs values and the run has none. */
bool line_applies(const bench_run *run, const bench_line *line);
/* False, with the cause reported, if a call failed or an answer was wrong. */
bool measure_line(const bench_run *run, const bench_line *line, const batch_arrays *arrays,
                  measurement *result);

#endif
