// The entries that a page in shared memory turns out to have no place for.
#ifndef ROOST_KERNELS_HOMELESS_CUH
#define ROOST_KERNELS_HOMELESS_CUH

#include "launch.cuh"

struct Homeless {
  static constexpr unsigned ROOM = 128;
  entry entries[ROOM];  // tagged with their hashes
  uint32_t count;       // above ROOM if some were lost
  int64_t first_place;  // in the overflow area

  __device__ bool take(entry homeless) {
    const uint32_t place = atomicAdd(&count, 1);
    if (place < ROOM) entries[place] = homeless;
    return place < ROOM;
  }

  __device__ __noinline__ bool has(uint64_t hash) const {
    bool found = false;
    for (uint32_t i = 0; i < count; i++) found |= entries[i].tag == hash;
    return found;
  }

  // For the whole block. False, with nothing changed, if the area lacks room.
  __device__ __noinline__ bool move_to_overflow(slot_shape shape, const overflow_area &area,
                                                int64_t *listed) {
    for (int64_t before = -1, seen = 0; threadIdx.x == 0 && seen != before;) {
      before = seen;
      first_place = area.used + before;
      if (first_place + count > area.room) break;
      seen = static_cast<int64_t>(atomic_swap_if(listed, 8, before, before + count));
    }
    __syncthreads();
    if (first_place + count > area.room) return false;
    if (threadIdx.x >= count) return true;
    const auto place = static_cast<uint32_t>(first_place + threadIdx.x);
    store_entry(shape, slot_at(shape, area.entries, place), entries[threadIdx.x]);
    __threadfence();  // other blocks may be searching the area
    overflow_link(shape, &area, place);
    return true;
  }
};

#endif
