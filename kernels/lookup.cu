// Lookups, direct and by region. A bucket costs one request only if four lanes read it together. So
// each lane posts its request in shared memory, and the warp serves them eight at a time.
#include "launch.cuh"

namespace {

constexpr unsigned THREADS = 256;
// Blocks to a multiprocessor: as many as leave enough registers.
template <class Record>
#if __CUDA_ARCH__ == 750
constexpr unsigned BLOCKS = 4;
#else
constexpr unsigned BLOCKS = Record::shape().word == 4 ? 6 : 5;
#endif
constexpr unsigned REGION_TURNS =
    2;  // keys a thread; with more, too many regions are in use at once
constexpr unsigned QUAD = BUCKET_BYTES / sizeof(uint4);
constexpr unsigned QUADS = WARP / QUAD;

struct Answer {
  bool found;
  uint64_t value;
};

template <class Record>
struct Desk {
  using Word = Record::Word;
  struct alignas(16) Request {
    const char *bucket;
    Word tag;
  };
  Request requests[WARP];
  Word values[WARP];

  enum : unsigned { FOUND = 1, OPEN = 1 << QUAD };  // OPEN: the bucket has a SLOT_EMPTY

  // Volatile, so that all of a lane's reads are under way before it waits for the first.
  __device__ static uint4 read(const char *at) {
    uint4 q;
    asm volatile("ld.global.nc.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(q.x), "=r"(q.y), "=r"(q.z), "=r"(q.w)
                 : "l"(at));
    return q;
  }

  __device__ unsigned examine(unsigned request, uint4 quarter) {
    Record slots[sizeof quarter / sizeof(Record)];
    memcpy(slots, &quarter, sizeof quarter);
    const Word tag = requests[request].tag;
    bool found = false;
    bool open = false;
#pragma unroll
    for (const Record &slot : slots) {
      if (sizeof(Record) > sizeof(Word) && slot.tag() == tag) values[request] = slot.value();
      found |= slot.tag() == tag;
      open |= slot.tag() == SLOT_EMPTY;
    }
    return (found ? FOUND : 0U) | (open ? OPEN : 0U);
  }

  // Serves the first `count` requests, and returns what was seen for the one that the lane names.
  __device__ unsigned serve(unsigned count, unsigned mine) {
    const unsigned quad = threadIdx.x % WARP / QUAD;
    uint4 quarters[QUAD];
    __syncwarp();
#pragma unroll
    for (unsigned j = 0; j < QUAD; j++) {
      const unsigned request = j * QUADS + quad;
      if (request >= count) continue;
      quarters[j] = read(requests[request % WARP].bucket + threadIdx.x % QUAD * sizeof(uint4));
    }
    __syncwarp();
    unsigned seen = 0;
#pragma unroll
    for (unsigned j = 0; j < QUAD && j * QUADS < count; j++) {
      if (j * QUADS + quad < count) seen |= examine(j * QUADS + quad, quarters[j]) << j;
    }
    __syncwarp();
    seen |= __shfl_xor_sync(ALL_LANES, seen, 1);
    seen |= __shfl_xor_sync(ALL_LANES, seen, 2);
    return __shfl_sync(ALL_LANES, seen, static_cast<int>(mine % QUADS * QUAD)) >> (mine / QUADS);
  }
};

// Every lane of the warp brings a hash.
template <class Record>
__device__ Answer look_up(const layout &table, uint64_t missing, uint64_t hash) {
  using WarpDesk = Desk<Record>;
  constexpr slot_shape shape = Record::shape();
  __shared__ WarpDesk desks[THREADS / WARP];
  WarpDesk &desk = desks[threadIdx.x / WARP];
  const unsigned lane = threadIdx.x % WARP;
  const page_ref page = page_of(shape, &table, hash);
  const auto tag = static_cast<Record::Word>(hash ^ page.flip);
  desk.requests[lane] = {bucket_at(page.slots, first_bucket(tag)), tag};
  const unsigned seen = desk.serve(WARP, lane);
  Answer answer = {(seen & WarpDesk::FOUND) != 0, missing};
  if (answer.found && shape.size > shape.word) answer.value = desk.values[lane];

  const bool goes_on = (seen & (WarpDesk::FOUND | WarpDesk::OPEN)) == 0;
  const unsigned going_on = __ballot_sync(ALL_LANES, goes_on);
  const unsigned mine = __popc(going_on & ((1U << lane) - 1));
  if (goes_on)
    desk.requests[mine] = {bucket_at(page.slots, other_bucket(first_bucket(tag), tag)), tag};
  if ((desk.serve(__popc(going_on), mine) & WarpDesk::FOUND) != 0 && goes_on) {
    answer = {true, shape.size > shape.word ? desk.values[mine] : 0};
  }
  if (answer.found) return answer;
  const int64_t cell = overflow_find(shape, &table.overflow, hash);
  if (cell < 0) return answer;
  return {true, load_entry(shape, overflow_slot(shape, &table.overflow, cell)).value};
}

// Runs through n keys with the whole grid, loading each key a turn before it is needed.
template <class Record, class Load, class Hash, class Store>
__device__ void look_up_all(const layout &table, uint64_t missing, uint32_t n, Load load, Hash hash,
                            Store store) {
  uint32_t i = blockIdx.x * THREADS + threadIdx.x;
  if (i - threadIdx.x % WARP >= n) return;
  for (auto key = load(min(i, n - 1));;) {
    const uint32_t next = i + gridDim.x * THREADS;
    const bool more = next - threadIdx.x % WARP < n;
    const uint64_t hashed = hash(key);
    if (more) key = load(min(next, n - 1));
    const Answer answer = look_up<Record>(table, missing, hashed);
    if (i < n) store(i, answer);
    if (!more) return;
    i = next;
  }
}

__device__ uint8_t outcome_of(bool found) { return found ? ROOST_PRESENT : ROOST_ABSENT; }

// Keys and answers pass by once, and are marked so, to leave the cache to the table.
template <class Record>
__global__ __launch_bounds__(THREADS, BLOCKS<Record>) void look_up_batch(
    const __grid_constant__ layout table, const operation op, const batch queries) {
  using Word = Record::Word;
  const auto load = [&](uint32_t i) -> Word {
    if (table.key_size == sizeof(Word))
      return __ldcs(reinterpret_cast<const Word *>(queries.keys) + i);
    return __ldcs(reinterpret_cast<const uint32_t *>(queries.keys) + i);
  };
  const auto hash = [&](Word key) { return hash_of_key(key, sizeof key, table.seed); };
  const auto store = [&](uint32_t i, Answer answer) {
    if (queries.outcome) queries.outcome[i] = outcome_of(answer.found);
    if (!queries.answers || (op.hits_only && !answer.found)) return;
    if (table.value_size == sizeof(Word)) {
      __stcs(reinterpret_cast<Word *>(queries.answers) + i, static_cast<Word>(answer.value));
    } else {
      __stcs(reinterpret_cast<uint32_t *>(queries.answers) + i,
             static_cast<uint32_t>(answer.value));
    }
  };
  look_up_all<Record>(table, op.missing, static_cast<uint32_t>(queries.n), load, hash, store);
}

// Each block of a region pulls its share of the next one into the cache.
__device__ void prefetch_region(const region_lookup &pass, uint32_t region) {
  constexpr uint32_t LINE = 128;
  const bin_set &regions = pass.regions;
  const uint32_t per_segment = regions.bins >> pass.table.segment_bits;
  const segment &part = pass.table.segments[region / per_segment];
  const uint32_t lines = part.pages * (PAGE_BYTES / LINE);
  const uint32_t share = lines / (per_segment * gridDim.x) + 1;
  const uint32_t first = region % per_segment * (lines / per_segment) + blockIdx.x * share;
  if (first + share <= lines) prefetch(part.base + static_cast<size_t>(first) * LINE, share * LINE);
}

// A row of blocks for each region, and a last one for the spill list.
template <class Record>
__global__ __launch_bounds__(THREADS, BLOCKS<Record>) void look_up_regions(
    const __grid_constant__ region_lookup pass) {
  using Word = Record::Word;
  const bin_set &regions = pass.regions;
  if (pass.prefetches && threadIdx.x == 0 && blockIdx.y + 1 < regions.bins) {
    prefetch_region(pass, blockIdx.y + 1);
  }
  const bool spill = blockIdx.y == regions.bins;
  const uint32_t first = spill ? pass.arena.spill_first : regions.first + blockIdx.y * regions.room;
  const uint32_t size =
      spill ? static_cast<uint32_t>(*pass.arena.spilled) : bin_size(regions, blockIdx.y);
  Word *records = reinterpret_cast<Word *>(pass.arena.records) + first;
  const auto load = [&](uint32_t i) { return __ldcs(records + i); };
  const auto store = [&](uint32_t i, Answer answer) {
    if (pass.queries.answers) __stcs(records + i, static_cast<Word>(answer.value));
    if (pass.found) pass.found[first + i] = outcome_of(answer.found);
  };
  look_up_all<Record>(
      pass.table, pass.op.missing, size, load, [](Word hash) { return hash; }, store);
}

}  // namespace

void launch_lookup(gpu_queue *queue, const layout *table, const operation *op, batch queries) {
  constexpr int64_t LONGEST = 1 << 30;
  for (int64_t done = 0; done < queries.n; done += LONGEST) {
    const batch part = batch_part(queries, table->key_size, table->value_size, done,
                                  least(LONGEST, queries.n - done));
    const int64_t blocks = least(blocks_for(part.n, THREADS), queue->processors * 64);
    with_slot_type(table->shape, [&](auto record) {
      launch(queue, look_up_batch<decltype(record)>, static_cast<unsigned>(blocks), THREADS, 0,
             *table, *op, part);
    });
  }
}

void launch_region_lookup(gpu_queue *queue, const region_lookup *pass) {
  with_slot_type(pass->table.shape, [&](auto record) {
    const dim3 blocks(blocks_for(pass->regions.room, REGION_TURNS * THREADS),
                      pass->regions.bins + 1);
    launch(queue, look_up_regions<decltype(record)>, blocks, THREADS, 0, *pass);
  });
}
