/* How the iterations of a step share the bytes of large items, and items of unequal length. */
#ifndef ROOST_CORE_SLICES_H
#define ROOST_CORE_SLICES_H

#include "portable.h"

/* Items of `size` bytes, each cut into `count` slices of at most `bytes`. */
typedef struct {
  int size, bytes, count;
} slicing;

typedef struct {
  int64_t item;
  int offset, bytes;
  int64_t at; /* the slice's offset in an array of the items */
} slice;

ROOST_INLINE slice nth_slice(slicing cut, int64_t i) {
  int64_t item = cut.count == 1 ? i : i / cut.count;
  int offset = (int)(i - item * cut.count) * cut.bytes;
  slice part = {item, offset, (int)least(cut.bytes, cut.size - offset), item * cut.size + offset};
  return part;
}

/* Copies a multiple of 4 bytes, aligned to 4, in the largest units that their addresses allow. */
ROOST_INLINE void copy_slice(char *to, const char *from, int bytes) {
#ifdef __CUDA_ARCH__
  uintptr_t bits = (uintptr_t)to | (uintptr_t)from | bytes;
  if (bits % 16 == 0) {
    for (int i = 0; i < bytes; i += 16) *(uint4 *)(to + i) = *(const uint4 *)(from + i);
    return;
  }
  if (bytes == 16 && (uintptr_t)to % 16 == 0) {
    const uint32_t *words = (const uint32_t *)from;
    *(uint4 *)to = make_uint4(words[0], words[1], words[2], words[3]);
    return;
  }
  int size = bits % 8 == 0 ? 8 : 4;
  for (int i = 0; i < bytes; i += size) store_word(to + i, size, load_word(from + i, size));
#else
  memcpy(to, from, (size_t)bytes);
#endif
}

/* Spans laid end to end: span i covers the positions from starts[i] up to starts[i + 1]. */
typedef struct {
  const int64_t *starts;
  int64_t n;
  /* Optional: the span of every HINT_STRIDE-th position from hinted_from on. */
  int64_t *hints;
  int64_t hinted_from;
} span_list;

enum { HINT_STRIDE = 128 };

typedef struct {
  int64_t span, offset;
} span_place;

ROOST_INLINE int64_t search_spans(const int64_t *starts, uint32_t n, int64_t position) {
  uint32_t span = 0;
  for (uint32_t length = n; length > 1; length -= length / 2) {
    span += starts[span + length / 2] <= position ? length / 2 : 0;
  }
  return span;
}

ROOST_INLINE span_place place_in_spans(span_list spans, int64_t position) {
  int64_t first = 0;
  int64_t n = spans.n;
  if (spans.hints) {
    const int64_t *hint = spans.hints + (uint64_t)(position - spans.hinted_from) / HINT_STRIDE;
    first = hint[0];
    n = hint[1] - first + 1;
  }
  int64_t span = first + search_spans(spans.starts + first, (uint32_t)n, position);
  span_place place = {span, position - spans.starts[span]};
  return place;
}

#endif
