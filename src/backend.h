/* The seam between the logic in src/ and the processor that runs it: the host, or a GPU.
 *
 * Work is queued in order. An operation that returns nothing cannot fail for lack of memory; if the
 * processor fails, the next wait or collect says so. */
#ifndef ROOST_BACKEND_H
#define ROOST_BACKEND_H

#include "core/rows.h"
#include "core/steps.h"
#include "scratch.h"

/* A write in progress. It takes passes until none of its inputs waits. */
typedef struct {
  operation op;
  batch inputs;
  int64_t entries; /* in the shard before this pass */
  int64_t room;    /* new keys that this pass may add */
  int passes;      /* made so far */
} update_job;

typedef struct {
  roost_backend id;
  bool keeps_order; /* it applies the inputs of one key one after another */
  int slice_bytes;  /* of an item that one iteration of a step should take, or 0 for all */

  /* A back end is entered when it is made, and left when it is destroyed. */
  void (*destroy)(backend *self);
  /* Bracket each public call. enter refuses a stream that cannot be used. */
  roost_status (*enter)(backend *self);
  void (*leave)(backend *self);

  /* The default allocator. */
  void *(*allocate)(backend *self, size_t bytes);
  void (*release)(backend *self, void *memory);
  /* Optional: the same, for the one block at a time that a CUDA-aware MPI maps into other ranks. */
  void *(*allocate_for_mpi)(backend *self, size_t bytes);
  /* Whether the processor can work on a caller's array, with rows of this size, where it is. */
  bool (*reaches)(backend *self, const void *array, int row_size);
  /* These two take any kind of memory. */
  void (*copy)(backend *self, void *to, const void *from, size_t bytes);
  void (*fill)(backend *self, void *to, int byte, size_t bytes);
  roost_status (*wait)(backend *self);
  /* Waits, then takes the counts and zeroes them. */
  roost_status (*collect)(backend *self, tally *counts);

  void (*run)(backend *self, step_id step, const void *arguments, int64_t n);
  void (*copy_rows)(backend *self, const row_copy *rows);
  size_t (*workspace_size)(backend *self, int64_t n);
  void (*sort)(backend *self, label_sort *sort);
  /* Optional, for a processor that sorts faster than it reads at random. */
  void (*sort_pairs)(backend *self, pair_sort *sort);
  /* Comes with sort_pairs, and is faster, but declines keys that repeat too often. It gives each
     key once, and fills in the groups' count and starts, and in `numbers` each pair's group. */
  bool (*group_pairs)(backend *self, const pair_sort *pairs, grouping *groups);
  /* Replaces each number with the sum of those before it. */
  void (*prefix_sum)(backend *self, uint32_t *numbers, int64_t n, void *workspace);
  void (*long_prefix_sum)(backend *self, int64_t *numbers, int64_t n, void *workspace);
  size_t (*partition_workspace_size)(backend *self, int64_t n, int owners);
  void (*partition)(backend *self, const partition *piece);

  void (*lookup)(backend *self, const layout *table, const operation *op, batch queries);
  /* Optional, for a processor on which hot keys are slow. Writes a batch with the same effect and
     fewer repeats, and counts its inputs. */
  void (*combine)(backend *self, const layout *table, const operation *op, batch inputs, char *keys,
                  char *values);
  /* Optional. True if it can prove cheaply that no two keys, of 4 or 8 bytes, are equal. */
  bool (*all_distinct)(backend *self, const char *keys, int key_size, int64_t n, uint64_t seed);
  /* May shorten the job, and claim SCRATCH_SHARD for it. */
  roost_status (*plan_update)(backend *self, const layout *table, update_job *job);
  /* One pass. It applies each input whole or leaves it waiting, and gives the latter the outcome
     ROOST_SKIPPED no later than the first pass that runs out of room. */
  roost_status (*update)(backend *self, const layout *table, const update_job *job, tally *counts);
  /* Fills one segment of `to` with its share of the entries in the pages of `from`. The homeless
     are counted, and listed in the overflow area as far as they fit, but not linked. */
  void (*rebuild)(backend *self, const layout *from, const layout *to, int segment_index);
  void (*export_slots)(backend *self, const export_arguments *range);
} backend_ops;

/* How finely the route may cut a batch, to overlap its rounds. */
typedef struct {
  int64_t shortest_round; /* keys that repay a round's collectives and launches */
  /* In keys a bucket: from where on a batch walks the whole table, and what then repays a walk. */
  double streams_from, least_density;
} round_pace;

typedef struct {
  void (*call)(void *subject); /* or null */
  void *subject;
} allocation_hook;

struct backend {
  const backend_ops *ops;
  char device[128];
  void *stream;
  tally *counts; /* in the processor's memory; zero between passes */
  scratch scratch;
  round_pace pace;
  allocation_hook before_allocating; /* and before releasing */
  /* The caller's allocator, if any. */
  void *(*allocate)(size_t bytes, void *stream, void *user);
  void (*release)(void *memory, size_t bytes, void *stream, void *user);
  void *user;
};

/* Above this size, an allocation that fails is worth another try with a smaller plan. */
enum { LARGE_ALLOCATION = 64 << 20 };

static inline void call_hook(allocation_hook hook) {
  if (hook.call) hook.call(hook.subject);
}

static inline void *backend_allocate(backend *self, size_t bytes) {
  call_hook(self->before_allocating);
  if (self->allocate) return self->allocate(bytes, self->stream, self->user);
  return self->ops->allocate(self, bytes);
}

static inline void backend_release(backend *self, void *memory, size_t bytes) {
  if (!memory) return;
  call_hook(self->before_allocating);
  if (self->release) {
    /* The caller's allocator need not know about streams, so nothing may be using the memory. */
    self->ops->wait(self);
    self->release(memory, bytes, self->stream, self->user);
  } else {
    self->ops->release(self, memory);
  }
}

/* Waits for the work so far, and returns the status that it is given unless the processor failed.
 */
static inline roost_status backend_finish(backend *self, roost_status status) {
  roost_status waited = self->ops->wait(self);
  return waited == ROOST_OK ? status : waited;
}

static inline void backend_run(backend *self, step_id step, const void *arguments, int64_t n) {
  if (n > 0) self->ops->run(self, step, arguments, n);
}

static inline void gather_rows(backend *self, void *to, const void *from, const uint32_t *rows,
                               int64_t n, int size) {
  if (n > 0 && size > 0) self->ops->copy_rows(self, &(row_copy){n, size, to, nullptr, from, rows});
}

static inline void scatter_rows(backend *self, void *to, const uint32_t *rows, const void *from,
                                int64_t n, int size) {
  if (n > 0 && size > 0) self->ops->copy_rows(self, &(row_copy){n, size, to, rows, from, nullptr});
}

static inline void fill_outcomes(backend *self, batch inputs, int outcome) {
  if (inputs.outcome) self->ops->fill(self, inputs.outcome, outcome, (size_t)inputs.n);
}

static inline void mark_skipped(backend *self, uint8_t *outcome, int64_t first, int64_t end) {
  if (outcome && first < end) {
    self->ops->fill(self, outcome + first, ROOST_SKIPPED, (size_t)(end - first));
  }
}

static inline slicing slices_of(const backend *self, int size) {
  int bytes = self->ops->slice_bytes ? self->ops->slice_bytes : size;
  return (slicing){size, bytes, size > bytes ? (int)divide_up(size, bytes) : 1};
}

/* For a sort or a prefix sum of up to n numbers. */
static inline void *carve_workspace(backend *self, carver *block, int64_t n) {
  return carve(block, (int64_t)self->ops->workspace_size(self, n), 1);
}

/* Turns n lengths into n + 1 starts. The last of them is in *total after the next wait. */
static inline void sum_lengths(backend *self, int64_t *lengths, int64_t n, void *workspace,
                               int64_t *total) {
  self->ops->fill(self, lengths + n, 0, sizeof *lengths);
  self->ops->long_prefix_sum(self, lengths, n + 1, workspace);
  self->ops->copy(self, total, lengths + n, sizeof *total);
}

/* Lays out a sort of up to n labels. */
static inline label_sort carve_sort(backend *self, carver *block, int64_t n) {
  label_sort sort = {};
  for (int i = 0; i < 2; i++) {
    sort.labels[i] = (uint32_t *)carve(block, n, sizeof(uint32_t));
    sort.order[i] = (uint32_t *)carve(block, n, sizeof(uint32_t));
  }
  sort.workspace = carve_workspace(self, block, n);
  return sort;
}

/* Lays out a partition of up to n rows, all but its columns. */
static inline partition carve_partition(backend *self, carver *block, int64_t n, int owners) {
  partition piece = {.owners = owners};
  piece.starts = (uint32_t *)carve(block, (int64_t)owners + 1, sizeof(uint32_t));
  piece.places = (uint32_t *)carve(block, n, sizeof(uint32_t));
  piece.workspace = carve(block, (int64_t)self->ops->partition_workspace_size(self, n, owners), 1);
  return piece;
}

/* Sorts n labels that lie below label_end. */
static inline void sort_labels(backend *self, label_sort *sort, int64_t n, int64_t label_end) {
  sort->n = n;
  sort->label_bits = 1;
  while ((int64_t)1 << sort->label_bits < label_end) sort->label_bits++;
  self->ops->sort(self, sort);
}

roost_status host_backend_create(int threads, backend **created);

#endif
