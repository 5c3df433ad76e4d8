/* Kernels that take a batch through a view, and return with their work done. They exist only in a
   build with CUDA. */
#ifndef ROOST_BENCH_VIEW_KERNELS_H
#define ROOST_BENCH_VIEW_KERNELS_H

#include <roost.h>

#include "processor.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Copies out each key's value, or zeros. */
fault gpu_view_find(roost_view view, const bench_job *batch);
fault gpu_view_insert(roost_view view, const bench_job *batch);

#ifdef __cplusplus
}
#endif

#endif
