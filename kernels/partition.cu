// The stable partition of a piece by owner. One kernel counts each tile's rows for each owner, a
// prefix sum turns the counts into the places of those runs, and a second kernel sorts each tile in
// shared memory and writes its runs whole.
#include <algorithm>
#include <cub/block/block_scan.cuh>

#include "launch.cuh"

namespace {

constexpr unsigned THREADS = 512;
constexpr unsigned WARPS = THREADS / WARP;
constexpr unsigned FEW_ITEMS = 8, MORE_ITEMS = 16, MOST_ITEMS = 32;  // to a thread
constexpr unsigned SOURCE_BITS = 14;                                 // enough for the longest tile
constexpr unsigned BAND = 32;                                        // tiles
constexpr unsigned DIGIT_BITS = 5;          // a lane looks after each digit
constexpr unsigned COUNTED_AT_ONCE = 4096;  // owners

// To a multiprocessor. One of sm_75 has no threads for a third.
#if __CUDA_ARCH__ >= 800
template <unsigned ITEMS>
constexpr unsigned BLOCKS = ITEMS == FEW_ITEMS ? 3 : MOST_ITEMS / ITEMS;
#else
template <unsigned ITEMS>
constexpr unsigned BLOCKS = ITEMS == FEW_ITEMS ? 2 : MOST_ITEMS / ITEMS;
#endif

template <unsigned ITEMS>
constexpr unsigned COUNTING_BLOCKS = std::max(BLOCKS<ITEMS>, 2U);

using Scan = cub::BlockScan<uint32_t, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;

// A label is a row's owner above its place in the tile, its source.
struct Tiling {
  uint32_t length, tiles, bands;
  uint32_t lookahead;  // to a tile whose keys a block asks for
  unsigned source_bits, owner_bits;
  uint32_t *runs;       // for each tile, one an owner: its length, and then its place
  uint32_t *band_runs;  // the same for each owner, one a band, which is the order of the places
};

template <unsigned ITEMS>
struct TileMemory {
  uint2 stage[THREADS * ITEMS];  // one column, in the order of the input
  uint32_t labels[THREADS * ITEMS];
  uint32_t digit_starts[WARP][WARPS + 1];  // padded, to spread a warp over the banks
  Scan::TempStorage scan;
};

// Rows of these sizes pass through the stage. Others are copied to their places afterwards.
__host__ __device__ bool is_narrow(int size) { return size == 4 || size == 8; }

template <class Function>
__device__ void with_narrow_type(int size, Function function) {
  if (size == 4) function(uint32_t{});
  if (size == 8) function(uint2{});
}

// Each warp holds a stretch of the tile, so that a stable rank needs only the warps' totals.
template <unsigned ITEMS>
struct Tile {
  size_t first;
  uint32_t size;

  __device__ Tile(const partition &piece, const Tiling &tiling)
      : first(blockIdx.x * tiling.length),
        size(min(static_cast<uint32_t>(piece.n - first), tiling.length)) {}

  __device__ static uint32_t item(unsigned j) {
    return threadIdx.x / WARP * (ITEMS * WARP) + threadIdx.x % WARP + j * WARP;
  }

  // Written so that all of a thread's items share one register, as their addresses do below.
  __device__ bool has(unsigned j) const {
    return static_cast<int>(j * WARP) < static_cast<int>(size - item(0));
  }

  template <class Row>
  __device__ void load(const char *column, Row (&held)[ITEMS]) const {
    const Row *rows = reinterpret_cast<const Row *>(column) + first + item(0);
#pragma unroll
    for (unsigned j = 0; j < ITEMS; j++, rows += WARP) held[j] = has(j) ? __ldcs(rows) : Row{};
  }

  // Leaves narrow keys in the stage, if there is one.
  __device__ void find_owners(const partition &piece, uint32_t (&owners)[ITEMS],
                              void *stage) const {
    with_narrow_type(piece.key_size, [&](auto type) {
      decltype(type) keys[ITEMS];
      load(piece.keys, keys);
#pragma unroll
      for (unsigned j = 0; j < ITEMS; j++) {
        if (stage) static_cast<decltype(type) *>(stage)[item(j)] = keys[j];
        owners[j] = owner_of_key(&keys[j], sizeof type, piece.owners);
      }
    });
    if (is_narrow(piece.key_size)) return;
#pragma unroll
    for (unsigned j = 0; j < ITEMS; j++) {
      const char *key = piece.keys + (first + item(j)) * piece.key_size;
      owners[j] = has(j) ? owner_of_key(key, piece.key_size, piece.owners) : 0;
    }
  }
};

template <unsigned ITEMS>
__global__ __launch_bounds__(THREADS, COUNTING_BLOCKS<ITEMS>) void count_runs(
    const __grid_constant__ partition piece, const __grid_constant__ Tiling tiling) {
  __shared__ uint32_t lengths[COUNTED_AT_ONCE];
  const Tile<ITEMS> tile(piece, tiling);
  uint32_t owners[ITEMS];
  tile.find_owners(piece, owners, nullptr);
  const auto end = static_cast<uint32_t>(piece.owners);
  for (uint32_t first = 0; first < end; first += COUNTED_AT_ONCE) {
    const uint32_t counted = min(end - first, COUNTED_AT_ONCE);
    for (uint32_t i = threadIdx.x; i < counted; i += THREADS) lengths[i] = 0;
    __syncthreads();
#pragma unroll
    for (unsigned j = 0; j < ITEMS; j++) {
      const uint32_t i = owners[j] - first;
      if (tile.has(j) && i < counted) atomicAdd(&lengths[i], 1);
    }
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < counted; i += THREADS) {
      tiling.runs[blockIdx.x * end + first + i] = lengths[i];
    }
  }
}

// A thread takes one owner's runs in a band of tiles. It sums their lengths, or once the sums have
// become places, deals those out. So the tiles read and write their runs side by side.
template <bool DEALS>
__global__ void walk_bands(const Tiling tiling, uint32_t owners) {
  const auto band = static_cast<uint32_t>(grid_index() / owners);
  const auto owner = static_cast<uint32_t>(grid_index() % owners);
  if (band >= tiling.bands) return;
  uint32_t *runs = tiling.runs + (band * BAND * owners + owner);
  const uint32_t tiles = min(BAND, tiling.tiles - band * BAND);
  uint32_t lengths[BAND];
#pragma unroll
  for (unsigned j = 0; j < BAND; j++) lengths[j] = j < tiles ? runs[j * owners] : 0;
  uint32_t &of_band = tiling.band_runs[owner * tiling.bands + band];
  uint32_t sum = DEALS ? of_band : 0;
#pragma unroll
  for (unsigned j = 0; j < BAND; sum += lengths[j++]) {
    if (DEALS && j < tiles) runs[j * owners] = sum;
  }
  if (!DEALS) of_band = sum;
}

// The lanes whose digit is this lane's number.
__device__ unsigned lanes_with_my_digit(uint32_t label, unsigned shift) {
  unsigned lanes = ALL_LANES;
#pragma unroll
  for (unsigned bit = 0; bit < DIGIT_BITS; bit++) {
    const unsigned flip = threadIdx.x >> bit & 1 ? 0 : ALL_LANES;
    lanes &= __ballot_sync(ALL_LANES, (label & (1U << shift) << bit) != 0) ^ flip;
  }
  return lanes;
}

// One stable pass of a radix sort. The result is both in the threads and in memory.labels. A
// shuffle reads only the low bits of a lane's number, so digits need no mask.
template <unsigned ITEMS>
__device__ void sort_by_digit(TileMemory<ITEMS> &memory, uint32_t (&labels)[ITEMS],
                              unsigned shift) {
  const unsigned lane = threadIdx.x % WARP;
  // Among the warp's labels with the same digit. Two share a register, since registers are short.
  uint32_t ranks[ITEMS / 2] = {};
  uint32_t seen = 0;
#pragma unroll
  for (unsigned j = 0; j < ITEMS; j++) {
    const auto digit = static_cast<int>(labels[j] >> shift);
    const unsigned lanes = lanes_with_my_digit(labels[j], shift);
    const unsigned equals = __shfl_sync(ALL_LANES, lanes, digit);
    const uint32_t rank = __shfl_sync(ALL_LANES, seen, digit) + __popc(equals & ((1U << lane) - 1));
    ranks[j / 2] = __byte_perm(ranks[j / 2], rank, 0x5432);
    seen += __popc(lanes);
  }
  uint32_t &of_my_digit = memory.digit_starts[lane][threadIdx.x / WARP];
  of_my_digit = seen;
  __syncthreads();
  uint32_t &scanned = memory.digit_starts[threadIdx.x / WARPS][threadIdx.x % WARPS];
  uint32_t start = 0;
  Scan(memory.scan).ExclusiveSum(scanned, start);
  scanned = start;
  __syncthreads();
  start = of_my_digit;
#pragma unroll
  for (unsigned j = 0; j < ITEMS; j++) {
    const uint32_t rank = j % 2 ? ranks[j / 2] >> 16 : ranks[j / 2] & 0xffff;
    memory.labels[__shfl_sync(ALL_LANES, start, static_cast<int>(labels[j] >> shift)) + rank] =
        labels[j];
  }
  __syncthreads();
#pragma unroll
  for (unsigned j = 0; j < ITEMS; j++) labels[j] = memory.labels[Tile<ITEMS>::item(j)];
}

// Where the run that holds sorted[at] begins.
__device__ uint32_t find_run(const uint32_t *sorted, uint32_t at, unsigned source_bits) {
  const uint32_t least_label = sorted[at] >> source_bits << source_bits;
  uint32_t low = 0;
  while (low < at) {
    const uint32_t middle = (low + at) / 2;
    if (sorted[middle] < least_label) {
      low = middle + 1;
    } else {
      at = middle;
    }
  }
  return low;
}

// The place in the whole piece of each row of the sorted tile.
template <unsigned ITEMS>
__device__ void find_places(const partition &piece, const Tiling &tiling, const uint32_t *sorted,
                            const uint32_t (&labels)[ITEMS], uint32_t (&places)[ITEMS]) {
  const unsigned lane = threadIdx.x % WARP;
#pragma unroll
  for (unsigned j = 0; j < ITEMS; j++) {
    const uint32_t owner = min(labels[j] >> tiling.source_bits, piece.owners - 1U);
    places[j] = __ldg(tiling.runs + (blockIdx.x * piece.owners + owner));
  }
  uint32_t open_run = find_run(sorted, Tile<ITEMS>::item(0) - lane, tiling.source_bits);
#pragma unroll
  for (unsigned j = 0; j < ITEMS; j++) {
    const uint32_t i = Tile<ITEMS>::item(j);
    const bool begins_run = (sorted[max(i, 1U) - 1] ^ sorted[i]) >> tiling.source_bits != 0;
    const unsigned beginnings = __ballot_sync(ALL_LANES, begins_run) << (WARP - 1 - lane);
    const uint32_t run = beginnings ? i - __clz(static_cast<int>(beginnings)) : open_run;
    places[j] += i - run;
    open_run = __shfl_sync(ALL_LANES, run, WARP - 1);
  }
}

template <unsigned ITEMS>
__device__ void write_tile(const partition &piece, const Tiling &tiling, const Tile<ITEMS> &tile,
                           TileMemory<ITEMS> &memory, const uint32_t (&places)[ITEMS]) {
  const auto for_each_row = [&](auto function) {
#pragma unroll
    for (unsigned j = 0; j < ITEMS; j++) {
      const uint32_t source = memory.labels[tile.item(j)] & ((1U << tiling.source_bits) - 1);
      if (tile.has(j)) function(j, source);
    }
  };
  const auto write_stage = [&](auto type, void *column) {
    for_each_row([&](unsigned j, uint32_t source) {
      static_cast<decltype(type) *>(column)[places[j]] =
          reinterpret_cast<const decltype(type) *>(memory.stage)[source];
    });
  };
  with_narrow_type(piece.key_size, [&](auto type) { write_stage(type, piece.split_keys); });
  with_narrow_type(piece.values ? piece.value_size : 0, [&](auto type) {
    decltype(type) values[ITEMS];
    tile.load(piece.values, values);
    __syncthreads();
#pragma unroll
    for (unsigned j = 0; j < ITEMS; j++) {
      reinterpret_cast<decltype(type) *>(memory.stage)[tile.item(j)] = values[j];
    }
    __syncthreads();
    write_stage(type, piece.split_values);
  });
  if (!piece.wants_places) return;
  auto *by_source = reinterpret_cast<uint32_t *>(memory.stage);
  __syncthreads();
  for_each_row([&](unsigned j, uint32_t source) { by_source[source] = places[j]; });
  __syncthreads();
  for_each_row([&](unsigned j, uint32_t) {
    __stcs(piece.places + tile.first + tile.item(0) + size_t{j} * WARP, by_source[tile.item(j)]);
  });
}

// A column of few bytes keeps too few loads in flight. A longer one would crowd the cache.
__device__ void prefetch_if_narrow(const partition &piece, const Tiling &tiling, uint32_t tile,
                                   const char *column, int size) {
  if (tiling.length * size > FEW_ITEMS * THREADS * 4) return;
  prefetch_rows(column, size, piece.n, int64_t{tile} * tiling.length, tiling.length);
}

template <unsigned ITEMS>
__global__ __launch_bounds__(THREADS,
                             BLOCKS<ITEMS>) void write_runs(const __grid_constant__ partition piece,
                                                            const __grid_constant__ Tiling tiling) {
  auto &memory = dynamic_shared<TileMemory<ITEMS>>();
  const Tile<ITEMS> tile(piece, tiling);
  if (threadIdx.x == 0) {
    prefetch_if_narrow(piece, tiling, blockIdx.x, piece.values, piece.value_size);
    prefetch_if_narrow(piece, tiling, blockIdx.x + tiling.lookahead, piece.keys, piece.key_size);
  }
  uint32_t labels[ITEMS];
  tile.find_owners(piece, labels, memory.stage);
#pragma unroll
  for (unsigned j = 0; j < ITEMS; j++) {
    // What lies past the tile's end stays there.
    labels[j] = tile.has(j) ? labels[j] << tiling.source_bits | tile.item(j) : ~0U;
  }
#pragma unroll 1
  for (unsigned bit = 0; bit < tiling.owner_bits; bit += DIGIT_BITS) {
    sort_by_digit(memory, labels, tiling.source_bits + bit);
  }
  uint32_t places[ITEMS];
  find_places(piece, tiling, memory.labels, labels, places);
  write_tile(piece, tiling, tile, memory, places);

  for (int64_t owner = grid_index(); owner <= piece.owners; owner += grid_size()) {
    piece.starts[owner] =
        owner < piece.owners ? tiling.runs[owner] : static_cast<uint32_t>(piece.n);
  }
}

template <unsigned ITEMS>
bool fits(const gpu_queue *queue) {
  return static_cast<size_t>(queue->shared_bytes) >= sizeof(TileMemory<ITEMS>);
}

// Many owners make short runs, and then a longer tile is worth having fewer blocks at work.
Tiling tiling_of(const gpu_queue *queue, int64_t n, int owners) {
  unsigned items = FEW_ITEMS;
  if (owners > 128 && fits<MORE_ITEMS>(queue)) items = MORE_ITEMS;
  if (owners > 512 && fits<MOST_ITEMS>(queue)) items = MOST_ITEMS;
  unsigned owner_bits = 1;
  while (int64_t{1} << owner_bits < owners) owner_bits++;
  const unsigned source_bits = std::min(SOURCE_BITS, 32 - owner_bits);
  const uint32_t length = std::min(THREADS * items, 1U << source_bits);
  const uint32_t tiles = blocks_for(n, length);
  return {length,
          tiles,
          blocks_for(tiles, BAND),
          static_cast<uint32_t>(queue->processors),
          source_bits,
          owner_bits,
          nullptr,
          nullptr};
}

// Rounded up, since the prefix sum's workspace follows.
size_t run_bytes(const Tiling &tiling, int owners) {
  const int64_t runs = (int64_t{tiling.tiles} + tiling.bands) * owners;
  return divide_up(runs * int64_t{sizeof(uint32_t)}, 256) * 256;
}

template <unsigned ITEMS>
void launch_passes(gpu_queue *queue, const partition &piece, const Tiling &tiling) {
  const auto owners = static_cast<uint32_t>(piece.owners);
  const int64_t band_runs = int64_t{tiling.bands} * owners;
  launch(queue, count_runs<ITEMS>, tiling.tiles, THREADS, 0, piece, tiling);
  launch(queue, walk_bands<false>, blocks_for(band_runs, 128), 128, 0, tiling, owners);
  launch_prefix_sum(queue, tiling.band_runs, band_runs,
                    static_cast<char *>(piece.workspace) + run_bytes(tiling, piece.owners));
  launch(queue, walk_bands<true>, blocks_for(band_runs, 128), 128, 0, tiling, owners);
  launch(queue, write_runs<ITEMS>, tiling.tiles, THREADS, sizeof(TileMemory<ITEMS>), piece, tiling);
}

}  // namespace

size_t partition_workspace_size(gpu_queue *queue, int64_t n, int owners) {
  const Tiling tiling = tiling_of(queue, n, owners);
  return run_bytes(tiling, owners) + sort_workspace_size(queue, int64_t{tiling.bands} * owners);
}

void launch_partition(gpu_queue *queue, const partition *given) {
  partition piece = *given;
  const bool wide_keys = !is_narrow(piece.key_size);
  const bool wide_values = piece.values && !is_narrow(piece.value_size);
  piece.wants_places |= wide_keys || wide_values;
  Tiling tiling = tiling_of(queue, piece.n, piece.owners);
  tiling.runs = static_cast<uint32_t *>(piece.workspace);
  tiling.band_runs = tiling.runs + size_t{tiling.tiles} * piece.owners;
  if (tiling.length > THREADS * MORE_ITEMS) {
    launch_passes<MOST_ITEMS>(queue, piece, tiling);
  } else if (tiling.length > THREADS * FEW_ITEMS) {
    launch_passes<MORE_ITEMS>(queue, piece, tiling);
  } else {
    launch_passes<FEW_ITEMS>(queue, piece, tiling);
  }
  const auto scatter = [&](char *to, const char *from, int size) {
    const row_copy rows = {piece.n, size, to, piece.places, from, nullptr};
    launch_row_copy(queue, &rows);
  };
  if (wide_keys) scatter(piece.split_keys, piece.keys, piece.key_size);
  if (wide_values) scatter(piece.split_values, piece.values, piece.value_size);
}
