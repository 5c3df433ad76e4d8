/* One rank's cuckoo table, for keys of 4 or 8 bytes and values of up to 8. Arrays are within the
 * back end's reach. shard.c applies batches, and rebuild.c manages the memory. */
#ifndef ROOST_SHARD_H
#define ROOST_SHARD_H

#include "budget.h"

typedef struct {
  backend *backend;
  budget *budget;
  layout layout;
  double max_load;
  int64_t entries; /* never above shard_capacity */
  int64_t erased;  /* since the last rebuild */
  int64_t growths;
  bool met_equal_keys; /* in the last piece that was grouped; the next is likely to be alike */
} shard;

roost_status shard_create(shard *s, backend *processor, budget *memory, int key_size,
                          int value_size, double max_load, int64_t capacity);
/* What shard_create takes from the budget. */
int64_t shard_bytes(int key_size, int value_size, double max_load, int64_t capacity);
void shard_destroy(shard *s);
int64_t shard_slots(const shard *s);
int64_t shard_capacity(const shard *s);

void shard_lookup(shard *s, const operation *op, batch queries);
/* INSERT, ASSIGN, ACCUMULATE or ERASE. Grows as needed. */
roost_status shard_update(shard *s, const operation *op, batch inputs);
/* Erases keys even when no scratch memory can be had. */
roost_status shard_withdraw(shard *s, const char *keys, int64_t n);
/* Gives the next *n entries from *position on, which starts at 0. Lowers *n at the end only. */
roost_status shard_export(shard *s, int64_t *position, char *keys, char *values, int64_t *n);

void shard_clear(shard *s);
roost_status shard_reserve(shard *s, int64_t capacity);
roost_status shard_shrink(shard *s);
/* Grows towards room for this many entries. Succeeds if it got any more room at all. */
roost_status shard_grow(shard *s, int64_t entries);
/* Clears away what erasing has left behind, and renews a crowded overflow area. It fails for memory
   only if no key could be added without it. */
roost_status shard_tidy(shard *s);

#endif
