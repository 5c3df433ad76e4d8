// Export: a block writes one page's entries to rows that it reserves with one atomic.
#include "shared_page.cuh"

namespace {

template <class Record>
__global__ __launch_bounds__(PAGE_THREADS) void export_page(
    const __grid_constant__ export_arguments range) {
  constexpr uint32_t SLOTS = Chunk<Record>::LENGTH;
  __shared__ uint32_t in_page;
  __shared__ int64_t first_row;
  const uint32_t number = static_cast<uint32_t>(range.first / SLOTS) + blockIdx.x;
  const page_ref page = nth_page(Record::shape(), &range.table, number);
  Chunk<Record> chunk;
  chunk.load(reinterpret_cast<const Record *>(page.slots), SLOTS);
  if (threadIdx.x == 0) in_page = 0;
  __syncthreads();

  uint32_t wanted = 0;
#pragma unroll
  for (unsigned j = 0; j < Chunk<Record>::ITEMS; j++) {
    const int64_t at = static_cast<int64_t>(number) * SLOTS + chunk.index(j);
    if (at >= range.first && at < range.end && !is_vacant(chunk.items[j].tag())) wanted |= 1U << j;
  }
  const unsigned lane = threadIdx.x % WARP;
  const uint32_t in_warp = warp_sum(__popc(wanted));
  const uint32_t before = __shfl_sync(ALL_LANES, lane == 0 ? atomicAdd(&in_page, in_warp) : 0, 0);
  __syncthreads();
  if (threadIdx.x == 0) first_row = atomic_count(&range.counts->count, in_page);
  __syncthreads();

  int64_t next_row = first_row + before;
#pragma unroll
  for (unsigned j = 0; j < Chunk<Record>::ITEMS; j++) {
    const unsigned writers = __ballot_sync(ALL_LANES, wanted >> j & 1);
    const int64_t row = next_row + __popc(writers & ((1U << lane) - 1));
    if ((wanted >> j & 1) && row < range.room) {
      output_entry(Record::shape(), &range.table, chunk.items[j].flipped(page.flip), range.keys,
                   range.values, row);
    }
    next_row += __popc(writers);
  }
}

}  // namespace

void launch_export(gpu_queue *queue, const export_arguments *range) {
  with_slot_type(range->table.shape, [&](auto record) {
    using Record = decltype(record);
    constexpr int64_t SLOTS = Chunk<Record>::LENGTH;
    const auto pages = static_cast<unsigned>(divide_up(range->end, SLOTS) - range->first / SLOTS);
    launch(queue, export_page<Record>, pages, PAGE_THREADS, 0, *range);
  });
}
