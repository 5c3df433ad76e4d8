// Makes room for a key whose buckets are both full, while other threads search and insert. No value
// may change meanwhile.
//
// An entry that sits in its first bucket is copied to its second, and only then replaced, so a
// search never misses it. Full buckets stay full, so an entry that cannot move never will. Threads
// with the same key therefore meet at the first slot whose entry can, and threads with the same
// victim meet at the first vacant slot of its second bucket. A stale read only makes a swap fail.
#ifndef ROOST_KERNELS_DISPLACE_CUH
#define ROOST_KERNELS_DISPLACE_CUH

#include "launch.cuh"

constexpr unsigned DISPLACEABLE = 8;  // slots, of the first bucket and then the second

// With one instruction, so that the value is the tag's.
template <class Record>
__device__ entry load_whole_entry(const char *slot, bool fresh) {
  using Bits = std::conditional_t<sizeof(Record) == 16, uint4,
                                  std::conditional_t<sizeof(Record) == 8, uint2, uint32_t>>;
  const auto *at = reinterpret_cast<const Bits *>(slot);
  const Bits bits = fresh ? __ldcg(at) : __ldca(at);
  Record record;
  memcpy(&record, &bits, sizeof record);
  return record.flipped(0);
}

// KEY_ABSENT if that would take more than one move. The tag is as the page stores it.
template <class Record>
__device__ key_state displace_entry(char *page, entry added) {
  constexpr slot_shape shape = Record::shape();
  constexpr unsigned SLOTS = BUCKET_BYTES / sizeof(Record);
  const uint32_t first = first_bucket(added.tag);
  unsigned candidate = 0;
  for (bool fresh = false;; fresh = true) {
    char *slot = nullptr;
    entry victim = {};
    page_hit refuge = {};
    for (; candidate < DISPLACEABLE; candidate++) {
      const uint32_t bucket = candidate < SLOTS ? first : other_bucket(first, added.tag);
      slot = slot_at(shape, bucket_at(page, bucket), candidate % SLOTS);
      victim = load_whole_entry<Record>(slot, fresh);
      if (is_vacant(victim.tag)) victim = load_whole_entry<Record>(slot, true);
      if (victim.tag == added.tag) return KEY_PRESENT;
      if (first_bucket(victim.tag) != bucket) continue;
      refuge = {};
      search_bucket(shape, bucket_at(page, other_bucket(bucket, victim.tag)), victim.tag, fresh,
                    &refuge);
      if (refuge.slot || refuge.vacant) break;
    }
    if (candidate == DISPLACEABLE) return KEY_ABSENT;
    if ((refuge.slot || claim_slot(shape, refuge.vacant, {refuge.vacancy, 0}, victim)) &&
        claim_slot(shape, slot, victim, added)) {
      return KEY_ADDED;
    }
  }
}

#endif
