/* Times one line, and checks what it did. */
#ifndef ROOST_BENCH_MEASURE_H
#define ROOST_BENCH_MEASURE_H

#include "arrays.h"

/* What the line needs and the run does not have, or null. */
const char *line_lacks(const bench_run *run, const bench_line *line);
/* False, with the cause reported, if a call failed or an answer was wrong. */
bool measure_line(const bench_run *run, const bench_line *line, const batch_arrays *arrays,
                  measurement *result);

#endif
