// Growth and shrinking: a block fills one new page from the old pages that overlap it.
#include "shared_page.cuh"

namespace {

template <class Record>
__global__ __launch_bounds__(PAGE_THREADS, PAGE_BLOCKS<PAGE_THREADS>) void rebuild(
    const __grid_constant__ layout from, const __grid_constant__ layout to, uint32_t segment_index,
    tally *counts) {
  constexpr slot_shape shape = Record::shape();
  auto &page = dynamic_shared<SharedPage<Record>>();
  const page_ref home = page_in(shape, &to, segment_index, blockIdx.x);
  const int64_t start = page_start(&to, home, 0);
  const int64_t end = page_start(&to, home, 1);
  page.clear();
  for (int64_t position = start; position < end;) {
    const page_ref old = page_at(shape, &from, static_cast<uint32_t>(position));
    Chunk<Record> chunk;
    const uint32_t slots =
        chunk.load(reinterpret_cast<const Record *>(old.slots), Chunk<Record>::LENGTH);
    const uint32_t ours = chunk.select(slots, [&](Record slot) {
      return belongs_between(Record::shape(), slot.tag(), old.flip, start, end);
    });
    __syncthreads();
    page.add(chunk, ours, old.flip ^ home.flip, [&](entry homeless) {
      overflow_list(Record::shape(), &to.overflow, &counts->homeless, home, homeless);
      return true;
    });
    position = page_start(&from, old, 1);
  }
  page.store(home.slots, false);
}

}  // namespace

void launch_rebuild(gpu_queue *queue, const layout *from, const layout *to, int segment_index,
                    tally *counts) {
  with_slot_type(to->shape, [&](auto record) {
    using Record = decltype(record);
    launch(queue, rebuild<Record>, to->segments[segment_index].pages, PAGE_THREADS,
           sizeof(SharedPage<Record>), *from, *to, static_cast<uint32_t>(segment_index), counts);
  });
}
