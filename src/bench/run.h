/* One run of the benchmark: what its ranks work on, and how they time and fail together. */
#ifndef ROOST_BENCH_RUN_H
#define ROOST_BENCH_RUN_H

#include <roost.h>

#include "core/portable.h"
#include "options.h"
#include "processor.h"

typedef struct {
  const char *command; /* of the program, for messages */
  bench_options options;
  int rank, ranks;
  roost_context *context;
  bench_processor device;        /* where the table lives */
  bench_processor pinned, plain; /* the CPU, with either kind of memory */
  int sharers;       /* the most ranks that use one GPU, or one node on the host back end */
  double free_bytes; /* of the device for each of them, before the first table */
  int key_size, value_size;
  int64_t keys;      /* a rank */
  int64_t batch;     /* keys a call, or 0 for what each line says */
  const char *sweep; /* empty outside a sweep, as is the point */
  char point[16];
} bench_run;

/* One row of the results. */
typedef struct {
  const char *name;
  int value_size;
  int calls;
  int64_t amount; /* keys, accesses or bytes of one rank, over all the calls */
  bool in_bytes;
  double seconds;
  int64_t bytes_in, bytes_out;        /* of the arrays that the calls took and gave */
  int64_t bytes_sent;                 /* by all ranks */
  double target;                      /* or 0 */
  int64_t table_bytes, scratch_bytes; /* the most on any rank */
} measurement;

static inline bool on_gpu(const bench_run *run) {
  return roost_context_backend(run->context) == ROOST_BACKEND_CUDA;
}

static inline bool hands_host_arrays(const bench_run *run) {
  return on_gpu(run) && run->options.memory != MEMORY_DEVICE;
}

static inline const bench_processor *host_memory(const bench_run *run) {
  return run->options.memory == MEMORY_PINNED ? &run->pinned : &run->plain;
}

static inline bool is_wide(const bench_run *run) {
  return run->key_size > 8 || run->value_size > 8;
}

/* About what a rank's share of the table takes. */
static inline double table_bytes(const bench_run *run) {
  return (double)run->keys * (run->key_size + run->value_size) / run->options.load;
}

static inline int value_size_of(const bench_run *run, const bench_line *line) {
  if (call_rules[line->call].numbers) return sizeof(int64_t);
  return line->set ? 0 : run->value_size;
}

/* In units of 10^9 a second, over all ranks. */
static inline double rate_of(const bench_run *run, const measurement *row) {
  return (double)row->amount * run->ranks / row->seconds / 1e9;
}

/* Creates the context and picks the processors. */
bool open_run(bench_run *run);
/* Its second half, for a run that has a context already. */
void choose_processors(bench_run *run);

/* Writes a line to standard error, on rank 0 only. */
[[gnu::format(printf, 2, 3)]] void tell(const bench_run *run, const char *format, ...);
/* Ends the job if there is a fault: the other ranks cannot learn of it. */
void require(const bench_run *run, fault cause);
/* Reports the failure of a collective call. */
bool succeeded(const bench_run *run, roost_status status);
/* Collective: null on every rank, and reported, if any rank is short of memory. */
void *allocate_everywhere(const bench_run *run, const bench_processor *where, size_t bytes);
int64_t over_ranks(MPI_Op op, int64_t mine);

/* Collective. The clock starts on all ranks together, and stops with the slowest. */
double start_clock();
double stop_clock(double start);
/* The median of the repeats that follow the warm-up, which is seconds[0]. Reorders them. */
double median_of_repeats(const bench_run *run, double *seconds);

#endif
