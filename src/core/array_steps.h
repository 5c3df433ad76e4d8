/* The steps that fill a plain array, for any caller. */
#ifndef ROOST_CORE_ARRAY_STEPS_H
#define ROOST_CORE_ARRAY_STEPS_H

#include "slices.h"

#define ROOST_ARRAY_STEPS(X)           \
  X(count_from, count_arguments)       \
  X(repeat_pattern, pattern_arguments) \
  X(hint_span, span_list)

typedef struct {
  char *numbers;
  int size;
  int64_t first;
} count_arguments;

ROOST_INLINE void count_from(const count_arguments *a, int64_t i) {
  store_word(a->numbers + i * a->size, a->size, (uint64_t)(a->first + i));
}

typedef struct {
  uint32_t *words;
  uint64_t pattern;
} pattern_arguments;

ROOST_INLINE void repeat_pattern(const pattern_arguments *a, int64_t i) {
  a->words[i] = (uint32_t)(a->pattern >> (i % 2 * 32));
}

ROOST_INLINE void hint_span(const span_list *spans, int64_t i) {
  spans->hints[i] =
      search_spans(spans->starts, (uint32_t)spans->n, spans->hinted_from + i * HINT_STRIDE);
}

#endif
