/* One CPU thread as a processor. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "processor.h"

/* About as many cache misses as a core keeps in flight. */
enum { PREFETCH_DISTANCE = 32 };

static void *cpu_allocate(size_t bytes) {
  return aligned_alloc(LINE_BYTES, (bytes / LINE_BYTES + 1) * LINE_BYTES);
}

static fault cpu_available(size_t *bytes) {
  *bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
  return nullptr;
}

static fault cpu_fill(void *memory, int byte, size_t bytes) {
  memset(memory, byte, bytes);
  return nullptr;
}

static fault cpu_copy(void *to, const void *from, size_t bytes) {
  memcpy(to, from, bytes);
  return nullptr;
}

static fault cpu_run(const bench_job *job, uint64_t *sum) {
  const bench_job unaliased = *job;
  uint64_t total = 0;
  for (int64_t i = 0; i < unaliased.n; i++) total += job_step(&unaliased, i);
  *sum = total;
  return nullptr;
}

/* Gives the address of access i, and prefetches a later one. */
static char *place_with_prefetch(char *memory, size_t bytes, size_t unit, int64_t i) {
  __builtin_prefetch(memory + random_place(i + PREFETCH_DISTANCE, bytes / unit) * unit);
  return memory + random_place(i, bytes / unit) * unit;
}

static fault cpu_read_lines(void *memory, size_t bytes, int64_t n) {
  /* One load brings in the whole line. */
  for (int64_t i = 0; i < n; i++) {
    (void)*(volatile char *)place_with_prefetch(memory, bytes, LINE_BYTES, i);
  }
  return nullptr;
}

static fault cpu_swap_words(void *memory, size_t bytes, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    _Atomic uint64_t *word = (void *)place_with_prefetch(memory, bytes, sizeof *word, i);
    uint64_t empty = 0;
    atomic_compare_exchange_strong(word, &empty, (uint64_t)i + 1);
  }
  return nullptr;
}

static fault cpu_move_rows(const row_moves *moves) {
  size_t size = (size_t)moves->row_bytes;
  for (int64_t i = 0; i < moves->n; i++) {
    char *place = place_with_prefetch(moves->table, moves->places * size, size, i);
    char *row = moves->batch + (size_t)i * size;
    memcpy(moves->scatter ? place : row, moves->scatter ? row : place, size);
  }
  return nullptr;
}

bench_processor cpu_processor() {
  return (bench_processor){.allocate = cpu_allocate,
                           .release = free,
                           .available = cpu_available,
                           .fill = cpu_fill,
                           .copy = cpu_copy,
                           .run = cpu_run,
                           .read_lines = cpu_read_lines,
                           .swap_words = cpu_swap_words,
                           .move_rows = cpu_move_rows};
}
