// One pass of the sort by hash. A block orders a tile of records in shared memory, reserves room in
// each bin with one atomic, and writes whole runs.
#include <cub/block/block_scan.cuh>

#include "launch.cuh"

namespace {

constexpr unsigned THREADS = SPLIT_WAYS;  // a thread looks after each bin

template <class Record>
constexpr unsigned ITEMS = sizeof(Record) == 16 ? 8 : 16;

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
  for (Record &record : held)
    record.words[0] = hash_of_key(record.tag(), shape.word, pass.table.seed);
}

// Where a run goes, given what its bin was offered before. A run that does not fit is spilled
// whole.
__device__ uint32_t place_run(const split_pass &pass, uint32_t bin, uint32_t before,
                              uint32_t length) {
  if (before + length <= pass.to.room) return pass.to.first + bin * pass.to.room + before;
  if (before <= pass.to.room) pass.to.taken[bin] = before;
  return pass.arena.spill_first + static_cast<uint32_t>(atomic_count(pass.arena.spilled, length));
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
    return (scale(position, pass.parts) >> pass.shift) - tile.first_bin;
  };

  Record held[ITEMS<Record>];
  uint32_t place[ITEMS<Record>];  // in its run, and then in the ordered tile
  load_tile(pass, tile, held);
  runs.start[threadIdx.x] = 0;
  __syncthreads();
#pragma unroll
  for (unsigned j = 0; j < ITEMS<Record>; j++) {
    if (j * THREADS + threadIdx.x < tile.size)
      place[j] = atomicAdd(&runs.start[bin_of(held[j])], 1);
  }
  __syncthreads();

  const uint32_t bin = tile.first_bin + threadIdx.x;
  const uint32_t length = runs.start[threadIdx.x];
  const uint32_t before = length > 0 ? atomicAdd(&pass.to.offered[bin], length) : 0;
  uint32_t start = 0;
  Scan(runs.scan).ExclusiveSum(length, start);
  runs.start[threadIdx.x] = start;
  __syncthreads();
#pragma unroll
  for (unsigned j = 0; j < ITEMS<Record>; j++) {
    if (j * THREADS + threadIdx.x >= tile.size) continue;
    place[j] += runs.start[bin_of(held[j])];
    ordered[place[j]] = held[j];
    if (pass.arena.origins) sources[place[j]] = j * THREADS + threadIdx.x;
  }
  if (length > 0) runs.shift[threadIdx.x] = place_run(pass, bin, before, length) - start;
  __syncthreads();

  if (pass.places) {
#pragma unroll
    for (unsigned j = 0; j < ITEMS<Record>; j++) {
      const uint32_t i = j * THREADS + threadIdx.x;
      if (i < tile.size) pass.places[tile.first + i] = place[j] + runs.shift[bin_of(held[j])];
    }
  }
#pragma unroll 4
  for (uint32_t i = threadIdx.x; i < tile.size; i += THREADS) {
    const Record record = ordered[i];
    const uint32_t to = i + runs.shift[bin_of(record)];
    reinterpret_cast<Record *>(pass.arena.records)[to] = record;
    if (pass.arena.origins) {
      const uint32_t source = tile.first + sources[i];
      pass.arena.origins[to] = pass.from.bins > 0 ? pass.arena.origins[source] : source;
    }
  }
}

}  // namespace

void launch_split(gpu_queue *queue, const split_pass *pass) {
  with_slot_type(pass->arena.shape, [&](auto record) {
    using Record = decltype(record);
    const size_t record_bytes = sizeof(Record) + (pass->arena.origins ? sizeof(uint16_t) : 0);
    uint32_t length = THREADS * ITEMS<Record>;
    while (length * record_bytes + sizeof(Runs) > static_cast<size_t>(queue->shared_bytes)) {
      length -= THREADS;
    }
    const bool binned = pass->from.bins > 0;
    const unsigned tiles = blocks_for(binned ? pass->from.room : pass->inputs.n, length);
    launch(queue, split<Record>, tiles * (binned ? pass->from.bins : 1), THREADS,
           length * record_bytes, *pass, length, tiles);
  });
}
