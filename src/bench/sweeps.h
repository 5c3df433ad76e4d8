/* A sweep varies one condition of a run, point by point. */
#ifndef ROOST_BENCH_SWEEPS_H
#define ROOST_BENCH_SWEEPS_H

#include "run.h"

/* Turns a copy of the run into the sweep's point i, with the lines to time there. False once the
   sweep has no more points. */
bool move_to_point(sweep_kind sweep, int i, bench_run *run);

/* Sets the sizes of an entry, and cuts the keys of a wide one to about the bytes of narrow ones. */
void set_width(bench_run *run, entry_width width);

#endif
