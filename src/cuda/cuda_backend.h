/* What the files of the CUDA back end share. */
#ifndef ROOST_CUDA_BACKEND_H
#define ROOST_CUDA_BACKEND_H

#include "gpu.h"
#include "kernels.h"

enum { MOST_SPLITS = 3 }; /* enough for SPLIT_WAYS^3 pages */

/* A part is 2^shift pages, and a sweep over the batch fills the bins of several parts. */
typedef struct {
  bin_set parts;
  int shift;
  int64_t length;      /* inputs that a sweep reads; 0 for a write without sweeps */
  int64_t first_page;  /* of the parts in hand... */
  int64_t inputs_read; /* ...and how far their sweeps have got */
  uint32_t next_part;
  bool began_empty;
} sweep_plan;

/* The scratch and the progress of a write, which last over its passes. */
typedef struct {
  const layout *table;
  bool wants_outcome;
  int64_t pages, part_pages; /* of the table, and of what is streamed at a time */
  int splits;                /* 0 on the direct path */
  record_arena arena;
  bin_set bins[MOST_SPLITS];
  int shifts[MOST_SPLITS];
  uint32_t *unusual;
  sweep_plan sweep;
  direct_pass direct;
  bool direct_waits;
} update_plan;

typedef struct {
  backend base;
  gpu_queue queue;
  int device;
  void *callers_context; /* the driver's, while a call is open */
  cudaMemPool_t pool;
  bool pool_has_spare;
  void *mapped_by_mpi; /* not from the pool */
  tally *published;    /* pinned */
  update_plan plan;
} cuda_backend;

static inline gpu_queue *queue_of(backend *self) { return &((cuda_backend *)self)->queue; }

/* ---- device.c ---- */

/* The GPU that the program has started using, or else one by the local rank. */
int choose_device(int local_rank);
/* Makes the back end's GPU current, and puts back what was current before. */
void enter_device(cuda_backend *gpu);
void leave_device(cuda_backend *gpu);
/* Loads every kernel now. CUDA would load each on first use, which waits for all streams. */
void load_kernels(gpu_queue *queue);

/* ---- group.c, lookup.c and update.c ---- */

bool cuda_group_pairs(backend *self, const pair_sort *pairs, grouping *groups);
void cuda_lookup(backend *self, const layout *table, const operation *op, batch queries);
roost_status cuda_plan_update(backend *self, const layout *table, update_job *job);
roost_status cuda_update(backend *self, const layout *table, const update_job *job, tally *counts);
bool cuda_all_distinct(backend *self, const char *keys, int key_size, int64_t n, uint64_t seed);

#endif
