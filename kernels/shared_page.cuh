// A page in shared memory, worked on by one block. Every method is called by the whole block.
#ifndef ROOST_KERNELS_SHARED_PAGE_CUH
#define ROOST_KERNELS_SHARED_PAGE_CUH

#include "launch.cuh"

constexpr unsigned PAGE_THREADS = 512;  // hold a whole page's worth of records
// Blocks to a multiprocessor: while one waits for memory or a long walk, the others work.
template <unsigned THREADS>
#if __CUDA_ARCH__ == 750
constexpr unsigned PAGE_BLOCKS = 1;
#else
constexpr unsigned PAGE_BLOCKS = 2 * PAGE_THREADS / THREADS;
#endif

// Up to a page's worth of records, in the registers of a block. A set of a thread's items is a
// mask.
template <class Record, unsigned THREADS = PAGE_THREADS>
struct Chunk {
  static constexpr unsigned ITEMS = PAGE_BYTES / sizeof(Record) / PAGE_THREADS;
  static constexpr unsigned LENGTH = ITEMS * THREADS;
  const Record *source;
  Record items[ITEMS];

  __device__ static uint32_t index(unsigned item) { return item * THREADS + threadIdx.x; }

  // Returns the items that it got.
  __device__ uint32_t load(const Record *records, uint32_t n) {
    source = records;
    uint32_t loaded = 0;
#pragma unroll
    for (unsigned j = 0; j < ITEMS; j++) {
      items[j] = records[min(index(j), n - 1)];
      loaded |= static_cast<uint32_t>(index(j) < n) << j;
    }
    return loaded;
  }

  // Loads some items again. That is cheaper than keeping all in registers through the walks.
  __device__ void reload(uint32_t set) {
#pragma unroll
    for (unsigned j = 0; j < ITEMS; j++) items[j] = set >> j & 1 ? source[index(j)] : Record{};
  }

  // The items of a set that pass a test, which may change them.
  template <class Test>
  __device__ uint32_t select(uint32_t set, Test test) {
    uint32_t passed = 0;
#pragma unroll
    for (unsigned j = 0; j < ITEMS; j++) {
      if ((set >> j & 1) && test(items[j])) passed |= 1U << j;
    }
    return passed;
  }

  // Calls a function with the index of each item of a set.
  template <class Function>
  __device__ static void for_each(uint32_t set, Function function) {
    for (; set != 0; set &= set - 1) function(index(__ffs(static_cast<int>(set)) - 1));
  }
};

template <class Record, unsigned THREADS = PAGE_THREADS>
struct SharedPage {
  static constexpr unsigned QUARTERS = PAGE_BYTES / sizeof(uint4);
  static constexpr unsigned BUCKET_SLOTS = BUCKET_BYTES / sizeof(Record);
  static constexpr uint32_t CHANGED = UINT32_MAX;

  uint4 quarters[QUARTERS];
  uint32_t filled[PAGE_BUCKETS];  // valid after clear or pack
  // A loaded bucket holds what it does at home while this equals filled, which every move raises.
  uint32_t filled_at_home[PAGE_BUCKETS];
  uint16_t crowded[Chunk<Record, THREADS>::LENGTH];
  uint32_t crowded_count;

  __device__ char *bytes() { return reinterpret_cast<char *>(quarters); }
  __device__ Record *bucket(uint32_t b) {
    return reinterpret_cast<Record *>(bucket_at(bytes(), b));
  }

  // These three need a barrier before the page is used.
  __device__ void clear() {
#pragma unroll
    for (unsigned i = 0; i < QUARTERS; i += THREADS) quarters[i + threadIdx.x] = uint4{};
    for (unsigned b = threadIdx.x; b < PAGE_BUCKETS; b += THREADS) filled[b] = 0;
    if (threadIdx.x == 0) crowded_count = 0;
  }

  __device__ void load(const char *home) {
#pragma unroll
    for (unsigned i = 0; i < QUARTERS; i += THREADS) {
      quarters[i + threadIdx.x] = __ldcs(reinterpret_cast<const uint4 *>(home) + i + threadIdx.x);
    }
    for (unsigned b = threadIdx.x; b < PAGE_BUCKETS; b += THREADS)
      filled[b] = filled_at_home[b] = 0;
  }

  // Moves each bucket's entries to its front, and counts them.
  __device__ void pack() {
    for (unsigned b = threadIdx.x; b < PAGE_BUCKETS; b += THREADS) {
      Record *slots = bucket(b);
      uint32_t live = 0;
#pragma unroll
      for (unsigned i = 0; i < BUCKET_SLOTS; i++) {
        const unsigned slot = (i + b / 2) % BUCKET_SLOTS;  // spreads the warp over the banks
        live |= static_cast<uint32_t>(!is_vacant(slots[slot].tag())) << slot;
      }
      filled[b] = __popc(live);
      filled_at_home[b] |= __popc(live);  // it is 0 or CHANGED
      while ((live & (live + 1)) != 0) {
        const int hole = __ffs(static_cast<int>(~live)) - 1;
        const int last = 31 - __clz(static_cast<int>(live));
        const Record vacancy = slots[hole];
        slots[hole] = slots[last];
        slots[last] = vacancy;
        live ^= 1U << hole | 1U << last;
      }
    }
    if (threadIdx.x == 0) crowded_count = 0;
  }

  __device__ void note_change(uint32_t offset) { filled_at_home[offset / BUCKET_BYTES] = CHANGED; }

  // A page that was loaded need only store the buckets that have changed.
  __device__ void store(char *home, bool was_loaded) const {
#pragma unroll
    for (unsigned i = 0; i < QUARTERS; i += THREADS) {
      const unsigned b = (i + threadIdx.x) / (QUARTERS / PAGE_BUCKETS);
      if (was_loaded && filled[b] == filled_at_home[b]) continue;
      __stcs(reinterpret_cast<uint4 *>(home) + i + threadIdx.x, quarters[i + threadIdx.x]);
    }
  }

  // Adds records whose keys are distinct and absent. Most fit their first bucket; the others are
  // dealt out afresh, so that the slow walks fill whole warps. Returns whether any was homeless,
  // and needs a barrier before it is called again. homeless(entry) says whether to go on.
  template <class Homeless>
  __device__ bool add(Chunk<Record, THREADS> &chunk, uint32_t set, uint64_t flip,
                      Homeless homeless) {
    const uint32_t left = chunk.select(set, [&](Record record) {
      const uint32_t first = first_bucket(record.tag());
      const int slot = reserve_slot(Record::shape(), filled, first);
      if (slot >= 0) bucket(first)[slot] = Record::of(record.flipped(flip));
      return slot < 0;
    });
    uint32_t place = left ? atomicAdd(&crowded_count, __popc(left)) : 0;
    chunk.for_each(left, [&](uint32_t index) { crowded[place++] = index; });
    __syncthreads();

    bool failed = false;
    const uint32_t count = crowded_count;
    for (uint32_t i = threadIdx.x; i < count; i += THREADS) {
      entry moving = chunk.source[crowded[i]].flipped(flip);
      if (page_add(Record::shape(), bytes(), filled, false, &moving)) continue;
      failed = true;
      if (!homeless(moving)) break;
    }
    failed = __syncthreads_or(failed);
    if (threadIdx.x == 0) crowded_count = 0;
    return failed;
  }
};

#endif
