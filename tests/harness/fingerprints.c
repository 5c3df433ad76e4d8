#include "fingerprints.h"

#include "table.h"

uint64_t fingerprint_seed(const roost_table *table) {
  uint64_t seed = table->store.rows.seed;
  MPI_Bcast(&seed, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
  return seed;
}

/* The hash takes in the second word by XOR, so that word can undo any difference in the first. */
void make_colliding_keys(uint64_t seed, int ranks, uint64_t family, wide_key *keys, int n) {
  for (uint64_t first = 0; n > 0; first++) {
    *keys = (wide_key){{first, family ^ hash_bytes(&first, sizeof first, seed)}};
    if (owner_of_key(keys, sizeof *keys, ranks) == 0) keys++, n--;
  }
}
