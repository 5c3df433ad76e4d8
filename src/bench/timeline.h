/* When each stage of the route began and ended in one call, on rank 0. */
#ifndef ROOST_BENCH_TIMELINE_H
#define ROOST_BENCH_TIMELINE_H

#include "run.h"

void start_timeline(const bench_run *run);
/* Writes to standard error. */
void tell_timeline(const bench_run *run, const char *line_name);

#endif
