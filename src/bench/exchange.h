/* The trial exchange of `roost info`. */
#ifndef ROOST_BENCH_EXCHANGE_H
#define ROOST_BENCH_EXCHANGE_H

#include <roost.h>

typedef struct {
  double bytes;    /* that left a rank, on average, in one call */
  double seconds;  /* of that call, on the slowest rank */
  int gpu_sharers; /* the most ranks on one GPU; 0 on the host back end */
} exchange_figures;

/* Times a roost_find of long values that all ranks hold, and checks every byte of them. Collective
   over MPI_COMM_WORLD. False, with the cause printed, after a failure or a wrong byte. */
bool try_exchange(roost_context *context, exchange_figures *figures);

#endif
