/* A look inside the library, to make keys by where they fall in a shard. Keys have 4 or 8
   bytes. */
#ifndef ROOST_TESTS_PLACEMENT_H
#define ROOST_TESTS_PLACEMENT_H

#include <roost.h>

/* Collective. Fills keys with n that rank 0 owns, and that have the same two buckets. Keys of 8
   bytes also have one page; of those of 4, the pages get as many each as there can be. */
void make_crowding_keys(const roost_table *table, void *keys, int64_t n);
/* Fills keys with n that this rank owns. They spread over its pages, but keep to an eighth of each
   page's buckets. */
void make_huddling_keys(const roost_table *table, uint64_t *keys, int64_t n);
/* The key that has this hash in this rank's shard. */
uint64_t key_with_hash(const roost_table *table, uint64_t hash);
/* How many of this rank's entries found no place in their buckets. */
int64_t homeless_entries(const roost_table *table);
int64_t room_for_homeless(const roost_table *table);
/* Whether a rebuild has stopped part of the way through this rank's segments. */
bool is_half_rebuilt(const roost_table *table);
/* Gives an empty table with inline entries this seed for its hash, in place of a random one. */
void set_hash_seed(roost_table *table, uint64_t seed);

#endif
