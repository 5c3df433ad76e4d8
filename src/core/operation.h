/* What a batch call asks for, and what it does to a key that is already stored. */
#ifndef ROOST_CORE_OPERATION_H
#define ROOST_CORE_OPERATION_H

#include "fold.h"
#include "layout.h"

typedef enum { FIND, INSERT, ASSIGN, ACCUMULATE, FIND_OR_INSERT, ERASE, REPLACE_ID } action;

/* What FIND answers. All but READ_VALUE concern the values that a key has in a multi table. */
typedef enum {
  READ_VALUE, /* the first */
  READ_NTH,   /* the one that the int64_t in the batch's values numbers, from 0 */
  READ_COUNT  /* an int64_t: how many there are */
} reading;

typedef struct {
  action action;
  roost_op fold; /* for ACCUMULATE */
  roost_type type;
  uint64_t missing; /* what FIND answers for an absent key... */
  bool hits_only;   /* ...unless it is to leave that answer as it is */
  reading reading;
} operation;

typedef struct {
  int64_t n;
  const char *keys;
  const char *values; /* null in ACCUMULATE: all ones */
  char *answers;      /* optional; the same array as values in FIND_OR_INSERT */
  uint8_t *outcome;   /* optional */
} batch;

/* What a pass over a batch or a table counted. */
typedef struct {
  int64_t added;    /* new keys stored */
  int64_t erased;   /* keys removed... */
  int64_t unlinked; /* ...and how many of them from the overflow area */
  int64_t homeless; /* entries listed in the overflow area */
  int64_t waiting;  /* inputs left for another pass */
  int64_t wanted;   /* new keys met, stored or not; optional while they all had room */
  int64_t count;    /* for passes that count one thing of their own */
} tally;

ROOST_INLINE bool adds_keys(action what) { return what != FIND && what != ERASE; }

/* Such a sum depends on the order of its terms, and an atomic one makes the processor's own NaN.
   Other folds depend on neither, once the first term is in place. */
ROOST_INLINE bool sums_reals(const operation *op) {
  return op->action == ACCUMULATE && op->fold == ROOST_SUM && is_real(op->type);
}

ROOST_INLINE batch batch_part(batch whole, int key_size, int value_size, int64_t first, int64_t n) {
  batch part = {n, whole.keys + first * key_size,
                whole.values ? whole.values + first * value_size : nullptr,
                whole.answers ? whole.answers + first * value_size : nullptr,
                whole.outcome ? whole.outcome + first : nullptr};
  return part;
}

ROOST_INLINE uint64_t input_key(slot_shape shape, const layout *table, const char *keys,
                                int64_t i) {
  int size = shape.word == 4 ? 4 : table->key_size;
  return load_word(keys + i * size, size);
}

ROOST_INLINE uint64_t input_hash(slot_shape shape, const layout *table, const char *keys,
                                 int64_t i) {
  return hash_of_key(input_key(shape, table, keys, i), shape.word, table->seed);
}

ROOST_INLINE uint64_t input_value(slot_shape shape, const layout *table, const operation *op,
                                  const char *values, int64_t i) {
  if (shape.size == shape.word) return 0;
  int size = shape.word == 4 ? 4 : table->value_size;
  if (values) return load_word(values + i * size, size);
  return size == 4 ? (uint32_t)ones_of(op->type) : ones_of(op->type);
}

/* Writes a stored entry, tagged with its hash, as row i of the caller's arrays. */
ROOST_INLINE void output_entry(slot_shape shape, const layout *table, entry stored, char *keys,
                               char *values, int64_t i) {
  uint64_t key = key_of_hash(stored.tag, shape.word, table->seed);
  if (keys) store_word(keys + i * table->key_size, table->key_size, key);
  if (values) store_word(values + i * table->value_size, table->value_size, stored.value);
}

ROOST_INLINE void fold_value(slot_shape shape, const layout *table, const operation *op,
                             char *stored, uint64_t value) {
  int size = shape.word == 4 ? 4 : element_size(op->type);
  atomic_fold(op->fold, op->type, stored, size == 4 ? (uint32_t)value : value);
  if (shape.word == 8 && size < table->value_size) {
    atomic_fold(op->fold, op->type, stored + 4, value >> 32);
  }
}

ROOST_INLINE void update_value(slot_shape shape, const layout *table, const operation *op,
                               char *slot, uint64_t value) {
  if (shape.size == shape.word) return;
  if (op->action == ASSIGN) atomic_swap(slot + shape.word, shape.word, value);
  if (op->action == ACCUMULATE) fold_value(shape, table, op, slot + shape.word, value);
}

/* Applies an input to its key's slot in a page. True if the input counts as having found it. */
ROOST_INLINE bool update_slot(slot_shape shape, const layout *table, const operation *op,
                              char *slot, bool once_filled, uint64_t value) {
  if (op->action == ERASE) return erase_slot(shape, slot, once_filled);
  update_value(shape, table, op, slot, value);
  return true;
}

ROOST_INLINE bool update_homeless(slot_shape shape, const layout *table, const operation *op,
                                  uint32_t cell, uint64_t value, int64_t *unlinked) {
  if (op->action != ERASE) {
    update_value(shape, table, op, overflow_slot(shape, &table->overflow, cell), value);
    return true;
  }
  if (atomic_swap(table->overflow.cells + cell, 4, CELL_ERASED) == CELL_ERASED) return false;
  atomic_count(unlinked, 1);
  return true;
}

typedef enum { KEY_ABSENT, KEY_PRESENT, KEY_ADDED } key_state;

/* Applies an input, tagged with its hash, if its key is stored. With may_add it also adds the key
   if that takes no eviction, and then KEY_ABSENT means that both its buckets are full. */
ROOST_INLINE key_state layout_update(slot_shape shape, const layout *table, const operation *op,
                                     entry input, bool may_add, int64_t *unlinked) {
  page_ref page = page_of(shape, table, input.tag);
  entry tagged = {input.tag ^ page.flip, input.value};
  page_hit hit = page_find(shape, page.slots, tagged.tag, false);
  int64_t cell = hit.slot ? -1 : overflow_find(shape, &table->overflow, input.tag);
  bool present =
      cell >= 0 && update_homeless(shape, table, op, (uint32_t)cell, input.value, unlinked);
  while (may_add && cell < 0 && !hit.slot && hit.vacant) {
    entry vacancy = {hit.vacancy, 0};
    if (claim_slot(shape, hit.vacant, vacancy, tagged)) return KEY_ADDED;
    hit = page_find(shape, page.slots, tagged.tag, true);
  }
  if (hit.slot) present = update_slot(shape, table, op, hit.slot, hit.once_filled, input.value);
  return present ? KEY_PRESENT : KEY_ABSENT;
}

#endif
