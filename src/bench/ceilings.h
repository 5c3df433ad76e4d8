/* What the memory itself can do, over a footprint like the table's. */
#ifndef ROOST_BENCH_CEILINGS_H
#define ROOST_BENCH_CEILINGS_H

#include "arrays.h"

bool report_ceilings(const bench_run *run);
bool measure_copy(const bench_run *run, measurement *result);
/* A plain random scatter or gather of as many entries as the run has keys. */
bool measure_row_moves(const bench_run *run, bool scatter, measurement *result);
/* Seconds for plain copies from the arrays on the host, and back. */
double time_transfer(const bench_run *run, const batch_arrays *arrays, int64_t bytes_in,
                     int64_t bytes_out);

#endif
