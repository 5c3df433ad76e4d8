// The direct write, in two kernels, because an eviction hides its entry from a search. The first
// searches, and elects one input for each absent key. The second adds those.
#include "launch.cuh"

namespace {

constexpr unsigned THREADS = 256;

template <class Record>
__device__ entry input_of(const direct_pass &pass, uint32_t i) {
  if (pass.records) return reinterpret_cast<const Record *>(pass.records)[i].flipped(0);
  return {input_hash(Record::shape(), &pass.table, pass.inputs.keys, i),
          input_value(Record::shape(), &pass.table, &pass.op, pass.inputs.values, i)};
}

__device__ void report(const direct_pass &pass, uint32_t i, uint8_t outcome) {
  if (pass.waits) pass.waits[i] = outcome == ROOST_SKIPPED;
  if (pass.inputs.outcome) pass.inputs.outcome[pass.origins ? pass.origins[i] : i] = outcome;
}

template <class Record>
__global__ __launch_bounds__(THREADS) void search(const __grid_constant__ direct_pass pass) {
  __shared__ uint32_t elected_here;
  __shared__ int64_t first_elected;
  const auto n = static_cast<uint32_t>(pass.inputs.n);
  const auto i = static_cast<uint32_t>(grid_index());
  const bool erases = pass.op.action == ERASE;
  bool counted = false;  // as erased, or as waiting
  bool elected = false;
  if (i < n && (pass.first_pass || pass.waits[i])) {
    const entry input = input_of<Record>(pass, i);
    const bool present =
        layout_update(Record::shape(), &pass.table, &pass.op, input, &pass.counts->unlinked);
    report(pass, i, present ? ROOST_PRESENT : erases ? ROOST_ABSENT : ROOST_SKIPPED);
    counted = present == erases;
    elected = !present && !erases && arrives_first(pass.cells, 2 * n, input.tag);
  }

  if (threadIdx.x == 0) elected_here = 0;
  const int total = __syncthreads_count(counted);
  if (total == 0) return;
  const uint32_t place = elected ? atomicAdd(&elected_here, 1) : 0;
  __syncthreads();
  if (threadIdx.x == 0) {
    atomic_count(erases ? &pass.counts->erased : &pass.counts->waiting, total);
    if (elected_here > 0) first_elected = atomic_count(&pass.counts->wanted, elected_here);
  }
  __syncthreads();
  if (elected) pass.elected[first_elected + place] = i;
}

// There are no more workers than places in the overflow area, and one that takes a place stops. So
// an evicted entry always has somewhere to go.
template <class Record>
__global__ __launch_bounds__(THREADS) void add(const __grid_constant__ direct_pass pass,
                                               int64_t workers) {
  const int64_t end = grid_index() < workers ? least(pass.counts->wanted, pass.room) : 0;
  uint32_t added = 0;
  bool housed = true;
  for (int64_t at = grid_index(); at < end && housed; at += workers, added++) {
    const uint32_t i = pass.elected[at];
    report(pass, i, ROOST_ABSENT);
    housed =
        layout_add(Record::shape(), &pass.table, input_of<Record>(pass, i), &pass.counts->homeless);
  }
  added = warp_sum(added);
  if (threadIdx.x % WARP == 0 && added > 0) atomic_count(&pass.counts->added, added);
}

}  // namespace

void launch_direct(gpu_queue *queue, const direct_pass *pass) {
  const int64_t n = pass->inputs.n;
  const bool adds = adds_keys(pass->op.action);
  if (adds) {
    note_result(queue, cudaMemsetAsync(pass->cells, 0, 2 * n * sizeof(uint32_t), queue->stream));
  }
  const overflow_area &overflow = pass->table.overflow;
  const int64_t workers = adds ? least(least(n, pass->room), overflow.room - overflow.used) : 0;
  with_slot_type(pass->table.shape, [&](auto record) {
    using Record = decltype(record);
    launch(queue, search<Record>, blocks_for(n, THREADS), THREADS, 0, *pass);
    launch(queue, add<Record>, blocks_for(workers, THREADS), THREADS, 0, *pass, workers);
  });
}
