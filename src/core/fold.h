/* The arithmetic of roost_accumulate. Elements travel as their bits. */
#ifndef ROOST_CORE_FOLD_H
#define ROOST_CORE_FOLD_H

#include "portable.h"
#include "roost.h"

ROOST_INLINE bool is_real(roost_type type) { return type == ROOST_F32 || type == ROOST_F64; }

ROOST_INLINE int element_size(roost_type type) {
  return type == ROOST_I64 || type == ROOST_U64 || type == ROOST_F64 ? 8 : 4;
}

/* Eight bytes of elements that are all 1. */
ROOST_INLINE uint64_t ones_of(roost_type type) {
  if (type == ROOST_F64) return 0x3ff0000000000000ULL;
  if (type == ROOST_F32) return 0x3f8000003f800000ULL;
  return element_size(type) == 8 ? 1 : 0x100000001ULL;
}

ROOST_INLINE uint64_t sign_bit(roost_type type) { return 1ULL << (8 * element_size(type) - 1); }

ROOST_INLINE bool is_nan(roost_type type, uint64_t bits) {
  uint64_t infinity = type == ROOST_F32 ? 0x7f800000ULL : 0x7ff0000000000000ULL;
  return is_real(type) && (bits & (sign_bit(type) - 1)) > infinity;
}

/* Maps elements onto unsigned integers in the same order, with -0 below +0. */
ROOST_INLINE uint64_t sort_order(roost_type type, uint64_t bits) {
  uint64_t sign = sign_bit(type);
  if (type == ROOST_U32 || type == ROOST_U64) return bits;
  return is_real(type) && (bits & sign) ? ~bits & (sign - 1) : bits ^ sign;
}

ROOST_INLINE uint64_t real_sum(roost_type type, uint64_t a, uint64_t b) {
  uint64_t bits = 0;
  if (type == ROOST_F32) {
    uint32_t narrow[2] = {(uint32_t)a, (uint32_t)b};
    float terms[2];
    memcpy(terms, narrow, sizeof terms);
    terms[0] += terms[1];
    memcpy(narrow, terms, sizeof terms);
    bits = narrow[0];
  } else {
    uint64_t wide[2] = {a, b};
    double terms[2];
    memcpy(terms, wide, sizeof terms);
    terms[0] += terms[1];
    memcpy(&bits, terms, sizeof bits);
  }
  /* Processors differ in the NaN they make, and ordered results may not. */
  if (is_nan(type, bits)) return type == ROOST_F32 ? 0x7fc00000ULL : 0x7ff8000000000000ULL;
  return bits;
}

ROOST_INLINE uint64_t fold_element(roost_op op, roost_type type, uint64_t stored,
                                   uint64_t offered) {
  if (op == ROOST_OR) return stored | offered;
  if (op == ROOST_AND) return stored & offered;
  if (op == ROOST_SUM) {
    if (is_real(type)) return real_sum(type, stored, offered);
    return (stored + offered) & (2 * sign_bit(type) - 1);
  }
  if (is_nan(type, offered)) return stored;
  if (is_nan(type, stored)) return offered;
  bool smaller = sort_order(type, offered) < sort_order(type, stored);
  return smaller == (op == ROOST_MIN) ? offered : stored;
}

/* An element that leaves any other as it is, NaNs apart. */
ROOST_INLINE uint64_t fold_identity(roost_op op, roost_type type) {
  uint64_t sign = sign_bit(type);
  uint64_t all = 2 * sign - 1;
  if (is_real(type)) return op == ROOST_SUM ? sign : all; /* -0, or a NaN */
  uint64_t lowest = sort_order(type, 0); /* the map is its own inverse for integers */
  if (op == ROOST_MIN || op == ROOST_MAX) return op == ROOST_MAX ? lowest : lowest ^ all;
  return op == ROOST_AND ? all : 0;
}

/* Folds an element into memory that other threads may be folding into as well. */
ROOST_INLINE void atomic_fold(roost_op op, roost_type type, void *at, uint64_t offered) {
  int size = element_size(type);
  if (op == ROOST_SUM && !is_real(type)) {
#ifdef __CUDA_ARCH__
    /* Shared memory adds 32 bits in one step, but 64 only by a loop of swaps. */
    if (size == 8 && __isShared(at)) {
      uint64_t carry = (atomic_add(at, 4, offered) + (uint32_t)offered) >> 32;
      if ((offered >> 32) + carry != 0) atomic_add((char *)at + 4, 4, (offered >> 32) + carry);
      return;
    }
#endif
    atomic_add(at, size, offered);
    return;
  }
#ifdef __CUDA_ARCH__
  if (op == ROOST_SUM && type == ROOST_F64) {
    atomicAdd((double *)at, __longlong_as_double((long long)offered));
    return;
  }
  /* The 32-bit add flushes subnormal numbers to zero, which matters only beside a tiny term. */
  if (op == ROOST_SUM && fabsf(__uint_as_float((unsigned)offered)) > 0x1p-100F) {
    atomicAdd((float *)at, __uint_as_float((unsigned)offered));
    return;
  }
#endif
  /* A swap that changes nothing reads the word as it is now, where a load might be stale. */
  for (uint64_t stored = atomic_swap_if(at, size, offered, offered);;) {
    uint64_t folded = fold_element(op, type, stored, offered);
    uint64_t found = folded == stored ? stored : atomic_swap_if(at, size, stored, folded);
    if (found == stored) return;
    stored = found;
  }
}

#endif
