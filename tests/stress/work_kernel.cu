#include "work_item.h"

namespace {

constexpr int THREADS = 256;
constexpr int64_t MOST_BLOCKS = 4096;

// Not allocated, because some cases leave the GPU no memory.
__device__ unsigned long long total;

__global__ void add_up_items(const __grid_constant__ work w) {
  unsigned long long sum = 0;
  const int64_t stride = int64_t{gridDim.x} * THREADS;
  for (int64_t i = int64_t{blockIdx.x} * THREADS + threadIdx.x; i < w.series.n; i += stride) {
    sum += work_item(&w, i);
  }
  for (unsigned lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0U, sum, lanes);
  if (threadIdx.x % 32 == 0 && sum != 0) atomicAdd(&total, sum);
}

__global__ void trap() { __trap(); }

}  // namespace

void trap_on_gpu() { trap<<<1, 1>>>(); }

int work_on_gpu(const work *w, uint64_t *sum) {
  *sum = 0;
  if (w->series.n == 0) return cudaSuccess;
  cudaError_t error = cudaMemcpyToSymbol(total, sum, sizeof total);
  if (error != cudaSuccess) return error;
  add_up_items<<<least(divide_up(w->series.n, THREADS), MOST_BLOCKS), THREADS>>>(*w);
  error = cudaGetLastError();
  return error == cudaSuccess ? cudaMemcpyFromSymbol(sum, total, sizeof total) : error;
}
