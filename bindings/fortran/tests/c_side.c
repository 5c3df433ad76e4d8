/* What support.f90 declares: the back end's memory, and finds made from C. */
#include <stdlib.h>
#include <string.h>

#include "roost.h"

#if ROOST_WITH_CUDA
#include <cuda_runtime_api.h>
#define ON_GPU(context, statement) \
  if (roost_context_backend(context) == ROOST_BACKEND_CUDA) statement
#else
#define ON_GPU(context, statement) (void)(context)
#endif

// NOLINTBEGIN(misc-use-internal-linkage): the declarations are in Fortran.
void copy_bytes(const roost_context *context, void *to, const void *from, int64_t bytes) {
  ON_GPU(context, {
    /* A copy from pageable memory may return before it has arrived. */
    if (cudaMemcpy(to, from, bytes, cudaMemcpyDefault) || cudaDeviceSynchronize()) abort();
    return;
  });
  memcpy(to, from, bytes);
}

/* The programs are short, and never free it. */
void *backend_memory(const roost_context *context, int64_t bytes) {
  ON_GPU(context, {
    void *memory = nullptr;
    return cudaMalloc(&memory, bytes) == cudaSuccess ? memory : nullptr;
  });
  return malloc(bytes);
}

roost_status find_from_c(int times, roost_table *table, int64_t n, const void *keys, void *values,
                         uint8_t *outcome) {
  roost_status status = ROOST_OK;
  while (times-- > 0 && status == ROOST_OK) status = roost_find(table, n, keys, values, outcome);
  return status;
}
// NOLINTEND(misc-use-internal-linkage)
