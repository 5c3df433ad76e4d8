/* A look inside the library, to make keys that no caller could: those with equal fingerprints. */
#ifndef ROOST_TESTS_FINGERPRINTS_H
#define ROOST_TESTS_FINGERPRINTS_H

#include <roost.h>

typedef struct {
  uint64_t words[2];
} wide_key;

/* Collective: the seed of rank 0's fingerprints, in a table with 16-byte keys. */
uint64_t fingerprint_seed(const roost_table *table);
/* Different keys that rank 0 owns. Under this seed, those of one family share their fingerprint. */
void make_colliding_keys(uint64_t seed, int ranks, uint64_t family, wide_key *keys, int n);

#endif
