#include "placement.h"

#include "table.h"

void make_crowding_keys(const roost_table *table, void *keys, int64_t n) {
  const int size = table->options.key_size;
  const uint32_t first = 0x80001234U;
  const uint32_t second_bucket = other_bucket(first_bucket(first), first);
  uint64_t seed = table->shard.layout.seed;
  MPI_Bcast(&seed, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
  for (uint32_t i = 0; n > 0; i++) {
    const uint64_t hash =
        size == 8 ? (uint64_t)(first + i) << 32 | first : first + i * PAGE_BUCKETS;
    if (other_bucket(first_bucket(hash), hash) != second_bucket) continue;
    const uint64_t key = key_of_hash(hash, size, seed);
    if (owner_of_key(&key, size, table->context->ranks) != 0) continue;
    memcpy((char *)keys + --n * size, &key, (size_t)size);
  }
}

void make_huddling_keys(const roost_table *table, uint64_t *keys, int64_t n) {
  const roost_context *context = table->context;
  for (uint64_t i = 0; n > 0; i++) {
    const uint64_t hash = scramble(i);
    const uint64_t key = key_with_hash(table, hash);
    const uint32_t first = first_bucket(hash);
    if ((first | other_bucket(first, hash)) < PAGE_BUCKETS / 8 &&
        owner_of_key(&key, sizeof key, context->ranks) == context->rank) {
      keys[--n] = key;
    }
  }
}

uint64_t key_with_hash(const roost_table *table, uint64_t hash) {
  return key_of_hash(hash, table->shard.layout.shape.word, table->shard.layout.seed);
}

int64_t homeless_entries(const roost_table *table) { return table->shard.layout.overflow.live; }

int64_t room_for_homeless(const roost_table *table) { return table->shard.layout.overflow.room; }

bool is_half_rebuilt(const roost_table *table) {
  return page_count(&table->shard.layout) != even_page_count(&table->shard.layout);
}

void set_hash_seed(roost_table *table, uint64_t seed) { table->shard.layout.seed = seed; }
