// The streamed write: a block applies one page's share of a batch in shared memory.
//
// It goes in rounds. The waiting records search the page, and those that find their key are done.
// Of the rest, at most one for each key is elected and added, without a single comparison of keys.
// The losers find their key in the next round, or were unlucky and stand again.
#include "homeless.cuh"
#include "shared_page.cuh"

namespace {

constexpr unsigned FILTER_BITS = 11;

template <class Record, unsigned THREADS>
struct Workspace {
  SharedPage<Record, THREADS> page;
  uint4 filter[(1 << FILTER_BITS) / 4];
  uint32_t changes;      // keys added or erased
  uint32_t spill_first;  // for a page that is given up
  Homeless homeless;
};

// A Bloom filter with four bits in one word. Of equal keys only the first can find a bit unset.
// A few distinct keys a page lose by chance.
__device__ bool win_election(uint4 *filter, uint64_t hash, uint32_t round) {
  const uint32_t folded = static_cast<uint32_t>(hash) ^ static_cast<uint32_t>(hash >> 32);
  const uint32_t mixed = folded * (0x9e3779b1U + round * 0x3c6ef372U);
  uint32_t bits = 0;
#pragma unroll
  for (unsigned shift = 1; shift < 32 - FILTER_BITS; shift += 5) {
    bits |= 1U << (mixed >> shift & 31);
  }
  uint32_t *word = reinterpret_cast<uint32_t *>(filter) + (mixed >> (32 - FILTER_BITS));
  return (atomicOr(word, bits) & bits) != bits;
}

// Without HOUSES, a page with a homeless entry is given up. That is rare below the highest loads,
// and saves the others 4% of their time.
template <class Record, unsigned THREADS, bool HOUSES>
struct Merger {
  using Records = Chunk<Record, THREADS>;
  const merge_pass &pass;
  Workspace<Record, THREADS> &shared;
  uint64_t flip;
  bool blank, packed;
  uint32_t changes;

  // Returns the records that found their key. All search before any writes, and each keeps its
  // slot's offset in place of its tag; the offset's lowest bit is free for once_filled.
  __device__ uint32_t update_present(Records &chunk, uint32_t waiting) {
    char *page = shared.page.bytes();
    const uint32_t found = chunk.select(waiting, [&](Record &record) {
      const page_hit hit = page_find(Record::shape(), page, record.flipped(flip).tag, false);
      if (hit.slot) record.words[0] = static_cast<uint32_t>(hit.slot - page) | hit.once_filled;
      return hit.slot != nullptr;
    });
    if (pass.op.action == INSERT) return found;
    __syncthreads();
    return chunk.select(found, [&](Record record) {
      const auto offset = static_cast<uint32_t>(record.tag());
      shared.page.note_change(offset);
      return update_slot(Record::shape(), &pass.table, &pass.op, page + (offset & ~1U), offset & 1,
                         record.value());
    });
  }

  __device__ bool has_homeless() const { return HOUSES && shared.homeless.count > 0; }

  __device__ bool any_homeless(const Records &chunk, uint32_t set, bool first_round) const {
    const bool in_overflow = first_round && pass.table.overflow.live > 0;
    if (!in_overflow && !has_homeless()) return false;
    bool found = false;
    Records::for_each(set, [&](uint32_t index) {
      const uint64_t hash = chunk.source[index].tag();
      found |= (HOUSES && shared.homeless.has(hash)) ||
               (in_overflow && overflow_find(Record::shape(), &pass.table.overflow, hash) >= 0);
    });
    return __syncthreads_or(found);
  }

  // False if an entry was lost.
  __device__ bool add(Records &chunk, uint32_t elected) {
    const auto house = [&](entry e) {
      return HOUSES && shared.homeless.take({e.tag ^ flip, e.value});
    };
    return !shared.page.add(chunk, elected, flip, house) ||
           (HOUSES && shared.homeless.count <= Homeless::ROOM);
  }

  // Leaves in `absent` the records that did not find their key. False if the page must be given up.
  __device__ bool apply(Records &chunk, uint32_t waiting, uint32_t &absent) {
    absent = 0;
    for (uint32_t round = 0;; round++) {
      const uint32_t present = blank ? 0 : update_present(chunk, waiting);
      waiting ^= present;
      if (any_homeless(chunk, waiting, round == 0)) return false;
      if (pass.op.action == ERASE) {
        changes += __popc(present);
        absent = waiting;
        __syncthreads();
        return true;
      }
      for (unsigned i = threadIdx.x; i < (1 << FILTER_BITS) / 4; i += THREADS) {
        shared.filter[i] = uint4{};
      }
      if (!__syncthreads_or(waiting != 0)) return true;
      if (!packed) {
        shared.page.pack();
        __syncthreads();
      }
      packed = true;
      blank = false;
      const uint32_t elected = chunk.select(
          waiting, [&](Record record) { return win_election(shared.filter, record.tag(), round); });
      if (!add(chunk, elected)) return false;
      changes += __popc(elected);
      absent |= elected;
      waiting ^= elected;
      chunk.reload(waiting);
    }
  }

  // Counts the page's changes against the table's room. False if they do not fit.
  __device__ bool commit() {
    const uint32_t in_warp = warp_sum(changes);
    if (threadIdx.x % WARP == 0 && in_warp > 0) atomicAdd(&shared.changes, in_warp);
    __syncthreads();
    changes = shared.changes;
    const bool counts = threadIdx.x == 0 && changes > 0;
    if (pass.room >= 0 &&
        __syncthreads_or(counts &&
                         atomic_count(&pass.counts->count, changes) + changes > pass.room)) {
      return false;
    }
    if (has_homeless() && !shared.homeless.move_to_overflow(Record::shape(), pass.table.overflow,
                                                            &pass.counts->homeless)) {
      return false;
    }
    if (counts) {
      atomic_count(pass.op.action == ERASE ? &pass.counts->erased : &pass.counts->added, changes);
    }
    return true;
  }

  __device__ void spill(uint32_t first, uint32_t size) {
    const record_arena &arena = pass.arena;
    if (threadIdx.x == 0) {
      shared.spill_first =
          arena.spill_first + static_cast<uint32_t>(atomic_count(arena.spilled, size));
    }
    __syncthreads();
    auto *records = reinterpret_cast<Record *>(arena.records);
    for (uint32_t i = threadIdx.x; i < size; i += THREADS) {
      records[shared.spill_first + i] = records[first + i];
      if (arena.origins) arena.origins[shared.spill_first + i] = arena.origins[first + i];
    }
  }

  __device__ void report(uint32_t first, uint32_t loaded, uint32_t absent) const {
    Records::for_each(pass.usually_absent ? loaded ^ absent : absent, [&](uint32_t index) {
      atomic_set_bit(pass.unusual, pass.arena.origins[first + index]);
    });
  }
};

template <class Record>
__device__ page_ref page_of_bin(const merge_pass &pass, uint32_t bin) {
  const uint32_t per_segment = pass.table.segments[0].pages;
  const uint32_t page = pass.first_page + bin;
  return page_in(Record::shape(), &pass.table, page / per_segment, page % per_segment);
}

// Few blocks share a multiprocessor, so each spares a later one its wait for main memory.
template <class Record>
__device__ void prefetch_bin(const merge_pass &pass, uint32_t bin) {
  const uint32_t size = bin < pass.pages.bins ? bin_size(pass.pages, bin) : 0;
  if (size == 0) return;
  prefetch(slot_at(Record::shape(), pass.arena.records, pass.pages.first + bin * pass.pages.room),
           (min(size * uint32_t{sizeof(Record)}, uint32_t{PAGE_BYTES}) + 15) / 16 * 16);
  if (!pass.pages_are_empty) prefetch(page_of_bin<Record>(pass, bin).slots, PAGE_BYTES);
}

template <class Record, unsigned THREADS, bool HOUSES>
__global__ __launch_bounds__(THREADS, PAGE_BLOCKS<THREADS>) void merge(
    const __grid_constant__ merge_pass pass, uint32_t lookahead) {
  if (threadIdx.x == THREADS - 1) prefetch_bin<Record>(pass, blockIdx.x + lookahead);
  const uint32_t size = bin_size(pass.pages, blockIdx.x);
  if (size == 0) return;
  const uint32_t first = pass.pages.first + blockIdx.x * pass.pages.room;
  const page_ref home = page_of_bin<Record>(pass, blockIdx.x);
  const Record *records = reinterpret_cast<const Record *>(pass.arena.records) + first;
  auto &shared = dynamic_shared<Workspace<Record, THREADS>>();
  Merger<Record, THREADS, HOUSES> merger = {
      pass, shared, home.flip, pass.pages_are_empty, pass.pages_are_empty, 0};

  Chunk<Record, THREADS> chunk;
  uint32_t loaded = chunk.load(records, size);
  if (pass.pages_are_empty) {
    shared.page.clear();
  } else {
    shared.page.load(home.slots);
  }
  if (threadIdx.x == 0) shared.changes = 0;
  if (HOUSES && threadIdx.x == 0) shared.homeless.count = 0;
  __syncthreads();

  for (uint32_t done = 0;; loaded = chunk.load(records + done, size - done)) {
    uint32_t absent = 0;
    if (!merger.apply(chunk, loaded, absent)) return merger.spill(first, size);
    if (pass.unusual) merger.report(first + done, loaded, absent);
    done += chunk.LENGTH;
    if (done >= size) break;
  }
  if (!merger.commit()) return merger.spill(first, size);
  if (!pass.counts_only) shared.page.store(home.slots, !pass.pages_are_empty);
}

constexpr unsigned OUTCOMES_A_THREAD = 8;

__global__ void write_outcomes(const uint32_t *unusual, bool usually_absent, uint8_t *outcome,
                               int64_t n) {
#pragma unroll
  for (unsigned j = 0; j < OUTCOMES_A_THREAD; j++) {
    const int64_t i = (int64_t{blockIdx.x} * OUTCOMES_A_THREAD + j) * PAGE_THREADS + threadIdx.x;
    if (i >= n) return;
    const bool is_usual = (__ldg(unusual + i / 32) >> i % 32 & 1) == 0;
    outcome[i] = is_usual == usually_absent ? ROOST_ABSENT : ROOST_PRESENT;
  }
}

template <class Record, unsigned THREADS>
void launch_blocks_of(gpu_queue *queue, const merge_pass &pass) {
  launch(queue, pass.houses ? merge<Record, THREADS, true> : merge<Record, THREADS, false>,
         pass.pages.bins, THREADS, sizeof(Workspace<Record, THREADS>), pass,
         static_cast<uint32_t>(queue->processors));
}

// With a short bin, a block mostly waits. Smaller blocks then keep more pages in hand, if their
// shared memory allows. Pages of 16-byte slots gain nothing by that.
template <class Record>
void launch_blocks(gpu_queue *queue, const merge_pass &pass) {
  constexpr unsigned FEW = PAGE_THREADS / 2;
  if constexpr (sizeof(Record) < 16) {
    const bool more_fit =
        3 * sizeof(Workspace<Record, FEW>) <= static_cast<size_t>(queue->shared_bytes);
    if (more_fit && pass.pages.room <= Chunk<Record, FEW>::LENGTH)
      return launch_blocks_of<Record, FEW>(queue, pass);
  }
  launch_blocks_of<Record, PAGE_THREADS>(queue, pass);
}

}  // namespace

void launch_merge(gpu_queue *queue, const merge_pass *pass) {
  with_slot_type(pass->table.shape,
                 [&](auto record) { launch_blocks<decltype(record)>(queue, *pass); });
}

void launch_outcomes(gpu_queue *queue, const merge_pass *pass, uint8_t *outcome, int64_t n) {
  launch(queue, write_outcomes, blocks_for(n, int64_t{OUTCOMES_A_THREAD} * PAGE_THREADS),
         PAGE_THREADS, 0, pass->unusual, pass->usually_absent, outcome, n);
}
