// One pass of the sort by hash, and its reverse. A block orders a tile of records in shared memory,
// reserves room in each bin with one atomic, and writes whole runs.
#include <algorithm>
#include <cub/block/block_scan.cuh>

#include "launch.cuh"

namespace {

constexpr unsigned THREADS = SPLIT_WAYS;  // a thread looks after each bin

constexpr uint32_t DROPPED = UINT32_MAX;
constexpr unsigned MOST_ITEMS = 16;
constexpr unsigned items_a_thread(size_t record_size) { return record_size == 16 ? 8 : MOST_ITEMS; }
template <class Record>
constexpr unsigned ITEMS = items_a_thread(sizeof(Record));

using Scan = cub::BlockScan<uint32_t, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;

struct Runs {
  uint32_t start[SPLIT_WAYS];  // in the ordered tile; before that, the run's length
  uint32_t shift[SPLIT_WAYS];  // from there to the run's place in the arena
  Scan::TempStorage scan;
};

struct Tile {
  uint32_t first, size;  // in the source
  uint32_t first_bin;    // of those that its records can go to
};

__device__ Tile tile_of_block(const split_pass &pass, uint32_t length, uint32_t tiles_per_bin) {
  const uint32_t bin = blockIdx.x / tiles_per_bin;
  const uint32_t offset = blockIdx.x % tiles_per_bin * length;
  const bool binned = pass.from.bins > 0;
  const uint32_t size = binned ? bin_size(pass.from, bin) : static_cast<uint32_t>(pass.inputs.n);
  return {pass.from.first + bin * pass.from.room + offset,
          offset < size ? min(size - offset, length) : 0, bin * pass.ways};
}

// Past the tile's end it loads the last record again, so that no load waits behind a branch.
template <class Record>
__device__ void load_tile(const split_pass &pass, Tile tile, Record (&held)[ITEMS<Record>]) {
  constexpr slot_shape shape = Record::shape();
  const auto source = [&](unsigned j) {
    return tile.first + min(j * THREADS + threadIdx.x, tile.size - 1);
  };
  if (pass.from.bins > 0) {
#pragma unroll
    for (unsigned j = 0; j < ITEMS<Record>; j++) {
      held[j] = reinterpret_cast<const Record *>(pass.arena.records)[source(j)];
    }
    return;
  }
#pragma unroll
  for (unsigned j = 0; j < ITEMS<Record>; j++) {
    held[j] =
        Record::of({input_key(shape, &pass.table, pass.inputs.keys, source(j)),
                    input_value(shape, &pass.table, &pass.op, pass.inputs.values, source(j))});
  }
#pragma unroll
  for (Record &record : held) {
    record.words[0] = hash_of_key(record.tag(), shape.word, pass.table.seed);
  }
}

// Where a run goes, given what its bin was offered before. A run that does not fit is spilled
// whole.
__device__ uint32_t place_run(const split_pass &pass, uint32_t bin, uint32_t before,
                              uint32_t length) {
  if (pass.to.end_to_end) return pass.to.first + before;
  if (before + length <= pass.to.room) return pass.to.first + bin * pass.to.room + before;
  if (before <= pass.to.room) pass.to.taken[bin] = before;
  const auto spilled = static_cast<uint32_t>(atomic_count(pass.arena.spilled, length));
  return pass.arena.spill_first + (pass.discards_spill ? 0 : spilled);
}

template <class Record>
__global__ __launch_bounds__(THREADS, 2) void split(const __grid_constant__ split_pass pass,
                                                    uint32_t tile_length, uint32_t tiles_per_bin) {
  __shared__ Runs runs;
  Record *ordered = &dynamic_shared<Record>();
  auto *sources = reinterpret_cast<uint16_t *>(ordered + tile_length);  // only with origins
  const Tile tile = tile_of_block(pass, tile_length, tiles_per_bin);
  if (tile.size == 0) return;
  const auto bin_of = [&](Record record) {
    const uint32_t position = position_of(Record::shape(), record.tag());
    return ((scale(position, pass.parts) - pass.first_part) >> pass.shift) - tile.first_bin;
  };

  Record held[ITEMS<Record>];
  uint32_t place[ITEMS<Record>];  // in its run, and then in the ordered tile
  load_tile(pass, tile, held);
  runs.start[threadIdx.x] = 0;
  __syncthreads();
#pragma unroll
  for (unsigned j = 0; j < ITEMS<Record>; j++) {
    const bool kept = j * THREADS + threadIdx.x < tile.size && bin_of(held[j]) < pass.ways;
    place[j] = kept ? atomicAdd(&runs.start[bin_of(held[j])], 1) : DROPPED;
  }
  __syncthreads();

  const uint32_t bin = tile.first_bin + threadIdx.x;
  const uint32_t length = runs.start[threadIdx.x];
  const uint32_t before = length > 0 ? atomicAdd(&pass.to.offered[bin], length) : 0;
  uint32_t start = 0;
  uint32_t kept = 0;
  Scan(runs.scan).ExclusiveSum(length, start, kept);
  runs.start[threadIdx.x] = start;
  __syncthreads();
#pragma unroll
  for (unsigned j = 0; j < ITEMS<Record>; j++) {
    if (place[j] == DROPPED) continue;
    place[j] += runs.start[bin_of(held[j])];
    ordered[place[j]] = held[j];
    if (pass.arena.origins) sources[place[j]] = j * THREADS + threadIdx.x;
    if (pass.trail.places) pass.trail.places[tile.first + j * THREADS + threadIdx.x] = place[j];
  }
  const uint32_t shift = length > 0 ? place_run(pass, bin, before, length) - start : 0;
  runs.shift[threadIdx.x] = shift;
  if (pass.trail.runs && threadIdx.x < pass.to.bins) {
    pass.trail.runs[blockIdx.x * pass.to.bins + threadIdx.x] = {start + length, shift};
  }
  __syncthreads();

#pragma unroll 4
  for (uint32_t i = threadIdx.x; i < kept; i += THREADS) {
    const Record record = ordered[i];
    const uint32_t to = i + runs.shift[bin_of(record)];
    reinterpret_cast<Record *>(pass.arena.records)[to] = record;
    if (pass.arena.origins) {
      const uint32_t source = tile.first + sources[i];
      pass.arena.origins[to] = pass.from.bins > 0 ? pass.arena.origins[source] : source;
    }
  }
}

// Reads a tile's runs back into shared memory, and from there deals them to their inputs.
template <class Sorted, class Restored>
__global__ __launch_bounds__(THREADS, 2) void unsplit(const split_trail trail, uint32_t bins,
                                                      uint32_t n, uint32_t tile_length,
                                                      const Sorted *sorted, Restored *restored) {
  __shared__ tile_run runs[SPLIT_WAYS];
  __shared__ uint16_t first_run[THREADS * MOST_ITEMS / WARP];  // for each warp's worth of the tile
  Restored *ordered = &dynamic_shared<Restored>();
  const uint32_t first = blockIdx.x * tile_length;
  const uint32_t size = min(n - first, tile_length);
  if (threadIdx.x < bins) {
    const tile_run *run = trail.runs + blockIdx.x * bins + threadIdx.x;
    runs[threadIdx.x] = *run;
    for (uint32_t w = threadIdx.x > 0 ? (run[-1].end + WARP - 1) / WARP : 0; w * WARP < run->end;
         w++) {
      first_run[w] = threadIdx.x;
    }
  }
  __syncthreads();

  const auto index = [&](unsigned j) { return min(j * THREADS + threadIdx.x, size - 1); };
  Sorted items[MOST_ITEMS];
#pragma unroll
  for (unsigned j = 0; j < MOST_ITEMS; j++) {
    const uint32_t i = index(j);
    const tile_run *run = runs + first_run[i / WARP];
    while (run->end <= i) run++;
    items[j] = __ldg(sorted + (i + run->shift));
  }
#pragma unroll
  for (unsigned j = 0; j < MOST_ITEMS; j++) {
    const uint32_t i = j * THREADS + threadIdx.x;
    if (i < size) ordered[i] = static_cast<Restored>(items[j]);
  }
  uint16_t places[MOST_ITEMS];
#pragma unroll
  for (unsigned j = 0; j < MOST_ITEMS; j++) {
    places[j] = __ldcs(trail.places + first + index(j));
  }
  __syncthreads();
#pragma unroll
  for (unsigned j = 0; j < MOST_ITEMS; j++) {
    const uint32_t i = j * THREADS + threadIdx.x;
    if (i < size) __stcs(restored + first + i, ordered[places[j]]);
  }
}

size_t shared_per_record(const record_arena &arena) {
  return arena.shape.size + (arena.origins ? sizeof(uint16_t) : 0);
}

// The longer a tile, the longer its runs. But a short batch is shared among all multiprocessors,
// unless it leaves a trail, which has room for long tiles only.
uint32_t tile_length(const gpu_queue *queue, const split_pass &pass) {
  const size_t fitting =
      (queue->shared_bytes - sizeof(Runs) - 1024) / shared_per_record(pass.arena);
  unsigned items =
      std::min(items_a_thread(pass.arena.shape.size), static_cast<unsigned>(fitting / THREADS));
  if (pass.from.bins == 0 && !pass.trail.places) {
    items = std::clamp(blocks_for(pass.inputs.n, int64_t{THREADS} * queue->processors), 1U, items);
  }
  return THREADS * items;
}

}  // namespace

void launch_split(gpu_queue *queue, const split_pass *pass) {
  const uint32_t length = tile_length(queue, *pass);
  const bool binned = pass->from.bins > 0;
  const unsigned tiles = blocks_for(binned ? pass->from.room : pass->inputs.n, length);
  with_slot_type(pass->arena.shape, [&](auto record) {
    launch(queue, split<decltype(record)>, tiles * (binned ? pass->from.bins : 1), THREADS,
           length * shared_per_record(pass->arena), *pass, length, tiles);
  });
}

void launch_unsplit(gpu_queue *queue, const split_pass *pass, const void *sorted, int sorted_size,
                    void *restored, int restored_size) {
  const uint32_t length = tile_length(queue, *pass);
  const auto launch_as = [&](auto from, auto to) {
    launch(queue, unsplit<decltype(from), decltype(to)>, blocks_for(pass->inputs.n, length),
           THREADS, length * sizeof to, pass->trail, pass->to.bins,
           static_cast<uint32_t>(pass->inputs.n), length,
           static_cast<const decltype(from) *>(sorted), static_cast<decltype(to) *>(restored));
  };
  if (sorted_size == 1) {
    launch_as(uint8_t{}, uint8_t{});
  } else if (sorted_size == 4) {
    launch_as(uint32_t{}, uint32_t{});
  } else if (restored_size == 4) {
    launch_as(uint64_t{}, uint32_t{});
  } else {
    launch_as(uint64_t{}, uint64_t{});
  }
}
