// The direct write, in two kernels, because an eviction hides its entry from a search. The first
// updates the keys that are present and adds those that find a vacant slot. The second elects one
// input for each key that is left, and evicts to add it.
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

// A warp waits for the slowest of its lanes at every step. So while there are threads to spare,
// only one in 2^spread works, and the rest get a number beyond any batch.
__device__ uint32_t worker_number(unsigned spread) {
  const auto thread = static_cast<uint32_t>(grid_index());
  return thread % (1U << spread) == 0 ? thread >> spread : UINT32_MAX;
}

// If the batch could overfill the table, every new key goes through the second kernel's count.
template <class Record>
__device__ bool adds_at_once(const direct_pass &pass) {
  return can_claim(Record::shape()) && adds_keys(pass.op.action) && pass.inputs.n <= pass.room;
}

template <class Record>
__global__ __launch_bounds__(THREADS) void search(const __grid_constant__ direct_pass pass,
                                                  unsigned spread) {
  let_next_kernel_start();
  const uint32_t i = worker_number(spread);
  const bool erases = pass.op.action == ERASE;
  bool changed = false;
  bool waits = false;
  if (i < pass.inputs.n && (pass.first_pass || pass.waits[i])) {
    const key_state state =
        layout_update(Record::shape(), &pass.table, &pass.op, input_of<Record>(pass, i),
                      adds_at_once<Record>(pass), &pass.counts->unlinked);
    changed = state == (erases ? KEY_PRESENT : KEY_ADDED);
    waits = state == KEY_ABSENT && !erases;
    const uint8_t seen = state == KEY_PRESENT ? ROOST_PRESENT : ROOST_ABSENT;
    report(pass, i, waits ? uint8_t{ROOST_SKIPPED} : seen);
  }

  const int changes = __syncthreads_count(changed);
  if (threadIdx.x == 0 && changes > 0) {
    atomic_count(erases ? &pass.counts->erased : &pass.counts->added, changes);
  }
  write_selected<1>(waits, &pass.counts->count, [&](unsigned, int64_t place) {
    pass.list[place] = i;
    if (2 * place < pass.inputs.n) reinterpret_cast<uint4 *>(pass.cells)[place] = uint4{};
  });
}

// There are no more workers than places in the overflow area, and one that takes a place adds no
// more. So an evicted entry always has somewhere to go.
template <class Record>
__global__ __launch_bounds__(THREADS) void add(const __grid_constant__ direct_pass pass,
                                               uint32_t workers, unsigned spread) {
  let_next_kernel_start();
  await_earlier_kernels();
  const auto listed =
      static_cast<uint32_t>(worker_number(spread) < workers ? pass.counts->count : 0);
  const bool counted = pass.inputs.n > pass.room;
  // Sparse cells keep the election to about one step.
  const uint32_t cells = min(4 * listed, 2 * static_cast<uint32_t>(pass.inputs.n));
  uint32_t added = 0;
  uint32_t waiting = 0;
  bool housed = true;
  for (uint32_t at = worker_number(spread); at < listed; at += workers) {
    const uint32_t i = pass.list[at];
    const entry input = input_of<Record>(pass, i);
    if (!housed || !arrives_first(pass.cells, cells, input.tag) ||
        (counted && atomic_count(&pass.counts->wanted, 1) >= pass.room)) {
      waiting++;
      continue;
    }
    report(pass, i, ROOST_ABSENT);
    housed = layout_add(Record::shape(), &pass.table, input, adds_at_once<Record>(pass),
                        &pass.counts->homeless);
    added++;
  }
  added = warp_sum(added);
  waiting = warp_sum(waiting);
  if (threadIdx.x % WARP != 0) return;
  if (added > 0) atomic_count(&pass.counts->added, added);
  if (waiting > 0) atomic_count(&pass.counts->waiting, waiting);
}

unsigned spread_for(const gpu_queue *queue, int64_t n, unsigned most_spread) {
  unsigned spread = most_spread;
  while (spread > 0 && n << spread > int64_t{2} * THREADS * queue->processors) spread--;
  return spread;
}

}  // namespace

void launch_direct(gpu_queue *queue, const direct_pass *pass) {
  const int64_t n = pass->inputs.n;
  const overflow_area &overflow = pass->table.overflow;
  const int64_t workers = adds_keys(pass->op.action) ? least(n, overflow.room - overflow.used) : 0;
  const unsigned searchers = spread_for(queue, n, 2);
  const unsigned walkers = spread_for(queue, n, 5);
  with_slot_type(pass->table.shape, [&](auto record) {
    using Record = decltype(record);
    launch(queue, search<Record>, blocks_for(n << searchers, THREADS), THREADS, 0, *pass,
           searchers);
    launch_early(queue, add<Record>, blocks_for(workers << walkers, THREADS), THREADS, *pass,
                 static_cast<uint32_t>(workers), walkers);
  });
}
