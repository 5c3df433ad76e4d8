/* Words and atomics for the headers of this folder, which compile as C and as CUDA.
 *
 * Sizes are run-time arguments. Every function is inlined, so a constant size costs nothing. On the
 * host the atomics are plain reads and writes, so no two threads may meet on a word. */
#ifndef ROOST_CORE_PORTABLE_H
#define ROOST_CORE_PORTABLE_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define ROOST_INLINE static __host__ __device__ __forceinline__
#else
#define ROOST_INLINE [[gnu::always_inline]] static inline
#endif

ROOST_INLINE int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
ROOST_INLINE int64_t most(int64_t a, int64_t b) { return a > b ? a : b; }
ROOST_INLINE int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

/* Maps 32 bits onto [0, range), in order. */
ROOST_INLINE uint32_t scale(uint32_t bits, uint32_t range) {
  return (uint32_t)(((uint64_t)bits * range) >> 32);
}

/* -1 if there is none. */
ROOST_INLINE int lowest_bit(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __ffs((int)bits) - 1;
#else
  return __builtin_ffs((int)bits) - 1;
#endif
}

/* A word has 4 or 8 bytes. A GPU needs it aligned to its size; the host does not. */
ROOST_INLINE uint64_t load_word(const void *at, int size) {
#ifdef __CUDA_ARCH__
  return size == 4 ? *(const uint32_t *)at : *(const uint64_t *)at;
#else
  uint32_t narrow = 0;
  uint64_t wide = 0;
  if (size == 4) {
    memcpy(&narrow, at, 4);
    return narrow;
  }
  memcpy(&wide, at, 8);
  return wide;
#endif
}

ROOST_INLINE void store_word(void *at, int size, uint64_t word) {
  uint32_t narrow = (uint32_t)word;
#ifdef __CUDA_ARCH__
  if (size == 4) {
    *(uint32_t *)at = narrow;
  } else {
    *(uint64_t *)at = word;
  }
#else
  if (size == 4) {
    memcpy(at, &narrow, 4);
  } else {
    memcpy(at, &word, 8);
  }
#endif
}

/* Each atomic returns the word as it was. */
ROOST_INLINE uint64_t atomic_swap_if(void *at, int size, uint64_t expected, uint64_t word) {
#ifdef __CUDA_ARCH__
  if (size == 4) return atomicCAS((unsigned *)at, (unsigned)expected, (unsigned)word);
  return atomicCAS((unsigned long long *)at, expected, word);
#else
  uint64_t old = load_word(at, size);
  if (old == expected) store_word(at, size, word);
  return old;
#endif
}

ROOST_INLINE uint64_t atomic_swap(void *at, int size, uint64_t word) {
#ifdef __CUDA_ARCH__
  if (size == 4) return atomicExch((unsigned *)at, (unsigned)word);
  return atomicExch((unsigned long long *)at, word);
#else
  uint64_t old = load_word(at, size);
  store_word(at, size, word);
  return old;
#endif
}

ROOST_INLINE uint64_t atomic_add(void *at, int size, uint64_t word) {
#ifdef __CUDA_ARCH__
  if (size == 4) return atomicAdd((unsigned *)at, (unsigned)word);
  return atomicAdd((unsigned long long *)at, word);
#else
  return atomic_swap(at, size, load_word(at, size) + word);
#endif
}

ROOST_INLINE int64_t atomic_count(int64_t *counter, int64_t amount) {
  return (int64_t)atomic_add(counter, 8, (uint64_t)amount);
}

/* True if the bit was not set before. */
ROOST_INLINE bool atomic_set_bit(uint32_t *bits, uint32_t bit) {
  uint32_t mask = 1U << bit % 32;
#ifdef __CUDA_ARCH__
  return (atomicOr(bits + bit / 32, mask) & mask) == 0;
#else
  return (atomic_swap(bits + bit / 32, 4, bits[bit / 32] | mask) & mask) == 0;
#endif
}

ROOST_INLINE void atomic_lower(uint32_t *at, uint32_t word) {
#ifdef __CUDA_ARCH__
  atomicMin(at, word);
#else
  if (word < *at) *at = word;
#endif
}

#endif
