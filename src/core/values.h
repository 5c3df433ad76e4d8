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

/* Copies a multiple of 4 bytes, of any type, that are aligned to 4. */
ROOST_INLINE void copy_words(void *to, const void *from, int size) {
  for (int i = 0; i < size; i += 4) {
    memcpy(__builtin_assume_aligned((char *)to + i, 4),
           __builtin_assume_aligned((const char *)from + i, 4), 4);
  }
}

ROOST_INLINE char *inline_value(const layout *slots, uint64_t key) {
  if (slots->shape.size == 16) return value_in_slots(8, 16, slots, key);
  if (slots->shape.word == 8) return value_in_slots(8, 8, slots, key);
  if (slots->shape.size == 8) return value_in_slots(4, 8, slots, key);
  return value_in_slots(4, 4, slots, key);
}

/* Null if the key is absent. The key needs 4-byte alignment only. */
ROOST_INLINE char *value_address(const value_index *table, const char *key) {
  if (table->rows.array.size > 0) return store_find(&table->slots, &table->rows, key);
  uint64_t upper = table->key_size == 8 ? load_word(key + 4, 4) : 0;
  return inline_value(&table->slots, upper << 32 | load_word(key, 4));
}

#endif
