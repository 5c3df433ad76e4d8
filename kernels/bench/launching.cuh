/* What the benchmark's kernels share. They run on the default stream, which is the one that the
   benchmark's context follows. */
#ifndef ROOST_BENCH_LAUNCHING_CUH
#define ROOST_BENCH_LAUNCHING_CUH

#include "bench/processor.h"

constexpr int BLOCK = 256;

static inline fault describe(cudaError_t error) {
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

static inline fault finish(cudaError_t queued) {
  return describe(queued == cudaSuccess ? cudaStreamSynchronize(nullptr) : queued);
}

static inline unsigned blocks_for(int64_t n, int per_block) {
  return static_cast<unsigned>((n + per_block - 1) / per_block);
}

#endif
