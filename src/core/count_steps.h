/* The steps of roost_count and roost_find_all that are the same for every kind of table. */
#ifndef ROOST_CORE_COUNT_STEPS_H
#define ROOST_CORE_COUNT_STEPS_H

#include "roost.h"
#include "slices.h"

#define ROOST_COUNT_STEPS(X)            \
  X(count_presence, presence_arguments) \
  X(ask_for_value, value_requests)

typedef struct {
  const uint8_t *outcome;
  char *counts;
} presence_arguments;

ROOST_INLINE void count_presence(const presence_arguments *a, int64_t i) {
  store_word(a->counts + i * 8, 8, a->outcome[i] == ROOST_PRESENT);
}

/* A request for each value of some keys: the key, and the value's number among that key's. */
typedef struct {
  span_list spans;
  const char *keys; /* of each span */
  int key_size;
  int64_t first; /* the position of the first request */
  char *asked_keys;
  int64_t *numbers;
} value_requests;

ROOST_INLINE void ask_for_value(const value_requests *a, int64_t i) {
  span_place place = place_in_spans(a->spans, a->first + i);
  copy_slice(a->asked_keys + i * a->key_size, a->keys + place.span * a->key_size, a->key_size);
  a->numbers[i] = place.offset;
}

#endif
