// Brings equal keys together without sorting them. Splits have filled the bins, and a block groups
// each with a hash table in shared memory.
#include <cub/block/block_scan.cuh>

#include "launch.cuh"

namespace {

constexpr unsigned THREADS = 512;
#if __CUDA_ARCH__ == 750
constexpr unsigned BLOCKS = 1;  // to a multiprocessor
#else
constexpr unsigned BLOCKS = 3;
#endif
constexpr unsigned CELLS = 2 * GROUPED_BIN;
constexpr unsigned CELLS_A_THREAD = CELLS / THREADS;
constexpr unsigned CHUNK = LONGEST_ORDERED_BIN;  // records that the block holds at once
constexpr unsigned ITEMS = CHUNK / THREADS;

// A count of groups above a count of records, so that one addition serves both.
constexpr uint32_t ONE_GROUP = LONGEST_GROUPED_BIN;
static_assert(uint64_t{ONE_GROUP} * (CELLS + 1) <= UINT32_MAX, "a bin's totals share a word");

using Scan = cub::BlockScan<uint32_t, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;

template <class Word>
struct Workspace {
  union {
    Word tags[CELLS];
    struct {  // by groups, once a bin of one chunk has no more use for the tags
      Word values[CHUNK];
      uint32_t origins[CHUNK];
    } staged;
  };
  alignas(16) uint32_t cells[CELLS];  // a key's records; later its group and its next place
  uint16_t cell_of[CHUNK];            // each staged record
  Scan::TempStorage scan;
  uint32_t first_group, first_place;  // among those of all bins
};

template <class Record>
struct Grouper {
  using Word = Record::Word;
  const group_pass &pass;
  Workspace<Word> &shared;
  const Record *records;
  uint32_t size;
  Word no_tag;  // of another bin
  Record held[ITEMS];

  __device__ static uint32_t index(unsigned item) { return item * THREADS + threadIdx.x; }

  __device__ void load(uint32_t done) {
#pragma unroll
    for (unsigned j = 0; j < ITEMS; j++) held[j] = records[min(done + index(j), size - 1)];
  }

  template <class Function>
  __device__ void for_each_held(uint32_t done, Function function) {
#pragma unroll
    for (unsigned j = 0; j < ITEMS; j++) {
      if (done + index(j) < size) function(held[j], done + index(j));
    }
  }

  // Puts the number of the key's cell in place of the record's tag.
  __device__ void find_cell(Record &record) const {
    const Word tag = record.tag();
    uint32_t cell = cell_of_hash(tag, CELLS);
    uint32_t tries = 0;
    for (; tries < CELLS; tries++, cell = (cell + 1) % CELLS) {
      Word seen = shared.tags[cell];
      if (seen == no_tag) seen = atomic_swap_if(&shared.tags[cell], sizeof tag, no_tag, tag);
      if (seen == no_tag || seen == tag) break;
    }
    if (tries == CELLS) atomic_count(&pass.counts->waiting, 1);
    record.words[0] = cell;
  }

  // Gives each key its group and its places, and writes the groups.
  __device__ void number_cells() const {
    const unsigned first = threadIdx.x * CELLS_A_THREAD;
    uint32_t sizes[CELLS_A_THREAD];
    uint32_t next = 0;
    uint32_t total = 0;
#pragma unroll
    for (unsigned j = 0; j < CELLS_A_THREAD; j++) {
      sizes[j] = shared.cells[first + j] > 0 ? ONE_GROUP + shared.cells[first + j] : 0;
      next += sizes[j];
    }
    Scan(shared.scan).ExclusiveSum(next, next, total);
    if (threadIdx.x == 0) {
      const uint32_t groups = total / ONE_GROUP;
      const int64_t before = atomic_count(&pass.counts->count, int64_t{groups} << 32 | size);
      shared.first_group = static_cast<uint32_t>(before >> 32);
      shared.first_place = static_cast<uint32_t>(before);
      if (shared.first_place + size == pass.pairs.n) {
        pass.starts[shared.first_group + groups] = shared.first_place + size;
      }
    }
    __syncthreads();
#pragma unroll
    for (unsigned j = 0; j < CELLS_A_THREAD; next += sizes[j++]) {
      shared.cells[first + j] = next;
      if (sizes[j] == 0) continue;
      const int64_t group = shared.first_group + next / ONE_GROUP;
      pass.starts[group] = shared.first_place + next % ONE_GROUP;
      store_word(static_cast<char *>(pass.pairs.sorted_keys) + group * pass.pairs.key_size,
                 pass.pairs.key_size,
                 key_of_hash(shared.tags[first + j], sizeof(Word), pass.pairs.seed));
    }
  }

  __device__ void write(uint32_t place, uint32_t group, Word value) const {
    const int64_t at = shared.first_place + place;
    pass.sorted_groups[at] = shared.first_group + group;
    store_word(static_cast<char *>(pass.pairs.sorted_values) + at * pass.pairs.value_size,
               pass.pairs.value_size, value);
  }

  __device__ const uint32_t *origins_of_bin() const {
    const record_arena &arena = pass.arena;
    return arena.origins
               ? arena.origins + (records - reinterpret_cast<const Record *>(arena.records))
               : nullptr;
  }

  // Where a staged record belongs among its group's, which follow those of the cell before.
  __device__ uint32_t place_in_order(uint32_t i, uint32_t cell) const {
    const uint32_t *origins = shared.staged.origins;
    const uint32_t start = cell > 0 ? shared.cells[cell - 1] % ONE_GROUP : 0;
    const uint32_t end = shared.cells[cell] % ONE_GROUP;
    uint32_t place = start;
#pragma unroll 4
    for (uint32_t at = start; at < end; at++) place += origins[at] < origins[i];
    return place;
  }

  __device__ void write_through_shared() {
    const uint32_t *origins = origins_of_bin();
    for_each_held(0, [&](Record record, uint32_t i) {
      const uint32_t place = atomicAdd(&shared.cells[record.tag()], 1) % ONE_GROUP;
      shared.staged.values[place] = record.value();
      shared.cell_of[place] = record.tag();
      if (origins) shared.staged.origins[place] = origins[i];
    });
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < size; i += THREADS) {
      const uint32_t cell = shared.cell_of[i];
      write(origins ? place_in_order(i, cell) : i, shared.cells[cell] / ONE_GROUP,
            shared.staged.values[i]);
    }
  }

  // Only keys with many records make a bin this long, so its writes fall into few runs.
  __device__ void write_directly() {
    for (uint32_t done = 0; done < size; done += CHUNK) {
      load(done);
      for_each_held(done, [&](Record &record, uint32_t) {
        find_cell(record);
        const uint32_t next = atomicAdd(&shared.cells[record.tag()], 1);
        write(next % ONE_GROUP, next / ONE_GROUP, record.value());
      });
    }
  }
};

// After the splits, each bin's count stands at its end.
template <class Record>
__device__ const Record *bin_start(const group_pass &pass, uint32_t bin) {
  return reinterpret_cast<const Record *>(pass.arena.records) + pass.bins.first +
         (bin > 0 ? pass.bins.offered[bin - 1] : 0);
}

template <class Record>
__global__ __launch_bounds__(THREADS,
                             BLOCKS) void group_bins(const __grid_constant__ group_pass pass,
                                                     uint32_t lookahead) {
  using Word = Record::Word;
  const uint32_t later = blockIdx.x + lookahead;
  if (threadIdx.x == THREADS - 1 && later < pass.bins.bins) {
    prefetch_between(bin_start<Record>(pass, later), bin_start<Record>(pass, later + 1));
  }
  const Record *records = bin_start<Record>(pass, blockIdx.x);
  const auto size = static_cast<uint32_t>(bin_start<Record>(pass, blockIdx.x + 1) - records);
  if (size == 0) return;
  auto &shared = dynamic_shared<Workspace<Word>>();
  const Word no_tag = blockIdx.x == 0 ? ~Word{0} : 0;
  Grouper<Record> grouper = {pass, shared, records, size, no_tag, {}};
  grouper.load(0);
  const uint32_t *origins = grouper.origins_of_bin();
  if (threadIdx.x == 0 && origins) prefetch_between(origins, origins + size);
  for (unsigned i = threadIdx.x; i < CELLS; i += THREADS) {
    shared.tags[i] = no_tag;
    shared.cells[i] = 0;
  }
  __syncthreads();
  for (uint32_t done = 0;; grouper.load(done)) {
    grouper.for_each_held(done, [&](Record &record, uint32_t) {
      grouper.find_cell(record);
      atomicAdd(&shared.cells[record.tag()], 1);
    });
    done += CHUNK;
    if (done >= size) break;
  }
  __syncthreads();
  grouper.number_cells();
  __syncthreads();
  if (size <= CHUNK) {
    grouper.write_through_shared();
  } else {
    grouper.write_directly();
  }
}

}  // namespace

void launch_grouping(gpu_queue *queue, const group_pass *pass) {
  with_pair_type(pass->arena.shape, [&](auto record) {
    using Record = decltype(record);
    launch(queue, group_bins<Record>, pass->bins.bins, THREADS,
           sizeof(Workspace<typename Record::Word>), *pass,
           static_cast<uint32_t>(BLOCKS * queue->processors));
  });
}
