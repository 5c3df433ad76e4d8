// Export: a block writes one page's entries to rows that it reserves with one atomic.
#include "shared_page.cuh"

namespace {

template <class Record>
__global__ __launch_bounds__(PAGE_THREADS) void export_page(
    const __grid_constant__ export_arguments range) {
  constexpr uint32_t SLOTS = Chunk<Record>::LENGTH;
  const uint32_t number = static_cast<uint32_t>(range.first / SLOTS) + blockIdx.x;
  const page_ref page = nth_page(Record::shape(), &range.table, number);
  Chunk<Record> chunk;
  chunk.load(reinterpret_cast<const Record *>(page.slots), SLOTS);
  uint32_t wanted = 0;
#pragma unroll
  for (unsigned j = 0; j < Chunk<Record>::ITEMS; j++) {
    const int64_t at = static_cast<int64_t>(number) * SLOTS + chunk.index(j);
    if (at >= range.first && at < range.end && !is_vacant(chunk.items[j].tag())) wanted |= 1U << j;
  }
  write_selected<Chunk<Record>::ITEMS>(wanted, &range.counts->count, [&](unsigned j, int64_t row) {
    if (row >= range.room) return;
    output_entry(Record::shape(), &range.table, chunk.items[j].flipped(page.flip), range.keys,
                 range.values, row);
  });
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
