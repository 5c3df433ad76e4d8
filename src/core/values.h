/* From one key to the place of its value, for a single thread. */
#ifndef ROOST_CORE_VALUES_H
#define ROOST_CORE_VALUES_H

#include "store.h"

/* It holds until the table next changes. */
typedef struct {
  layout slots;
  int key_size;
  row_layout rows; /* of size 0 if the values are in the slots */
} value_index;

ROOST_INLINE void copy_words(char *to, const char *from, int size) {
  for (int i = 0; i < size; i += 4) store_word(to + i, 4, load_word(from + i, 4));
}

/* Null if the key is absent. The key needs 4-byte alignment only. */
ROOST_INLINE char *value_address(const value_index *table, const char *key) {
  if (table->rows.array.size > 0) return store_find(&table->slots, &table->rows, key);
  slot_shape shape = table->slots.shape;
  uint64_t word = load_word(key, 4) | (table->key_size == 8 ? load_word(key + 4, 4) << 32 : 0);
  char *slot = layout_find(shape, &table->slots, hash_of_key(word, shape.word, table->slots.seed));
  return slot ? slot + shape.word : NULL;
}

#endif
