// The direct write, in two kernels, because an eviction hides its entry from a search. The first
// updates the keys that are present and adds those that need no eviction. The second elects one
// input for each key that is left, and evicts to add it.
#include "displace.cuh"
#include "shortcut.cuh"

namespace {

constexpr unsigned THREADS = 256;
constexpr unsigned BLOCKS = 4;      // to a multiprocessor
constexpr unsigned MOST_TURNS = 4;  // inputs to a thread, which even out the warps of a block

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
// only one in 2^spread works.
__host__ __device__ unsigned spread_for(uint32_t jobs, uint32_t threads, unsigned most_spread) {
  unsigned spread = most_spread;
  while (spread > 0 && jobs > threads >> spread) spread--;
  return spread;
}

__device__ bool works(unsigned spread) { return threadIdx.x % (1U << spread) == 0; }

__device__ void add_up(int64_t *counter, uint32_t mine) {
  const uint32_t sum = warp_sum(mine);
  if (threadIdx.x % WARP == 0 && sum > 0) atomic_count(counter, sum);
}

// If the batch could overfill the table, every new key goes through the second kernel's count.
template <class Record>
__device__ bool adds_at_once(const direct_pass &pass) {
  return can_claim(Record::shape()) && adds_keys(pass.op.action) && pass.inputs.n <= pass.room;
}

template <class Record>
__device__ key_state apply(const direct_pass &pass, entry input, bool displaces) {
  const bool adds = adds_at_once<Record>(pass);
  const key_state state =
      layout_update(Record::shape(), &pass.table, &pass.op, input, adds, &pass.counts->unlinked);
  if (state != KEY_ABSENT || !adds || !displaces) return state;
  const page_ref page = page_of(Record::shape(), &pass.table, input.tag);
  return displace_entry<Record>(page.slots, {input.tag ^ page.flip, input.value});
}

template <class Record>
__global__ __launch_bounds__(THREADS, BLOCKS) void search(const __grid_constant__ direct_pass pass,
                                                          unsigned spread, bool displaces) {
  let_next_kernel_start();
  const auto input_at = [&](unsigned turn) {
    return ((turn * gridDim.x + blockIdx.x) * THREADS + threadIdx.x) >> spread;
  };
  const bool erases = pass.op.action == ERASE;
  uint32_t changes = 0;
  uint32_t waiting = 0;  // a bit a turn
#pragma unroll 1
  for (unsigned turn = 0; turn < MOST_TURNS; turn++) {
    __syncwarp();  // or lanes that have parted would each issue their own instructions
    const uint32_t i = input_at(turn);
    if (!works(spread) || i >= pass.inputs.n || !(pass.first_pass || pass.waits[i])) continue;
    const key_state state = apply<Record>(pass, input_of<Record>(pass, i), displaces);
    const bool waits = state == KEY_ABSENT && !erases;
    changes += state == (erases ? KEY_PRESENT : KEY_ADDED);
    waiting |= static_cast<uint32_t>(waits) << turn;
    const uint8_t seen = state == KEY_PRESENT ? ROOST_PRESENT : ROOST_ABSENT;
    report(pass, i, waits ? uint8_t{ROOST_SKIPPED} : seen);
  }
  add_up(erases ? &pass.counts->erased : &pass.counts->added, changes);
  write_selected<MOST_TURNS>(waiting, &pass.counts->count, [&](unsigned turn, int64_t place) {
    pass.list[place] = input_at(turn);
    if (2 * place < pass.inputs.n) reinterpret_cast<uint4 *>(pass.cells)[place] = uint4{};
  });
}

// There are no more workers than places in the overflow area, and one that takes a place adds no
// more. So an evicted entry always has somewhere to go.
template <class Record>
__global__ __launch_bounds__(THREADS) void add(const __grid_constant__ direct_pass pass,
                                               uint32_t most_workers) {
  let_next_kernel_start();
  await_earlier_kernels();
  const auto listed = static_cast<uint32_t>(pass.counts->count);
  const unsigned spread = spread_for(min(listed, most_workers), grid_size(), 5);
  const uint32_t workers = min(most_workers, static_cast<uint32_t>(grid_size()) >> spread);
  const uint32_t worker = static_cast<uint32_t>(grid_index()) >> spread;
  const bool counted = pass.inputs.n > pass.room;
  // Sparse cells keep the election to about one step.
  const uint32_t cells = min(4 * listed, 2 * static_cast<uint32_t>(pass.inputs.n));
  uint32_t added = 0;
  uint32_t waiting = 0;
  bool housed = true;
  // A worker with a warp to itself has the other lanes look for a shortcut.
  const bool scouts = 1U << spread == WARP && adds_at_once<Record>(pass);
  const bool takes_part = worker < workers && (scouts || works(spread));
  for (uint32_t at = takes_part ? worker : listed; at < listed; at += workers) {
    const uint32_t i = pass.list[at];
    const entry input = input_of<Record>(pass, i);
    Shortcut<Record> shortcut = {};
    if (scouts) shortcut.find(pass.table, input.tag);
    if (!works(spread)) continue;
    if (!housed || !arrives_first(pass.cells, cells, input.tag) ||
        (counted && atomic_count(&pass.counts->wanted, 1) >= pass.room)) {
      waiting++;
      continue;
    }
    report(pass, i, ROOST_ABSENT);
    const bool crowded = adds_at_once<Record>(pass) && shortcut.moves == 0;
    housed = layout_add(Record::shape(), &pass.table, shortcut.take(input), crowded,
                        &pass.counts->homeless);
    added++;
  }
  add_up(&pass.counts->added, added);
  add_up(&pass.counts->waiting, waiting);
}

}  // namespace

void launch_direct(gpu_queue *queue, const direct_pass *pass) {
  const int64_t n = pass->inputs.n;
  const overflow_area &overflow = pass->table.overflow;
  const int64_t workers = adds_keys(pass->op.action) ? least(n, overflow.room - overflow.used) : 0;
  const int64_t resident = int64_t{BLOCKS} * THREADS * queue->processors;
  const unsigned spread = spread_for(n, resident / 2, 2);
  const int64_t searchers = most(least(n << spread, 2 * resident), divide_up(n, MOST_TURNS));
  // Displacing spares the memory a second visit, but takes a thread longer.
  const bool displaces = pass->op.action == INSERT && n >= 3 * resident;
  with_slot_type(pass->table.shape, [&](auto record) {
    using Record = decltype(record);
    launch(queue, search<Record>, blocks_for(searchers, THREADS), THREADS, 0, *pass, spread,
           displaces);
    launch_early(queue, add<Record>, blocks_for(least(workers * WARP, resident), THREADS), THREADS,
                 *pass, static_cast<uint32_t>(workers));
  });
}
