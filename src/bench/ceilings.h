#ifndef ROOST_BENCH_CEILINGS_H
#define ROOST_BENCH_CEILINGS_H

#include "run.h"

/* Times and reports what the memory itself can do, over a footprint like the table's. */
bool report_ceilings(const bench_run *run);

#endif
