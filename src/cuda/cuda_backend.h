/* What the files of the CUDA back end share. */
#ifndef ROOST_CUDA_BACKEND_H
#define ROOST_CUDA_BACKEND_H

#include "gpu.h"
#include "kernels.h"

enum { MOST_SPLITS = 3 }; /* enough for SPLIT_WAYS^3 pages */

/* The scratch of a write, which lasts over its passes. */
typedef struct {
  const layout *table;
  bool wants_outcome;
  int splits; /* 0 on the direct path */
  record_arena arena;
  bin_set bins[MOST_SPLITS];
  int shifts[MOST_SPLITS];
  direct_pass direct;
} update_plan;

typedef struct {
  backend base;
  gpu_queue queue;
  int device;
  void *callers_context; /* the driver's, while a call is open */
  cudaMemPool_t pool;
  bool pool_has_spare;
  tally *published; /* pinned */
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

/* ---- paths.c ---- */

void cuda_lookup(backend *self, const layout *table, const operation *op, batch queries);
roost_status cuda_plan_update(backend *self, const layout *table, update_job *job);
roost_status cuda_update(backend *self, const layout *table, const update_job *job, tally *counts);

#endif
