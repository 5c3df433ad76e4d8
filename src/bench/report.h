/* The benchmark's output. Only rank 0 writes. */
#ifndef ROOST_BENCH_REPORT_H
#define ROOST_BENCH_REPORT_H

#include "run.h"

/* The conditions of the run on standard error, then the column names on standard output. */
void report_heading(const bench_run *run);
void report_row(const bench_run *run, const measurement *row);

#endif
