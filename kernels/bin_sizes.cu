// Counts what a split would put in each bin, for batches whose repeated keys make the bins uneven.
#include <algorithm>

#include "launch.cuh"

namespace {

constexpr unsigned THREADS = 1024;
constexpr unsigned ITEMS = 8;

// A row of blocks counts as many bins as fit in shared memory.
template <class Record>
__global__ __launch_bounds__(THREADS) void count_bins(const __grid_constant__ split_pass pass,
                                                      uint32_t window) {
  constexpr slot_shape shape = Record::shape();
  uint32_t *sizes = &dynamic_shared<uint32_t>();
  const auto n = static_cast<uint32_t>(pass.inputs.n);
  const uint32_t first = blockIdx.y * window;
  const uint32_t counted = min(window, pass.parts - first);
  for (uint32_t i = threadIdx.x; i < counted; i += THREADS) sizes[i] = 0;
  __syncthreads();
  for (uint32_t at = blockIdx.x * ITEMS * THREADS + threadIdx.x; at < n;
       at += gridDim.x * ITEMS * THREADS) {
    uint64_t keys[ITEMS];
#pragma unroll
    for (unsigned j = 0; j < ITEMS; j++) {
      keys[j] = input_key(shape, &pass.table, pass.inputs.keys, min(at + j * THREADS, n - 1));
    }
#pragma unroll
    for (unsigned j = 0; j < ITEMS; j++) {
      const uint64_t hash = hash_of_key(keys[j], shape.word, pass.table.seed);
      const uint32_t bin = scale(position_of(shape, hash), pass.parts) - first;
      if (at + j * THREADS < n && bin < counted) atomicAdd(&sizes[bin], 1);
    }
  }
  __syncthreads();
  for (uint32_t i = threadIdx.x; i < counted; i += THREADS) {
    if (sizes[i] > 0) atomicAdd(&pass.to.offered[first + i], sizes[i]);
  }
}

__global__ void find_overfull(const bin_set fine, const bin_set coarse, uint32_t shift,
                              tally *counts) {
  const auto bin = static_cast<uint32_t>(grid_index());
  const auto size = [&](uint32_t bits) {
    return fine.offered[min((bin + 1) << bits, fine.bins)] - fine.offered[bin << bits];
  };
  if ((bin < fine.bins && size(0) > fine.room) ||
      (bin < coarse.bins && size(shift) > coarse.room)) {
    atomic_count(&counts->waiting, 1);
  }
}

}  // namespace

void launch_bin_count(gpu_queue *queue, const split_pass *pass) {
  const uint32_t windows = blocks_for(pass->parts, queue->shared_bytes / int64_t{sizeof(uint32_t)});
  const uint32_t window = blocks_for(pass->parts, windows);
  const unsigned tiles = blocks_for(pass->inputs.n, int64_t{ITEMS} * THREADS);
  const dim3 blocks(std::min(tiles, static_cast<unsigned>(queue->processors)), windows);
  with_pair_type(pass->arena.shape, [&](auto record) {
    launch(queue, count_bins<decltype(record)>, blocks, THREADS, window * sizeof(uint32_t), *pass,
           window);
  });
}

void launch_bin_check(gpu_queue *queue, bin_set fine, bin_set coarse, int shift, tally *counts) {
  launch(queue, find_overfull, blocks_for(fine.bins, THREADS), THREADS, 0, fine, coarse,
         static_cast<uint32_t>(shift), counts);
}
