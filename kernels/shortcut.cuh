// Shortens a walk of evictions. Each of its moves is a wait for main memory, and a short call lasts
// as long as its longest walk. A warp can try 32 ways of two moves in about the time of one move.
#ifndef ROOST_KERNELS_SHORTCUT_CUH
#define ROOST_KERNELS_SHORTCUT_CUH

#include "launch.cuh"

template <class Record>
struct Shortcut {
  static constexpr unsigned SLOTS = BUCKET_BYTES / sizeof(Record);
  static constexpr unsigned QUARTERS = 4;

  page_ref page;
  unsigned moves;      // 0 if none was found
  uint32_t near, far;  // the page's slots to evict from, in turn

  // Buckets fill from the front, so a quarter's last slot is its likeliest vacancy.
  __device__ static uint32_t end_of_quarter(uint32_t bucket, unsigned quarter) {
    return bucket * SLOTS + (quarter + 1) * (SLOTS / QUARTERS) - 1;
  }

  __device__ char *slot(uint32_t index) const {
    return slot_at(Record::shape(), page.slots, index);
  }
  __device__ uint64_t tag_in(uint32_t index) const {
    return load_word(slot(index), Record::shape().word);
  }

  // For a whole warp, with a key whose buckets are both full.
  __device__ void find(const layout &table, uint64_t hash) {
    const unsigned lane = threadIdx.x % WARP;
    const uint32_t first = first_bucket(hash);
    page = page_of(Record::shape(), &table, hash);
    near = end_of_quarter(lane < WARP / 2 ? first : other_bucket(first, hash),
                          lane / QUARTERS % QUARTERS);
    far = end_of_quarter(other_bucket(near / SLOTS, tag_in(near)), lane % QUARTERS);
    const uint64_t far_tag = tag_in(far);
    unsigned ways = __ballot_sync(ALL_LANES, is_vacant(far_tag));
    moves = 1;
    if (ways == 0) {
      const uint32_t last = end_of_quarter(other_bucket(far / SLOTS, far_tag), QUARTERS - 1);
      ways = __ballot_sync(ALL_LANES, is_vacant(tag_in(last)));
      moves = ways == 0 ? 0 : 2;
    }
    near = __shfl_sync(ALL_LANES, near, lowest_bit(ways));
    far = __shfl_sync(ALL_LANES, far, lowest_bit(ways));
  }

  // Evicts from full buckets only, so an entry is always left without a slot, and is returned.
  // Both are tagged with their hashes.
  __device__ entry take(entry added) const {
    constexpr slot_shape shape = Record::shape();
    if (moves == 0) return added;
    entry moving = swap_entry(shape, slot(near), {added.tag ^ page.flip, added.value});
    // Another walk may have changed the slot, and only a full bucket may evict.
    const uint32_t next = other_bucket(near / SLOTS, moving.tag);
    if (moves == 2 && next == far / SLOTS &&
        vacant_slot(shape, bucket_at(page.slots, next), false) < 0) {
      moving = swap_entry(shape, slot(far), moving);
    }
    return {moving.tag ^ page.flip, moving.value};
  }
};

#endif
