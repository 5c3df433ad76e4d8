/* Puts the arrays of a call into every kind of memory that the back end takes. */
#ifndef ROOST_TESTS_ARRAYS_H
#define ROOST_TESTS_ARRAYS_H

#include "harness.h"

typedef enum {
  MEMORY_PLAIN,
  MEMORY_DEVICE,
  MEMORY_PINNED,
  MEMORY_MANAGED,
  MEMORY_KINDS
} memory_kind;

/* What memory holds until the library writes to it. */
enum { POISON = 0xa5 };
bool is_poisoned(const void *host, size_t bytes);

/* Where the back end keeps its tables. */
static inline memory_kind backend_memory() { return rig.cuda ? MEMORY_DEVICE : MEMORY_PLAIN; }

/* 256-byte aligned. */
void *allocate_poisoned(memory_kind kind, size_t bytes);
void release_memory(memory_kind kind, void *memory);

typedef struct {
  void *data; /* for the library; null if there is no array */
  size_t bytes;
  const void *input;
  void *output;
  struct buffer *buffer;
} placed_array;

/* An array that starts as a copy of input, or as poison, and ends up in output. With neither, or
   with no bytes, there is none. Its kind of memory and its alignment vary from call to call. */
placed_array place_array(const void *input, void *output, size_t bytes);
/* The same for an output of 64-bit integers, which is aligned as C asks. */
placed_array place_counts(int64_t *output, int64_t n);
/* Fills output. Checks that the bytes around the array are untouched, and a pure input as well. */
void retrieve_array(placed_array array);

#endif
