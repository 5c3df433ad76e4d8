/* One run of the benchmark: what its ranks work on, and how they time and fail together. */
#ifndef ROOST_BENCH_RUN_H
#define ROOST_BENCH_RUN_H

#include <roost.h>

#include "options.h"
#include "processor.h"

typedef struct {
  bench_options options;
  int rank, ranks;
  roost_context *context;
  processor device; /* where the table lives */
  processor arrays; /* where the batches live */
  int sharers;      /* the most ranks that use one GPU, or one node on the host back end */
  int key_size, value_size;
  int64_t keys; /* a rank */
} bench_run;

/* One row of the results. */
typedef struct {
  const char *name;
  int value_size;
  int calls;
  int64_t amount; /* keys, accesses or bytes of one rank, over all the calls */
  bool in_bytes;
  double seconds;
  double target;                      /* or 0 */
  int64_t table_bytes, scratch_bytes; /* the most on any rank */
} measurement;

static inline bool on_gpu(const bench_run *run) {
  return roost_context_backend(run->context) == ROOST_BACKEND_CUDA;
}

/* Creates the context and picks the processors. */
bool open_run(bench_run *run);

/* Writes a line to standard error, on rank 0 only. */
__attribute__((format(printf, 2, 3))) void tell(const bench_run *run, const char *format, ...);
/* Ends the job if there is a fault: the other ranks cannot learn of it. */
void require(const bench_run *run, fault cause);
/* Reports the failure of a collective call. */
bool succeeded(const bench_run *run, roost_status status);
/* Collective: null on every rank, and reported, if any rank is short of memory. */
void *allocate_everywhere(const bench_run *run, const processor *where, size_t bytes);
int64_t over_ranks(MPI_Op op, int64_t mine);

/* Collective. The clock starts on all ranks together, and stops with the slowest. */
double start_clock(void);
double stop_clock(double start);
/* The median of the repeats that follow the warm-up, which is seconds[0]. Reorders them. */
double median_of_repeats(const bench_run *run, double *seconds);

#endif
