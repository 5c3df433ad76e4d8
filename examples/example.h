/* What the examples share: starting, stopping, and giving up on an error. For C and C++. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <inttypes.h>
#include <roost.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_UNAVAILABLE = 77 };

typedef struct {
  int rank, ranks;
  roost_context *context;
} job;

[[noreturn]] static inline void die(const char *subject, const char *problem) {
  fprintf(stderr, "%s: %s\n", subject, problem);
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  exit(EXIT_FAILURE);
}

static inline void check(roost_status status) {
  if (status != ROOST_OK) die(roost_status_string(status), roost_last_error());
}

/* With no options, Roost uses the GPUs if there are any. ROOST_BACKEND=host overrides that. */
static inline job start_job() {
  job started = {0, 0, nullptr};
  MPI_Comm_rank(MPI_COMM_WORLD, &started.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &started.ranks);
  const roost_status status = roost_context_create(MPI_COMM_WORLD, nullptr, &started.context);
  if (status == ROOST_ERR_UNAVAILABLE) {
    if (started.rank == 0) fprintf(stderr, "%s\n", roost_last_error());
    MPI_Finalize();
    exit(EXIT_UNAVAILABLE);
  }
  check(status);
  return started;
}

static inline void end_job(job *ended) {
  check(roost_context_destroy(&ended->context));
  MPI_Finalize();
}

static inline roost_table *create_table(const job *owner, int key_size, int value_size,
                                        roost_type value_type) {
  roost_table_options options = ROOST_TABLE_OPTIONS_INIT;
  options.key_size = key_size;
  options.value_size = value_size;
  options.value_type = value_type;
  roost_table *table = nullptr;
  check(roost_table_create(owner->context, &options, &table));
  return table;
}

static inline FILE *open_input(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) die(path, "cannot be opened");
  return file;
}

static inline void *allocate(int64_t count, size_t size) {
  void *array = calloc((size_t)count + 1, size);
  if (!array) die("calloc", "out of memory");
  return array;
}

static inline int64_t sum_over_ranks(int64_t mine) {
  MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  return mine;
}

/* Rank 0 prints the sum of every rank's count. */
static inline void report(const job *owner, const char *name, int64_t mine) {
  const int64_t sum = sum_over_ranks(mine);
  if (owner->rank == 0) printf("%s: %" PRId64 "\n", name, sum);
}

#endif
