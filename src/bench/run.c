#include "run.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void tell(const bench_run *run, const char *format, ...) {
  if (run->rank != 0) return;
  char text[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  fprintf(stderr, "roost %s: %s\n", run->command, text);
}

void require(const bench_run *run, fault cause) {
  if (!cause) return;
  fprintf(stderr, "roost %s: on rank %d: %s\n", run->command, run->rank, cause);
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

bool succeeded(const bench_run *run, roost_status status) {
  if (status == ROOST_ERR_FATAL) require(run, roost_last_error());
  if (status != ROOST_OK) tell(run, "%s", roost_last_error());
  return status == ROOST_OK;
}

int64_t over_ranks(MPI_Op op, int64_t mine) {
  MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_INT64_T, op, MPI_COMM_WORLD);
  return mine;
}

void *allocate_everywhere(const bench_run *run, const bench_processor *where, size_t bytes) {
  void *memory = where->allocate(bytes);
  if (over_ranks(MPI_MIN, memory != nullptr)) return memory;
  where->release(memory);
  tell(run, "no memory for an array of %.0f MiB; try fewer --keys", (double)bytes / (1 << 20));
  return nullptr;
}

double start_clock() {
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Wtime();
}

double stop_clock(double start) {
  double seconds = MPI_Wtime() - start;
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

static int by_duration(const void *left, const void *right) {
  double difference = *(const double *)left - *(const double *)right;
  return (difference > 0) - (difference < 0);
}

double median_of_repeats(const bench_run *run, double *seconds) {
  size_t n = (size_t)run->options.repeats;
  double *repeats = seconds + 1;
  qsort(repeats, n, sizeof *repeats, by_duration);
  return (repeats[(n - 1) / 2] + repeats[n / 2]) / 2;
}

#if ROOST_WITH_CUDA
/* Returns how many of the node's ranks use this rank's GPU. */
static int use_gpu(bench_run *run, MPI_Comm node, int node_ranks) {
  int local_rank = 0;
  MPI_Comm_rank(node, &local_rank);
  char mine[GPU_UUID_BYTES];
  require(run, gpu_select(local_rank, mine));
  int sharers = 0;
  for (int other = 0; other < node_ranks; other++) {
    char theirs[GPU_UUID_BYTES];
    memcpy(theirs, mine, sizeof theirs);
    MPI_Bcast(theirs, sizeof theirs, MPI_CHAR, other, node);
    sharers += memcmp(theirs, mine, sizeof mine) == 0;
  }
  run->device = gpu_processor();
  run->pinned.allocate = gpu_allocate_pinned;
  run->pinned.release = gpu_release_pinned;
  return sharers;
}
#endif

bool open_run(bench_run *run) {
  roost_context_options options = ROOST_CONTEXT_OPTIONS_INIT;
  options.scratch_limit = run->options.scratch_limit;
  if (!succeeded(run, roost_context_create(MPI_COMM_WORLD, &options, &run->context))) return false;
  choose_processors(run);
  return true;
}

void choose_processors(bench_run *run) {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int sharers = 0;
  MPI_Comm_size(node, &sharers);
  run->device = run->pinned = run->plain = cpu_processor();
#if ROOST_WITH_CUDA
  if (on_gpu(run)) sharers = use_gpu(run, node, sharers);
#endif
  MPI_Comm_free(&node);
  run->sharers = (int)over_ranks(MPI_MAX, sharers);
  size_t available = 0;
  require(run, run->device.available(&available));
  run->free_bytes = (double)over_ranks(MPI_MIN, (int64_t)available) / run->sharers;
  if (!on_gpu(run)) run->options.memory = MEMORY_PLAIN;
}
