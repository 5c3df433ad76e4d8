/* The CUDA runtime, for the tests that call it. */
#ifndef ROOST_TESTS_GPU_H
#define ROOST_TESTS_GPU_H

#if ROOST_WITH_CUDA
#include <cuda_runtime_api.h>

#include "harness.h"

#define CHECK_CUDA(call) check_cuda(__FILE__, __LINE__, #call, call)

static inline bool check_cuda(const char *file, int line, const char *text, cudaError_t error) {
  return error == cudaSuccess || fail_at(file, line, "%s: %s", text, cudaGetErrorString(error));
}
#endif

#endif
