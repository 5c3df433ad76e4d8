/* Makes MPI and NCCL fail or stall on one rank, by standing in for some of their calls. */
#ifndef ROOST_TESTS_MISHAPS_H
#define ROOST_TESTS_MISHAPS_H

#include <roost.h>

enum { AT_COLLECTIVE = 1, AT_SEND = 2, AT_NCCL_PROGRESS = 4, AT_NCCL_START = 8, AT_GPU_IDS = 16 };

typedef struct {
  unsigned at; /* the calls that it may strike */
  int after;   /* so many of them go well first */
  bool stalls; /* until all other ranks have reached end_mishap; else the call fails */
} mishap;

/* Both are collective. The second returns whether the mishap struck. */
void plan_mishap(mishap planned, bool on_this_rank);
bool end_mishap();

/* While on, the ranks of a node learn made-up UUIDs for each other's GPUs, all different. */
void pretend_gpus_differ(bool on);
/* How many this rank has started. */
int nccl_communicators();
/* The reductions and all-to-alls of the library, on this rank. */
int64_t collectives_started();

#endif
