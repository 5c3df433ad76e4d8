/* What the benchmark asks of a CPU or a GPU, on that processor's own memory. */
#ifndef ROOST_BENCH_PROCESSOR_H
#define ROOST_BENCH_PROCESSOR_H

#include <stddef.h>

#include "job.h"

enum { LINE_BYTES = 64, GPU_UUID_BYTES = 16 };

/* Null after a success, or else the cause. */
typedef const char *fault;

/* Row i of the batch comes from a random place of the table, or goes to one. */
typedef struct {
  char *table, *batch;
  uint64_t places;
  int64_t n;
  int row_bytes, scatter;
} row_moves;

/* Every call returns with its work done. */
typedef struct {
  void *(*allocate)(size_t bytes); /* null on failure */
  void (*release)(void *memory);
  fault (*available)(size_t *bytes);
  fault (*fill)(void *memory, int byte, size_t bytes);
  fault (*copy)(void *to, const void *from, size_t bytes);
  fault (*run)(const bench_job *job, uint64_t *sum);
  /* n accesses at random places in zeroed memory: reads of a line, or 64-bit compare-and-swaps. */
  fault (*read_lines)(void *memory, size_t bytes, int64_t n);
  fault (*swap_words)(void *memory, size_t bytes, int64_t n);
  fault (*move_rows)(const row_moves *moves);
} bench_processor;

/* The place, out of `places`, of a ceiling's access i. A division would slow the ceiling down. */
ANYWHERE uint64_t random_place(int64_t i, uint64_t places) {
  __extension__ typedef unsigned __int128 product;
  return (uint64_t)((product)random_bits(0, (uint64_t)i) * places >> 64);
}

#ifdef __cplusplus
extern "C" {
#endif

bench_processor cpu_processor();

/* These exist only in a build with CUDA. */
bench_processor gpu_processor();
/* Makes current the GPU that the library takes for this rank of a node. */
fault gpu_select(int local_rank, char uuid[GPU_UUID_BYTES]);
void *gpu_allocate_pinned(size_t bytes);
void gpu_release_pinned(void *memory);

#ifdef __cplusplus
}
#endif

#endif
