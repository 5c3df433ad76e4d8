// What every file of kernels needs: slot types, launching, and sums over a warp.
#ifndef ROOST_KERNELS_LAUNCH_CUH
#define ROOST_KERNELS_LAUNCH_CUH

#include <mutex>

#include "kernels.h"

constexpr unsigned WARP = 32;
constexpr unsigned ALL_LANES = ~0U;

// A slot or a record as a type, so that it moves with one instruction.
template <class W, int WORDS>
struct alignas(WORDS * sizeof(W)) Slot {
  using Word = W;
  W words[WORDS];

  __host__ __device__ static constexpr slot_shape shape() { return {sizeof(W), sizeof(Slot)}; }
  __device__ static Slot of(entry e) {
    Slot slot;
    slot.words[WORDS - 1] = static_cast<W>(e.value);
    slot.words[0] = static_cast<W>(e.tag);
    return slot;
  }
  __device__ W tag() const { return words[0]; }
  __device__ W value() const { return WORDS == 2 ? words[WORDS - 1] : 0; }
  __device__ entry flipped(uint64_t flip) const { return {tag() ^ static_cast<W>(flip), value()}; }
};

// Calls the function with a value of the shape's slot type.
template <class Function>
void with_slot_type(slot_shape shape, Function function) {
  if (shape.size == 4) return function(Slot<uint32_t, 1>{});
  if (shape.word == 4) return function(Slot<uint32_t, 2>{});
  if (shape.size == 8) return function(Slot<uint64_t, 1>{});
  return function(Slot<uint64_t, 2>{});
}

// The same for records that always have a value.
template <class Function>
void with_pair_type(slot_shape shape, Function function) {
  if (shape.word == 4) return function(Slot<uint32_t, 2>{});
  return function(Slot<uint64_t, 2>{});
}

// A kernel's limit on shared memory is the process's, so another thread's context could lower it.
inline std::mutex shared_limit_lock;

// CUB reports whatever error the thread last met, also one of the program's or its allocator's.
inline void forget_earlier_errors() { static_cast<void>(cudaGetLastError()); }

// Unlike <<< >>>, this reports the launch's own result, never one that the caller left behind.
template <class... Parameters, class... Arguments>
void launch(gpu_queue *queue, void (*kernel)(Parameters...), dim3 blocks, unsigned threads,
            size_t shared_bytes, const Arguments &...arguments) {
  if (queue->error != cudaSuccess || blocks.x == 0) return;
  std::unique_lock<std::mutex> lock(shared_limit_lock, std::defer_lock);
  if (shared_bytes > 0) {
    lock.lock();
    note_result(queue, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                            static_cast<int>(shared_bytes)));
  }
  const cudaLaunchConfig_t config = {blocks, threads, shared_bytes, queue->stream, nullptr, 0};
  note_result(queue, cudaLaunchKernelEx(&config, kernel, arguments...));
}

// Lets a short call's kernel start while the one before it runs, which hides the launch. It must
// begin with await_earlier_kernels.
template <class... Parameters, class... Arguments>
void launch_early(gpu_queue *queue, void (*kernel)(Parameters...), unsigned blocks,
                  unsigned threads, const Arguments &...arguments) {
  if (queue->error != cudaSuccess || blocks == 0) return;
  cudaLaunchAttribute early = {};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config = {blocks,        threads, 0,
                                     queue->stream, &early,  queue->starts_early ? 1U : 0U};
  note_result(queue, cudaLaunchKernelEx(&config, kernel, arguments...));
}

__device__ inline void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

// Without this, such a kernel starts only as the last blocks of this one end.
__device__ inline void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

// Enough blocks for n items, or as many as a loop over the grid should have.
inline unsigned blocks_for(int64_t n, int64_t per_block) {
  return static_cast<unsigned>(least(divide_up(n, per_block), 1 << 24));
}

__device__ inline int64_t grid_index() {
  return static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}
__device__ inline int64_t grid_size() { return static_cast<int64_t>(gridDim.x) * blockDim.x; }

template <class T>
__device__ T &dynamic_shared() {
  extern __shared__ uint4 shared_memory[];
  return *reinterpret_cast<T *>(shared_memory);
}

__device__ inline uint32_t warp_sum(uint32_t number) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(ALL_LANES, number);
#else
  for (unsigned step = 1; step < WARP; step *= 2)
    number += __shfl_xor_sync(ALL_LANES, number, step);
  return number;
#endif
}

// Gives each item in the threads' sets a row of its own, counted in *rows with one atomic a block,
// and calls write(item, row). Neighbouring lanes get neighbouring rows.
template <unsigned ITEMS, class Write>
__device__ void write_selected(uint32_t set, int64_t *rows, Write write) {
  __shared__ uint32_t in_block;
  __shared__ int64_t first_row;
  if (threadIdx.x == 0) in_block = 0;
  if (!__syncthreads_or(set != 0)) return;
  const unsigned lane = threadIdx.x % WARP;
  const uint32_t in_warp = warp_sum(__popc(set));
  const uint32_t before = __shfl_sync(ALL_LANES, lane == 0 ? atomicAdd(&in_block, in_warp) : 0, 0);
  __syncthreads();
  if (threadIdx.x == 0) first_row = atomic_count(rows, in_block);
  __syncthreads();
  int64_t next_row = first_row + before;
#pragma unroll
  for (unsigned j = 0; j < ITEMS; j++) {
    const unsigned writers = __ballot_sync(ALL_LANES, (set >> j & 1) != 0);
    if (set >> j & 1) write(j, next_row + __popc(writers & ((1U << lane) - 1)));
    next_row += __popc(writers);
  }
}

// Asks for bytes in the second-level cache. Both arguments are multiples of 16.
__device__ inline void prefetch(const void *bytes, uint32_t size) {
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(bytes), "r"(size));
#else
  for (uint32_t at = 0; at < size; at += BUCKET_BYTES) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(static_cast<const char *>(bytes) + at));
  }
#endif
}

// The same for any range, but for its last few bytes.
__device__ inline void prefetch_between(const void *start, const void *end) {
  const char *first = static_cast<const char *>(start) - reinterpret_cast<uintptr_t>(start) % 16;
  const auto size = static_cast<uint32_t>(static_cast<const char *>(end) - first) / 16 * 16;
  if (size > 0) prefetch(first, size);
}

// The same for a tile of an optional column of n rows.
__device__ inline void prefetch_rows(const char *column, int row_size, int64_t n, int64_t first,
                                     int64_t length) {
  if (!column || first >= n) return;
  prefetch_between(column + first * row_size, column + least(first + length, n) * row_size);
}

__device__ inline uint32_t bin_size(const bin_set &set, uint32_t bin) {
  const uint32_t offered = set.offered[bin];
  return offered <= set.room ? offered : set.taken[bin];
}

// Each file that includes this gets its own pair.
static __global__ void module_anchor() {}
[[gnu::constructor]] static void announce_module() {
  register_module(reinterpret_cast<const void *>(module_anchor));
}

#endif
