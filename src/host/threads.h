/* Spreads work over a rank's cores. Only threads.c knows of OpenMP, and it builds without. */
#ifndef ROOST_HOST_THREADS_H
#define ROOST_HOST_THREADS_H

#include <mpi.h>
#include <stdint.h>

/* Collective. The threads that this rank may run: what OMP_NUM_THREADS says, or else its share of
   the cores that it may run on. Returns MPI's result. */
int count_threads(MPI_Comm comm, int *threads);

/* One thread's part of some work: the items from first up to end. */
typedef struct {
  int index;
  int64_t first, end;
} share;

typedef void share_work(void *work, share mine);

/* Cuts n items into equal shares, and returns when all are done. */
void spread(int threads, int64_t n, share_work *perform, void *work);

/* Adds to a count that threads share, and returns it as it was. The atomics of core/ are plain
   reads and writes on the host. */
// NOLINTNEXTLINE(readability-non-const-parameter): the built-in writes through it.
static inline int64_t count_among_threads(int64_t *count, int64_t amount) {
  return __atomic_fetch_add(count, amount, __ATOMIC_RELAXED);
}

#endif
