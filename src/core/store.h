/* Where the entries of a wide or multi table are: an index leads from a key's tag to its row.
 *
 * A key of 4 or 8 bytes is its own tag, and any other has a seeded fingerprint of 8 bytes. The rows
 * are dense, and no two of them have the same tag. */
#ifndef ROOST_CORE_STORE_H
#define ROOST_CORE_STORE_H

#include "layout.h"

constexpr uint32_t NO_ROW = UINT32_MAX;

enum { MOST_BLOCKS = 64 };

/* An array in several allocations, so that it grows without a copy. */
typedef struct {
  int size;  /* of an item */
  int count; /* of blocks */
  int64_t room;
  struct {
    char *base;
    int64_t first;
  } blocks[MOST_BLOCKS];
} block_array;

/* Blocks grow geometrically, so most items are in the last few. */
ROOST_INLINE char *item_at(const block_array *array, int64_t i) {
  int block = array->count - 1;
  while (i < array->blocks[block].first) block--;
  return array->blocks[block].base + (i - array->blocks[block].first) * array->size;
}

/* A row is a whole key, and then its value or, in a multi table, a value_run. */
typedef struct {
  int key_size, value_offset;
  uint64_t seed;
  block_array array;
} row_layout;

/* A key's values: consecutive items of the table's pool. */
typedef struct {
  int64_t first, count;
  uint32_t spare; /* items after them that the key may fill */
  uint32_t stash; /* during compaction, the first word of the first value */
} value_run;

ROOST_INLINE char *row_value(const row_layout *rows, int64_t row) {
  return item_at(&rows->array, row) + rows->value_offset;
}

ROOST_INLINE value_run *row_run(const row_layout *rows, int64_t row) {
  return (value_run *)row_value(rows, row);
}

ROOST_INLINE bool is_fingerprinted(int key_size) { return key_size > 8; }
ROOST_INLINE int tag_size(int key_size) { return key_size == 4 ? 4 : 8; }

ROOST_INLINE uint64_t tag_of_key(const row_layout *rows, const char *key) {
  if (is_fingerprinted(rows->key_size)) return hash_bytes(key, rows->key_size, rows->seed);
  // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): a step has keys if it has no rows.
  return load_word(key, 4) | (rows->key_size == 8 ? load_word(key + 4, 4) << 32 : 0);
}

/* Whether the row that a key's tag led to is another key's. */
ROOST_INLINE bool is_foreign_row(const row_layout *rows, uint32_t row, const char *key) {
  return row != NO_ROW && is_fingerprinted(rows->key_size) &&
         !same_bytes(item_at(&rows->array, row), key, rows->key_size);
}

/* With the shape as a constant, a GPU searches a bucket in registers. */
ROOST_INLINE char *value_in_slots(int word, int size, const layout *slots, uint64_t key) {
  slot_shape shape = {word, size};
  char *slot = layout_find(shape, slots, hash_of_key(key, word, slots->seed));
  return slot ? slot + word : nullptr;
}

/* Where the index keeps the row of the key's tag, or null. */
ROOST_INLINE uint32_t *index_entry(const layout *index, const row_layout *rows, const char *key) {
  uint64_t tag = tag_of_key(rows, key);
  return (uint32_t *)(rows->key_size == 4 ? value_in_slots(4, 8, index, tag)
                                          : value_in_slots(8, 16, index, tag));
}

/* One thread's lookup: what follows the key in its row, or null. The key needs 4-byte alignment. */
ROOST_INLINE char *store_find(const layout *index, const row_layout *rows, const char *key) {
  const uint32_t *row = index_entry(index, rows, key);
  return row && !is_foreign_row(rows, *row, key) ? row_value(rows, *row) : nullptr;
}

#endif
