/* What the choice of a back end needs to know about GPUs. It includes no CUDA header. */
#ifndef ROOST_CUDA_GPU_H
#define ROOST_CUDA_GPU_H

#include "backend.h"

/* A UUID. Device numbers do not tell GPUs apart, since each task may see its own as device 0. */
typedef struct {
  char bytes[16];
} gpu_id;

bool shares_gpu(const gpu_id *ids, int count, int mine);

/* ROOST_ERR_UNAVAILABLE, with the reason, unless this process sees a GPU. */
roost_status gpu_check();
roost_status cuda_backend_create(int local_rank, gpu_id *id, backend **created);

#endif
