/* An open view, as it lies in the GPU's memory, and what a thread of the user's does with it. */
#ifndef ROOST_CORE_VIEW_H
#define ROOST_CORE_VIEW_H

#include "values.h"

typedef struct {
  value_index table;
  block_array pool; /* of size 0 unless the table is multi */
  int ranks, value_size;
  char *keys, *values; /* the queue */
  int64_t room;
  int64_t offered; /* goes on counting when the queue is full */
} view_state;

/* The hashes read a key as 4-byte words, which C++ allows only if that is what it is made of. */
typedef struct {
  uint32_t words[16];
} key_copy;

ROOST_INLINE int view_owner(const view_state *view, const void *key) {
  key_copy copy = {{}};
  copy_words(copy.words, key, view->table.key_size);
  return owner_of_key(copy.words, view->table.key_size, view->ranks);
}

ROOST_INLINE void *view_find(const view_state *view, const void *key) {
  key_copy copy = {{}};
  copy_words(copy.words, key, view->table.key_size);
  char *held = value_address(&view->table, (const char *)copy.words);
  if (!held || view->pool.size == 0) return held;
  return item_at(&view->pool, ((const value_run *)held)->first);
}

ROOST_INLINE void view_store(const view_state *view, int64_t place, const void *key,
                             const void *value) {
  copy_words(view->keys + place * view->table.key_size, key, view->table.key_size);
  copy_words(view->values + place * view->value_size, value, view->value_size);
}

ROOST_INLINE bool view_enqueue(view_state *view, const void *key, const void *value) {
  int64_t place = atomic_count(&view->offered, 1);
  if (place < view->room) view_store(view, place, key, value);
  return place < view->room;
}

#endif
