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
  MOST_RETURNS = 16, /* a walk that keeps coming back has met keys that share both buckets */
  MOST_MOVES = 400   /* evictions before an entry is called homeless */
};

/* A slot is a tag, which stands for the key, and then a value of the same size or none. */
typedef struct {
  int word; /* bytes in the tag: 4 or 8 */
  int size; /* bytes in the slot: word or twice that */
} slot_shape;

typedef struct {
  uint64_t tag, value;
} entry;

/* No key's tag has one of these values: see page_flip. A vacant slot's value is 0, and a bucket has
   one kind of vacancy at most. SLOT_BUSY is seen only within swap_entry. */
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
  // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): a null result does not mean null slots.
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
#ifndef __CUDA_ARCH__
    held = load_entry(shape, slot);
    store_entry(shape, slot, offered);
#elif __CUDA_ARCH__ >= 900
    ulonglong2 both = atomicExch((ulonglong2 *)slot, make_ulonglong2(offered.tag, offered.value));
    held.tag = both.x;
    held.value = both.y;
#else
    /* Without 128-bit atomics, the tag locks the value. The holder's work is inside the loop, where
       it cannot be made to wait for its warp, and the others pause ever longer to let it through.
     */
    for (unsigned pause = 32, done = 0; !done; pause = min(2 * pause, 1U << 16)) {
      held.tag = atomic_swap(slot, 8, SLOT_BUSY);
      done = held.tag != SLOT_BUSY;
      if (done) {
        __threadfence();
        held.value = atomic_swap(slot + 8, 8, offered.value);
        __threadfence();
        atomic_swap(slot, 8, offered.tag);
      }
      if (!done) __nanosleep(pause);
    }
#endif
  }
  return held;
}

/* Whether claim_slot exists: it needs an atomic as wide as the slot. */
ROOST_INLINE bool can_claim(slot_shape shape) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
  return shape.size <= 8;
#else
  return shape.size <= 16;
#endif
}

/* Fills a slot if it still holds what it did, such as a vacancy. Other threads may search
 * meanwhile.
 */
ROOST_INLINE bool claim_slot(slot_shape shape, char *slot, entry held, entry offered) {
  if (shape.size <= 8) {
    bool bare = shape.size == shape.word;
    uint64_t expected = bare ? held.tag : held.value << 32 | held.tag;
    uint64_t whole = bare ? offered.tag : offered.value << 32 | offered.tag;
    return atomic_swap_if(slot, shape.size, expected, whole) == expected;
  }
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  return atomicCAS((ulonglong2 *)slot, make_ulonglong2(held.tag, held.value),
                   make_ulonglong2(offered.tag, offered.value))
             .x == held.tag;
#else
  store_entry(shape, slot, offered);
  return true;
#endif
}

/* A bucket, read once so that it can be searched for several tags. */
typedef struct {
#ifdef __CUDACC__
  uint32_t words[BUCKET_BYTES / 4];
#else
  const uint32_t *words; /* the bucket itself: compilers would keep a copy on the stack */
#endif
  uint32_t turn; /* the quarter that words begins with */
} bucket_copy;

/* With fresh, a GPU reads past its first-level cache, which misses other threads' writes. */
ROOST_INLINE bucket_copy read_bucket(const char *bucket, [[maybe_unused]] bool fresh) {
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
  copy.turn = 0;
#ifdef __CUDACC__
  memcpy(copy.words, bucket, BUCKET_BYTES);
#else
  copy.words = (const uint32_t *)bucket;
#endif
#endif
  return copy;
}

#if defined(__SSE2__) && !defined(__CUDACC__)
/* The tags of four slots, from the first on, compared at once: a bit for each. */
ROOST_INLINE uint32_t four_slots_with(slot_shape shape, const bucket_copy *copy, int first,
                                      uint64_t tag) {
  const float *words = (const float *)copy->words + first * shape.size / 4;
  __m128 front = _mm_loadu_ps(words);
  __m128 back = shape.size == 4 ? front : _mm_loadu_ps(words + 4);
  if (shape.size == 16) {
    front = _mm_movelh_ps(front, back);
    back = _mm_movelh_ps(_mm_loadu_ps(words + 8), _mm_loadu_ps(words + 12));
  }
  __m128 lower = shape.size == 4 ? front : _mm_shuffle_ps(front, back, _MM_SHUFFLE(2, 0, 2, 0));
  __m128i equal = _mm_cmpeq_epi32(_mm_castps_si128(lower), _mm_set1_epi32((int)tag));
  if (shape.word == 8) {
    __m128i upper = _mm_castps_si128(_mm_shuffle_ps(front, back, _MM_SHUFFLE(3, 1, 3, 1)));
    equal = _mm_and_si128(equal, _mm_cmpeq_epi32(upper, _mm_set1_epi32((int)(tag >> 32))));
  }
  return (uint32_t)_mm_movemask_ps(_mm_castsi128_ps(equal));
}
#endif

/* A bit for each slot that holds the tag. On a GPU some repeat above the last slot's. */
ROOST_INLINE uint32_t slots_with(slot_shape shape, const bucket_copy *copy, uint64_t tag) {
#if defined(__SSE2__) && !defined(__CUDACC__)
  uint32_t equal = 0;
  for (int first = 0; first < bucket_slots(shape); first += 4) {
    equal |= four_slots_with(shape, copy, first, tag) << first;
  }
  return equal;
#else
  int slots = bucket_slots(shape);
  uint32_t equal = 0; /* a bit a slot, twice over, so that a shift undoes the turn */
  for (int slot = 0; slot < slots; slot++) {
    int first = slot * shape.size / 4;
    bool upper = shape.word == 4 || copy->words[first + 1] == (uint32_t)(tag >> 32);
    if (copy->words[first] == (uint32_t)tag && upper) equal |= (1U << slots | 1U) << slot;
  }
  return equal >> (slots - (int)copy->turn * slots / 4);
#endif
}

/* The first slot that holds the tag, or -1. */
ROOST_INLINE int slot_with(slot_shape shape, const bucket_copy *copy, uint64_t tag) {
  return lowest_bit(slots_with(shape, copy, tag));
}

typedef struct {
  char *slot;       /* null if the key is not in the page */
  bool once_filled; /* the slot's bucket has no SLOT_EMPTY, so keys may have moved on from it */
  /* The first vacant slot on the way, or null. Threads that add the same key meet there. */
  char *vacant;
  uint64_t vacancy;
} page_hit;

/* Adds what one bucket shows to the hit. True if that ends the search. */
ROOST_INLINE bool search_bucket(slot_shape shape, char *slots, uint64_t tag, bool fresh,
                                page_hit *hit) {
  bucket_copy copy = read_bucket(slots, fresh);
  int slot = slot_with(shape, &copy, tag);
  int empty = slot_with(shape, &copy, SLOT_EMPTY);
  hit->once_filled = empty < 0;
  if (slot >= 0) {
    hit->slot = slot_at(shape, slots, (uint32_t)slot);
    return true;
  }
  int vacant = empty < 0 ? slot_with(shape, &copy, SLOT_ERASED) : empty;
  if (vacant >= 0 && !hit->vacant) {
    hit->vacant = slot_at(shape, slots, (uint32_t)vacant);
    hit->vacancy = empty < 0 ? SLOT_ERASED : SLOT_EMPTY;
  }
  return empty >= 0;
}

ROOST_INLINE page_hit page_find(slot_shape shape, char *page, uint64_t tag, bool fresh) {
  page_hit hit = {nullptr, false, nullptr, SLOT_EMPTY};
  uint32_t bucket = first_bucket(tag);
  for (int choice = 0; choice < 2; choice++, bucket = other_bucket(bucket, tag)) {
    if (search_bucket(shape, bucket_at(page, bucket), tag, fresh, &hit)) break;
  }
  return hit;
}

/* True for the one caller that erased the key. */
ROOST_INLINE bool erase_slot(slot_shape shape, char *slot, bool once_filled) {
  entry vacancy = {(uint64_t)(once_filled ? SLOT_ERASED : SLOT_EMPTY), 0};
  return !is_vacant(swap_entry(shape, slot, vacancy).tag);
}

/* Reserves a slot in a page whose buckets are packed to the front, with their entries counted in
   filled. -1 if the bucket is full. */
ROOST_INLINE int reserve_slot(slot_shape shape, uint32_t *filled, uint32_t bucket) {
  uint32_t slot = (uint32_t)atomic_add(filled + bucket, 4, 1);
  return slot < (uint32_t)bucket_slots(shape) ? (int)slot : -1;
}

ROOST_INLINE int vacant_slot(slot_shape shape, const char *bucket, bool fresh) {
  bucket_copy copy = read_bucket(bucket, fresh);
  int slot = slot_with(shape, &copy, SLOT_EMPTY);
  return slot >= 0 ? slot : slot_with(shape, &copy, SLOT_ERASED);
}

/* In main memory each move of a walk is a long wait. So look at several entries' second buckets at
   once, and prefer one whose last slot is vacant. An entry that is in its second bucket has a full
   first one, so the look stays in this bucket, where it costs nothing. */
ROOST_INLINE uint32_t promising_victim(slot_shape shape, char *page, uint32_t bucket,
                                       uint32_t by_chance) {
  enum { CANDIDATES = 4 };
  uint32_t slots = (uint32_t)bucket_slots(shape);
  uint64_t seen[CANDIDATES];
  for (uint32_t i = 0; i < CANDIDATES; i++) {
    seen[i] =
        load_word(slot_at(shape, bucket_at(page, bucket), (by_chance + i) % slots), shape.word);
  }
  for (uint32_t i = 0; i < CANDIDATES; i++) {
    char *second = bucket_at(page, other_bucket(first_bucket(seen[i]), seen[i]));
    seen[i] = load_word(slot_at(shape, second, slots - 1), shape.word);
  }
  uint32_t promising = 0;
  for (uint32_t i = 0; i < CANDIDATES; i++) promising |= (uint32_t)is_vacant(seen[i]) << i;
  return (by_chance + (uint32_t)(promising ? lowest_bit(promising) : 0)) % slots;
}

/* Adds an absent key by a random walk of evictions; filled is optional. Threads may add distinct
   keys at once, but none may search meanwhile. With crowded, both of the key's buckets are known to
   be full. On failure *moving is the homeless entry, which may be an older one. */
ROOST_INLINE bool page_add(slot_shape shape, char *page, uint32_t *filled, bool crowded,
                           entry *moving) {
  uint32_t bucket = first_bucket(moving->tag);
  uint32_t dice = (uint32_t)moving->tag;
  bool full = true;
  uint32_t came_from = bucket;
  for (int moves = 0, returns = 0; moves < MOST_MOVES && returns < MOST_RETURNS; moves++) {
    /* An entry that only lost a race for a vacant slot looks at the same bucket afresh. */
    int slot = filled ? reserve_slot(shape, filled, bucket)
                      : vacant_slot(shape, bucket_at(page, bucket), !full);
    full = slot < 0;
    if (!full || crowded || moves > 0) {
      dice = dice * 1664525U + 1013904223U;
      uint32_t taken = full ? scale(dice, (uint32_t)bucket_slots(shape)) : (uint32_t)slot;
      if (full && !filled) taken = promising_victim(shape, page, bucket, taken);
      *moving = swap_entry(shape, slot_at(shape, bucket_at(page, bucket), taken), *moving);
      if (is_vacant(moving->tag)) return true;
    }
    if (!full) continue;
    uint32_t next = other_bucket(bucket, moving->tag);
    /* With counters the page is close at hand, where a vain walk costs less than this check. */
    if (!filled) returns = next == came_from ? returns + 1 : 0;
    came_from = bucket;
    bucket = next;
  }
  return false;
}

#endif
