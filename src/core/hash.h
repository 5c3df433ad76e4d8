/* The two hashes: a fixed one that picks a key's rank, and a seeded one that places it in a shard.
 * They must be independent, or a shard's keys would cluster. */
#ifndef ROOST_CORE_HASH_H
#define ROOST_CORE_HASH_H

#include "portable.h"

/* The seeded hash is a bijection on words of 4 or 8 bytes, so a table stores it in place of the
   key: no later pass or eviction hashes again. */
ROOST_INLINE uint64_t hash_of_key(uint64_t key, int word, uint64_t seed) {
  uint64_t x = key ^ seed;
  if (word == 4) {
    uint32_t y = (uint32_t)x;
    y = (y ^ (y >> 16)) * 0x85ebca6bU;
    y = (y ^ (y >> 16)) * 0xc2b2ae35U;
    return y ^ (y >> 16);
  }
  x = (x ^ (x >> 32)) * 0xd6e8feb86659fd93ULL;
  x = (x ^ (x >> 32)) * 0xd6e8feb86659fd93ULL;
  return x ^ (x >> 32);
}

/* The same steps backwards, with each factor's inverse. */
ROOST_INLINE uint64_t key_of_hash(uint64_t hash, int word, uint64_t seed) {
  if (word == 4) {
    uint32_t y = (uint32_t)hash;
    y = (y ^ (y >> 16)) * 0x7ed1b41dU;
    y = (y ^ (y >> 16)) * 0xa5cb9243U;
    return y ^ (y >> 16) ^ (uint32_t)seed;
  }
  hash = (hash ^ (hash >> 32)) * 0xcfee444d8b59a89bULL;
  hash = (hash ^ (hash >> 32)) * 0xcfee444d8b59a89bULL;
  return hash ^ (hash >> 32) ^ seed;
}

/* SplitMix64's output function. */
ROOST_INLINE uint64_t scramble(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31);
}

/* Hashes a multiple of 4 bytes, aligned to 4. */
ROOST_INLINE uint64_t hash_bytes(const void *bytes, int size, uint64_t seed) {
  const char *at = (const char *)bytes;
  uint64_t hash = seed;
  for (int i = 0; i < size; i += 8) {
    uint64_t upper = i + 4 < size ? load_word(at + i + 4, 4) << 32 : 0;
    hash = scramble((hash ^ (upper | load_word(at + i, 4))) + 0x9e3779b97f4a7c15ULL);
  }
  return hash;
}

/* Several loads at a time, so that a GPU waits once for them. */
ROOST_INLINE bool same_bytes(const char *a, const char *b, int size) {
  uint64_t unlike = 0;
#ifdef __CUDA_ARCH__
  if (size > 16 && ((uintptr_t)a | (uintptr_t)b | size) % 8 == 0) {
#pragma unroll 4
    for (int i = 0; i < size; i += 8) {
      uint2 ours = *(const uint2 *)(a + i);
      uint2 theirs = *(const uint2 *)(b + i);
      unlike |= (ours.x ^ theirs.x) | (ours.y ^ theirs.y);
    }
    return unlike == 0;
  }
#endif
  for (int first = 0; first < size; first += 16) {
    for (int i = first; i < first + 16; i += 4) {
      unlike |= i < size ? load_word(a + i, 4) ^ load_word(b + i, 4) : 0;
    }
  }
  return unlike == 0;
}

ROOST_INLINE int owner_of_key(const void *key, int key_size, int ranks) {
  return (int)scale((uint32_t)(hash_bytes(key, key_size, 0) >> 32), (uint32_t)ranks);
}

/* Spreads hashes over [0, range) by other bits than those that pick their page. */
ROOST_INLINE uint32_t cell_of_hash(uint64_t hash, uint32_t range) {
  return scale((uint32_t)((hash * 0x9e3779b97f4a7c15ULL) >> 32), range);
}

ROOST_INLINE uint32_t next_cell(uint32_t cell, uint32_t range) {
  return cell + 1 < range ? cell + 1 : 0;
}

/* True for at most one of the callers that bring the same hash to a zeroed set of cells, and nearly
   always for one. The first caller of all always wins. */
ROOST_INLINE bool arrives_first(uint32_t *cells, uint32_t range, uint64_t hash) {
  uint32_t print = (uint32_t)hash ? (uint32_t)hash : 1;
  uint32_t cell = cell_of_hash(hash, range);
  for (int tries = 0; tries < 128; tries++, cell = next_cell(cell, range)) {
    /* Reading first keeps a hot key's callers out of the queue for the atomic. */
    uint64_t held = cells[cell] ? cells[cell] : atomic_swap_if(cells + cell, 4, 0, print);
    if (held == 0) return true;
    if (held == print) return false;
  }
  return false;
}

#endif
