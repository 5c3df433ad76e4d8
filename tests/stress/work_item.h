/* The work for one input, as C and as CUDA. */
#ifndef ROOST_TESTS_STRESS_WORK_ITEM_H
#define ROOST_TESTS_STRESS_WORK_ITEM_H

#include <roost.h>

#include "core/hash.h"
#include "work.h"

ROOST_INLINE int word_of(int size) { return size % 8 == 0 ? 8 : 4; }

ROOST_INLINE uint64_t cut_to(int word, uint64_t bits) { return word == 4 ? (uint32_t)bits : bits; }

ROOST_INLINE uint64_t number_at(const series *s, int64_t i) {
  return (uint64_t)(s->first + (i < s->period ? i : i % s->period));
}

ROOST_INLINE uint64_t key_word(uint64_t number, int word, int at) {
  return hash_of_key(number, word, 0x243f6a8885a308d3ULL + (uint64_t)at);
}

ROOST_INLINE uint64_t value_word(const series *s, uint64_t number, int word, int at) {
  return cut_to(word, ((number * 0x9e3779b97f4a7c15ULL + (uint64_t)at) * s->factor) + s->offset);
}

ROOST_INLINE uint64_t visit_word(task t, char *place, int size, uint64_t expected, uint64_t sum) {
  if (t == MAKE_INPUTS) {
    store_word(place, size, expected);
    return 0;
  }
  const uint64_t held = t == DIGEST_SERIES ? expected : load_word(place, size);
  if (t == WRONG_VALUES) return sum || held != expected;
  return scramble(sum + held + 1);
}

ROOST_INLINE uint64_t work_item(const work *w, int64_t i) {
  const arrays *a = &w->arrays;
  if (w->task == COUNT_OUTCOMES) return a->outcome[i] == w->outcome;
  if (w->task == UNFOUND_APPLIED) {
    return (w->earlier[i] == ROOST_ABSENT) != (a->outcome[i] == ROOST_PRESENT);
  }
  if (w->task == MAKE_INPUTS) a->outcome[i] = UINT8_MAX;
  const uint64_t number = number_at(&w->series, i);
  /* A series may be longer than the arrays. */
  const int64_t row = w->task == DIGEST_SERIES ? 0 : i;
  uint64_t sum = 0;
  int word = word_of(a->key_size);
  for (int at = 0; at < a->key_size && w->task != WRONG_VALUES; at += word) {
    sum = visit_word(w->task, a->keys + row * a->key_size + at, word, key_word(number, word, at),
                     sum);
  }
  word = word_of(a->value_size);
  for (int at = 0; at < a->value_size; at += word) {
    sum = visit_word(w->task, a->values + row * a->value_size + at, word,
                     value_word(&w->series, number, word, at), sum);
  }
  return sum;
}

#endif
