/* One of the caller's arrays. If it lies beyond the back end's reach, such as host memory for a
 * GPU, each piece of it passes through a buffer. A null array stays null throughout. */
#ifndef ROOST_COLUMN_H
#define ROOST_COLUMN_H

#include "backend.h"

typedef struct {
  backend *backend;
  char *array;
  int size; /* of a row */
  bool buffered;
  char *buffer;
} column;

static inline column column_of(backend *processor, const void *array, int size) {
  if (size == 0) array = nullptr;
  bool buffered = array && !processor->ops->reaches(processor, array, size);
  return (column){processor, (char *)array, size, buffered, nullptr};
}

static inline void column_carve(column *c, carver *block, int64_t n) {
  if (c->buffered) c->buffer = carve(block, n, c->size);
}

/* Where the back end finds the piece that begins at row `first`. */
static inline char *column_piece(const column *c, int64_t first) {
  return c->buffered || !c->array ? c->buffer : c->array + first * c->size;
}

/* The same, for a piece that it is to read. */
static inline char *column_read(const column *c, int64_t first, int64_t n) {
  if (c->buffered) {
    c->backend->ops->copy(c->backend, c->buffer, c->array + first * c->size, (size_t)(n * c->size));
  }
  return column_piece(c, first);
}

/* Hands a written piece to the caller. */
static inline void column_write(const column *c, int64_t first, int64_t n) {
  if (c->array && c->buffered) {
    c->backend->ops->copy(c->backend, c->array + first * c->size, c->buffer, (size_t)(n * c->size));
  }
}

#endif
