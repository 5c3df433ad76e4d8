/* A page: a small bucketed cuckoo table that holds both buckets of each of its keys.
 *
 * Invariant: a key sits in its second bucket only if its first has no SLOT_EMPTY. */
#ifndef ROOST_CORE_PAGE_H
#define ROOST_CORE_PAGE_H

#include "portable.h"

#if defined(__SSE2__) && !defined(__CUDACC__)
#include <emmintrin.h>
#endif

enum {
  BUCKET_BYTES = 64, /* the largest read that costs a GPU one random access */
  BUCKET_BITS = 9,
  PAGE_BUCKETS = 1 << BUCKET_BITS,
  PAGE_BYTES = PAGE_BUCKETS * BUCKET_BYTES, /* fits the shared memory of every supported GPU */
  MOST_MOVES = 400                          /* evictions before an entry is called homeless */
};

/* A slot is a tag, which stands for the key, and then a value of the same size or none. */
typedef struct {
  int word; /* bytes in the tag: 4 or 8 */
  int size; /* bytes in the slot: word or twice that */
} slot_shape;

typedef struct {
  uint64_t tag, value;
} entry;

/* No key's tag has one of these values: see page_flip. SLOT_BUSY is seen only within swap_entry. */
enum { SLOT_EMPTY, SLOT_ERASED, SLOT_BUSY };

ROOST_INLINE bool is_vacant(uint64_t tag) { return tag <= SLOT_ERASED; }
ROOST_INLINE int bucket_slots(slot_shape shape) { return BUCKET_BYTES / shape.size; }
ROOST_INLINE int page_slots(slot_shape shape) { return PAGE_BYTES / shape.size; }

ROOST_INLINE uint32_t first_bucket(uint64_t tag) { return (uint32_t)tag % PAGE_BUCKETS; }

/* From either of a key's buckets to the other. The even factor drops the bit of page_flip. */
ROOST_INLINE uint32_t other_bucket(uint32_t bucket, uint64_t tag) {
  return bucket ^ ((((uint32_t)tag * 0x9e3779b2U) >> (32 - BUCKET_BITS)) | 1);
}

ROOST_INLINE char *bucket_at(char *page, uint32_t bucket) {
  uint32_t offset = bucket * BUCKET_BYTES;
  return page + offset;
}

ROOST_INLINE char *slot_at(slot_shape shape, char *slots, uint32_t slot) {
  return slots + (size_t)slot * (size_t)shape.size;
}

ROOST_INLINE entry load_entry(slot_shape shape, const char *slot) {
  entry held = {load_word(slot, shape.word), 0};
  if (shape.size > shape.word) held.value = load_word(slot + shape.word, shape.word);
  return held;
}

ROOST_INLINE void store_entry(slot_shape shape, char *slot, entry stored) {
  store_word(slot, shape.word, stored.tag);
  if (shape.size > shape.word) store_word(slot + shape.word, shape.word, stored.value);
}

/* Puts an entry in a slot and returns what it held, atomically against other swaps. */
ROOST_INLINE entry swap_entry(slot_shape shape, char *slot, entry offered) {
  entry held = {0, 0};
  if (shape.size == shape.word) {
    held.tag = atomic_swap(slot, shape.word, offered.tag);
  } else if (shape.size == 8) {
    uint64_t both = atomic_swap(slot, 8, offered.value << 32 | offered.tag);
    held.tag = (uint32_t)both;
    held.value = both >> 32;
  } else {
#if !defined(__CUDA_ARCH__)
    held = load_entry(shape, slot);
    store_entry(shape, slot, offered);
#elif __CUDA_ARCH__ >= 900
    ulonglong2 both = atomicExch((ulonglong2 *)slot, make_ulonglong2(offered.tag, offered.value));
    held.tag = both.x;
    held.value = both.y;
#else
    /* Without 128-bit atomics, the tag locks the value. */
    do {
      held.tag = atomic_swap(slot, 8, SLOT_BUSY);
    } while (held.tag == SLOT_BUSY);
    __threadfence();
    held.value = atomic_swap(slot + 8, 8, offered.value);
    __threadfence();
    atomic_swap(slot, 8, offered.tag);
#endif
  }
  return held;
}

/* A bucket, read once so that it can be searched for several tags. */
typedef struct {
  uint32_t words[BUCKET_BYTES / 4];
  uint32_t turn; /* the quarter that words begins with */
} bucket_copy;

/* With fresh, a GPU reads past its first-level cache, which misses other threads' writes. */
ROOST_INLINE bucket_copy read_bucket(const char *bucket, bool fresh) {
  bucket_copy copy;
#ifdef __CUDA_ARCH__
  copy.turn = threadIdx.x % 4; /* spreads a warp over the banks of shared memory */
#pragma unroll
  for (uint32_t i = 0; i < 4; i++) {
    const uint4 *at = (const uint4 *)bucket + (i + copy.turn) % 4;
    uint4 quarter = fresh ? __ldcg(at) : *at;
    memcpy(copy.words + 4 * i, &quarter, sizeof quarter);
  }
#else
  (void)fresh;
  copy.turn = 0;
  memcpy(copy.words, bucket, BUCKET_BYTES);
#endif
  return copy;
}

/* A slot that holds the tag, or -1. */
ROOST_INLINE int slot_with(slot_shape shape, const bucket_copy *copy, uint64_t tag) {
#if defined(__SSE2__) && !defined(__CUDACC__)
  __m128i wanted = shape.word == 4 ? _mm_set1_epi32((int)tag) : _mm_set1_epi64x((long long)tag);
  const __m128i *quarters = (const __m128i *)copy->words;
  __m128i front = _mm_packs_epi32(_mm_cmpeq_epi32(_mm_loadu_si128(quarters), wanted),
                                  _mm_cmpeq_epi32(_mm_loadu_si128(quarters + 1), wanted));
  __m128i back = _mm_packs_epi32(_mm_cmpeq_epi32(_mm_loadu_si128(quarters + 2), wanted),
                                 _mm_cmpeq_epi32(_mm_loadu_si128(quarters + 3), wanted));
  unsigned equal = (unsigned)_mm_movemask_epi8(_mm_packs_epi16(front, back)); /* a bit a word */
  if (shape.word == 8) equal &= equal >> 1;
  equal &= shape.size == 4 ? 0xffffU : shape.size == 8 ? 0x5555U : 0x1111U;
  return equal ? __builtin_ctz(equal) * 4 / shape.size : -1;
#else
  int slots = bucket_slots(shape);
  int found = -1;
  for (int slot = 0; slot < slots; slot++) {
    int first = slot * shape.size / 4;
    bool upper = shape.word == 4 || copy->words[first + 1] == (uint32_t)(tag >> 32);
    if (copy->words[first] == (uint32_t)tag && upper) found = slot;
  }
  return found < 0 ? -1 : (found + (int)copy->turn * slots / 4) & (slots - 1);
#endif
}

typedef struct {
  char *slot;       /* null if the key is not in the page */
  bool once_filled; /* the slot's bucket has no SLOT_EMPTY, so keys may have moved on from it */
} page_hit;

ROOST_INLINE page_hit page_find(slot_shape shape, char *page, uint64_t tag) {
  page_hit hit = {NULL, false};
  uint32_t bucket = first_bucket(tag);
  for (int choice = 0; choice < 2; choice++, bucket = other_bucket(bucket, tag)) {
    bucket_copy copy = read_bucket(bucket_at(page, bucket), false);
    int slot = slot_with(shape, &copy, tag);
    hit.once_filled = slot_with(shape, &copy, SLOT_EMPTY) < 0;
    if (slot >= 0) hit.slot = slot_at(shape, bucket_at(page, bucket), (uint32_t)slot);
    if (slot >= 0 || !hit.once_filled) break;
  }
  return hit;
}

/* True for the one caller that erased the key. */
ROOST_INLINE bool page_erase(slot_shape shape, page_hit hit, uint64_t tag) {
  uint64_t vacancy = hit.once_filled ? SLOT_ERASED : SLOT_EMPTY;
  return atomic_swap_if(hit.slot, shape.word, tag, vacancy) == tag;
}

/* A vacant slot of a bucket, or -1. Where buckets are packed to the front, filled counts their
   entries, and the slot is reserved. */
ROOST_INLINE int vacant_slot(slot_shape shape, char *page, uint32_t *filled, uint32_t bucket) {
  if (filled) {
    uint32_t slot = (uint32_t)atomic_add(filled + bucket, 4, 1);
    return slot < (uint32_t)bucket_slots(shape) ? (int)slot : -1;
  }
  bucket_copy copy = read_bucket(bucket_at(page, bucket), true);
  int slot = slot_with(shape, &copy, SLOT_EMPTY);
  return slot >= 0 ? slot : slot_with(shape, &copy, SLOT_ERASED);
}

/* Adds an absent key by a random walk of evictions. Threads may add distinct keys at once, but none
   may search meanwhile. On failure *moving is the homeless entry, which may be an older one. */
ROOST_INLINE bool page_add(slot_shape shape, char *page, uint32_t *filled, entry *moving) {
  uint32_t bucket = first_bucket(moving->tag);
  uint32_t dice = (uint32_t)moving->tag;
  for (int moves = 0; moves < MOST_MOVES; moves++) {
    int slot = vacant_slot(shape, page, filled, bucket);
    bool full = slot < 0;
    if (!full || moves > 0) {
      dice = dice * 1664525U + 1013904223U;
      uint32_t taken = full ? scale(dice, (uint32_t)bucket_slots(shape)) : (uint32_t)slot;
      *moving = swap_entry(shape, slot_at(shape, bucket_at(page, bucket), taken), *moving);
      if (is_vacant(moving->tag)) return true;
    }
    /* An entry that only lost a race for a vacant slot tries the same bucket again. */
    if (full) bucket = other_bucket(bucket, moving->tag);
  }
  return false;
}

#endif
