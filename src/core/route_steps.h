/* The steps that prepare a batch for its owners. */
#ifndef ROOST_CORE_ROUTE_STEPS_H
#define ROOST_CORE_ROUTE_STEPS_H

#include "hash.h"

#define ROOST_ROUTE_STEPS(X)      \
  X(sample_key, sample_arguments) \
  X(find_owner, owner_arguments)  \
  X(repeat_pattern, pattern_arguments)

enum { SAMPLE_KEYS = 2048, SAMPLE_CELLS = 2 * SAMPLE_KEYS };

typedef struct {
  const char *keys;
  int key_size;
  uint32_t stride;
  uint32_t *cells;
  int64_t *repeats;
} sample_arguments;

/* Takes one key by chance from each stretch of the batch, so that no period in it can deceive. */
ROOST_INLINE void sample_key(const sample_arguments *a, int64_t i) {
  int64_t at = i * a->stride + scale((uint32_t)scramble((uint64_t)i), a->stride);
  uint64_t hash = hash_bytes(a->keys + at * a->key_size, a->key_size, 0);
  if (!arrives_first(a->cells, SAMPLE_CELLS, hash)) atomic_count(a->repeats, 1);
}

typedef struct {
  const char *keys;
  int key_size, ranks;
  uint32_t *owners;
} owner_arguments;

ROOST_INLINE void find_owner(const owner_arguments *a, int64_t i) {
  a->owners[i] = (uint32_t)owner_of_key(a->keys + i * a->key_size, a->key_size, a->ranks);
}

typedef struct {
  uint32_t *words;
  uint64_t pattern;
} pattern_arguments;

ROOST_INLINE void repeat_pattern(const pattern_arguments *a, int64_t i) {
  a->words[i] = (uint32_t)(a->pattern >> (i % 2 * 32));
}

#endif
