// Lookups, direct and by region. Four lanes read a bucket together, which costs one request, and
// keep the reads for their four keys in flight at once.
#include "launch.cuh"

namespace {

constexpr unsigned THREADS = 256;
constexpr unsigned QUAD = BUCKET_BYTES / sizeof(uint4);

struct Answer {
  bool found;
  uint64_t value;
};

// One lane's part in the search for one key.
template <class Record>
struct Search {
  using Word = typename Record::Word;
  const uint4 *quarters;  // of the key's page, from this lane's own on
  Word tag, value;
  bool found;

  __device__ uint4 read(uint32_t bucket) const { return __ldg(quarters + bucket * QUAD); }

  // True if the key cannot be in a later bucket.
  __device__ bool examine(uint4 quarter) {
    Record slots[sizeof quarter / sizeof(Record)];
    memcpy(slots, &quarter, sizeof quarter);
    bool empty = false;
#pragma unroll
    for (const Record &slot : slots) {
      if (slot.tag() == tag) value = slot.value();
      found |= slot.tag() == tag;
      empty |= slot.tag() == SLOT_EMPTY;
    }
    return found || empty;
  }
};

// Every lane of the warp brings a hash.
template <class Record>
__device__ Answer look_up(const layout &table, uint64_t missing, uint64_t hash) {
  using Word = typename Record::Word;
  constexpr slot_shape shape = Record::shape();
  const unsigned lane = threadIdx.x % QUAD;
  const unsigned quad = 0xfU << (threadIdx.x % WARP - lane);
  const page_ref page = page_of(shape, &table, hash);
  Search<Record> searches[QUAD];
  uint4 quarters[QUAD];
#pragma unroll
  for (unsigned j = 0; j < QUAD; j++) {
    const uintptr_t slots =
        __shfl_sync(ALL_LANES, reinterpret_cast<uintptr_t>(page.slots), j, QUAD);
    const Word tag = __shfl_sync(ALL_LANES, static_cast<Word>(hash ^ page.flip), j, QUAD);
    searches[j] = {reinterpret_cast<const uint4 *>(slots) + lane, tag, 0, false};
    quarters[j] = searches[j].read(first_bucket(tag));
  }
  // A settled search examines its first bucket again, which changes nothing.
#pragma unroll
  for (unsigned j = 0; j < QUAD; j++) {
    Search<Record> &search = searches[j];
    if ((__ballot_sync(ALL_LANES, search.examine(quarters[j])) & quad) == 0) {
      quarters[j] = search.read(other_bucket(first_bucket(search.tag), search.tag));
    }
  }
  Answer answer = {false, missing};
#pragma unroll
  for (unsigned j = 0; j < QUAD; j++) {
    searches[j].examine(quarters[j]);
    const unsigned finder = __ballot_sync(ALL_LANES, searches[j].found) & quad;
    const Word value =
        __shfl_sync(ALL_LANES, searches[j].value, 31 - __clz(static_cast<int>(finder)));
    if (lane == j && finder != 0) answer = {true, value};
  }
  if (answer.found) return answer;
  const int64_t cell = overflow_find(shape, &table.overflow, hash);
  if (cell < 0) return answer;
  return {true, load_entry(shape, overflow_slot(shape, &table.overflow, cell)).value};
}

__device__ uint8_t outcome_of(bool found) { return found ? ROOST_PRESENT : ROOST_ABSENT; }

template <class Record>
__global__ __launch_bounds__(THREADS) void look_up_batch(const __grid_constant__ layout table,
                                                         const operation op, const batch queries) {
  // Keys and answers pass by once, and are marked so, to leave the cache to the table.
  const auto key = [&](int64_t i) -> uint64_t {
    if (sizeof(typename Record::Word) == 4 || table.key_size == 4) {
      return __ldcs(reinterpret_cast<const uint32_t *>(queries.keys) + i);
    }
    return __ldcs(reinterpret_cast<const uint64_t *>(queries.keys) + i);
  };
  for (int64_t i = grid_index(); i - threadIdx.x % WARP < queries.n; i += grid_size()) {
    const uint64_t hash =
        hash_of_key(key(least(i, queries.n - 1)), Record::shape().word, table.seed);
    const Answer answer = look_up<Record>(table, op.missing, hash);
    if (i >= queries.n) return;
    if (queries.answers && (answer.found || !op.hits_only)) {
      if (table.value_size == 4) {
        __stcs(reinterpret_cast<uint32_t *>(queries.answers) + i,
               static_cast<uint32_t>(answer.value));
      } else {
        __stcs(reinterpret_cast<uint64_t *>(queries.answers) + i, answer.value);
      }
    }
    if (queries.outcome) queries.outcome[i] = outcome_of(answer.found);
  }
}

__device__ void prefetch(const void *bytes, uint32_t size) {
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(bytes), "r"(size));
#else
  for (uint32_t at = 0; at < size; at += BUCKET_BYTES) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(static_cast<const char *>(bytes) + at));
  }
#endif
}

// Each block of a region pulls its share of the next one into the cache, and of its records.
__device__ void prefetch_region(const region_lookup &pass, uint32_t region) {
  constexpr uint32_t LINE = 128;
  const bin_set &regions = pass.regions;
  const uint32_t per_segment = regions.bins >> pass.table.segment_bits;
  const segment &part = pass.table.segments[region / per_segment];
  const uint32_t lines = part.pages * (PAGE_BYTES / LINE);
  const uint32_t share = lines / (per_segment * gridDim.x) + 1;
  const uint32_t first = region % per_segment * (lines / per_segment) + blockIdx.x * share;
  if (first + share <= lines) prefetch(part.base + static_cast<size_t>(first) * LINE, share * LINE);
  const slot_shape record = pass.arena.shape;
  prefetch(slot_at(record, pass.arena.records,
                   regions.first + region * regions.room + blockIdx.x * THREADS),
           THREADS * record.size);  // KEYPF
}

// A row of blocks for each region, and a last one for the spill list.
template <class Record>
__global__ __launch_bounds__(THREADS) void look_up_regions(
    const __grid_constant__ region_lookup pass) {
  using Word = typename Record::Word;
  const bin_set &regions = pass.regions;
  if (threadIdx.x == 0 && blockIdx.y + 1 < regions.bins) prefetch_region(pass, blockIdx.y + 1);
  const bool spill = blockIdx.y == regions.bins;
  const uint32_t first = spill ? pass.arena.spill_first : regions.first + blockIdx.y * regions.room;
  const uint32_t size =
      spill ? static_cast<uint32_t>(*pass.arena.spilled) : bin_size(regions, blockIdx.y);
  Word *records = reinterpret_cast<Word *>(pass.arena.records) + first;
  for (uint32_t i = blockIdx.x * THREADS + threadIdx.x; i - threadIdx.x % WARP < size;
       i += gridDim.x * THREADS) {
    const Answer answer =
        look_up<Record>(pass.table, pass.op.missing, __ldcs(records + min(i, size - 1)));
    if (i >= size) return;
    if (pass.queries.answers) __stcs(records + i, static_cast<Word>(answer.value));
    if (pass.found) pass.found[first + i] = outcome_of(answer.found);
  }
}

}  // namespace

void launch_lookup(gpu_queue *queue, const layout *table, const operation *op, batch queries) {
  with_slot_type(table->shape, [&](auto record) {
    launch(queue, look_up_batch<decltype(record)>, blocks_for(queries.n, THREADS), THREADS, 0,
           *table, *op, queries);
  });
}

void launch_region_lookup(gpu_queue *queue, const region_lookup *pass) {
  with_slot_type(pass->table.shape, [&](auto record) {
    const dim3 blocks(blocks_for(pass->regions.room, THREADS), pass->regions.bins + 1);
    launch(queue, look_up_regions<decltype(record)>, blocks, THREADS, 0, *pass);
  });
}
