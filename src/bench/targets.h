/* The rate that a line should reach. A target is either a figure for one H100, or a share of a
   baseline that is timed here and now. */
#ifndef ROOST_BENCH_TARGETS_H
#define ROOST_BENCH_TARGETS_H

#include "arrays.h"

/* Sets the row's target, or leaves it 0 if these conditions have none. False, with the cause
   reported, if a baseline failed. */
bool add_target(const bench_run *run, const bench_line *line, const batch_arrays *arrays,
                measurement *row);

#endif
