/* The steps that number keys and find their positions. */
#ifndef ROOST_CORE_NUMBER_STEPS_H
#define ROOST_CORE_NUMBER_STEPS_H

#include "operation.h"
#include "slices.h"
#include "values.h"

#define ROOST_NUMBER_STEPS(X)             \
  X(mark_absent, absent_listing)          \
  X(list_absent, absent_listing)          \
  X(answer_absent, absent_listing)        \
  X(list_moved_key, renumbering)          \
  X(replace_value, replacement_arguments) \
  X(void_skipped_id, renumbering)         \
  X(widen_position, widening_arguments)

typedef struct {
  int64_t n;
  char *keys, *ids;
  uint8_t *outcome;
} numbered_keys;

/* Inputs that have their outcomes, and a list of those whose keys were absent. */
typedef struct {
  numbered_keys inputs, absent;
  int key_size;
  uint32_t *absent_before; /* one more than the inputs: how many come before each */
} absent_listing;

/* Leaves flags in absent_before, for a prefix sum. */
ROOST_INLINE void mark_absent(const absent_listing *s, int64_t i) {
  s->absent_before[i] = i < s->inputs.n && s->inputs.outcome[i] == ROOST_ABSENT;
}

ROOST_INLINE void list_absent(const absent_listing *s, int64_t i) {
  int64_t place = s->absent_before[i];
  if (s->absent_before[i + 1] == place) return;
  copy_slice(s->absent.keys + place * s->key_size, s->inputs.keys + i * s->key_size, s->key_size);
}

/* Takes the results of the list back to the inputs. */
ROOST_INLINE void answer_absent(const absent_listing *s, int64_t i) {
  int64_t place = s->absent_before[i];
  if (s->absent_before[i + 1] == place) return;
  uint8_t outcome = s->absent.outcome[place];
  store_word(s->inputs.ids + i * 8, 8, load_word(s->absent.ids + place * 8, 8));
  if (outcome != ROOST_ABSENT) s->inputs.outcome[i] = outcome;
}

/* One rank's inputs, after they were inserted with consecutive ids. */
typedef struct {
  numbered_keys inputs;
  int key_size;
  uint32_t *new_before; /* n + 1: how many inputs before each one brought a new key */
  int64_t first_id;     /* of the run of ids that this rank's new keys are to have */
  /* New keys among this many first inputs have an id of that run already, and the later ones fill
     the gaps between them. With 0 all move, and keep their order. */
  int64_t settled;
  char *moved_keys;
} renumbering;

/* Lists the keys whose ids change in moved_keys, and their ids at the start of ids. */
ROOST_INLINE void list_moved_key(const renumbering *r, int64_t i) {
  bool is_new = r->inputs.outcome[i] == ROOST_ABSENT;
  if (i < r->settled && !is_new) {
    store_word(r->inputs.ids + (i - r->new_before[i]) * 8, 8, (uint64_t)(r->first_id + i));
  }
  if (i < r->settled || !is_new) return;
  int64_t row = r->new_before[i] - r->new_before[r->settled];
  copy_words(r->moved_keys + row * r->key_size, r->inputs.keys + i * r->key_size, r->key_size);
  if (r->settled == 0) store_word(r->inputs.ids + row * 8, 8, (uint64_t)(r->first_id + row));
}

ROOST_INLINE void void_skipped_id(const renumbering *r, int64_t i) {
  if (r->inputs.outcome[i] == ROOST_SKIPPED) store_word(r->inputs.ids + i * 8, 8, UINT64_MAX);
}

/* Distinct keys that are all stored, and an id for each. */
typedef struct {
  value_index table;
  const char *keys, *ids;
} replacement_arguments;

ROOST_INLINE void replace_value(const replacement_arguments *a, int64_t i) {
  char *stored = value_address(&a->table, a->keys + i * a->table.key_size);
  store_word(stored, 8, load_word(a->ids + i * 8, 8));
}

typedef struct {
  const uint32_t *narrow; /* all ones for none */
  char *positions;
} widening_arguments;

ROOST_INLINE void widen_position(const widening_arguments *a, int64_t i) {
  store_word(a->positions + i * 8, 8, a->narrow[i] == UINT32_MAX ? UINT64_MAX : a->narrow[i]);
}

#endif
