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
} span_list;

typedef struct {
  int64_t span, offset;
} span_place;

ROOST_INLINE span_place place_in_spans(span_list spans, int64_t position) {
  int64_t span = 0;
  for (int64_t length = spans.n; length > 1; length -= length / 2) {
    span += spans.starts[span + length / 2] <= position ? length / 2 : 0;
  }
  span_place place = {span, position - spans.starts[span]};
  return place;
}

#endif
