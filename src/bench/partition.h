/* Times a rank's own share of the route, for more owners than the run has ranks. */
#ifndef ROOST_BENCH_PARTITION_H
#define ROOST_BENCH_PARTITION_H

#include "run.h"

bool report_partitions(const bench_run *run);

#endif
