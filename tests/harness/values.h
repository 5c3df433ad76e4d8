/* Values as vectors of numbers, at any alignment, and the rules of accumulate. */
#ifndef ROOST_TESTS_VALUES_H
#define ROOST_TESTS_VALUES_H

#include <string.h>

#include "harness.h"

/* Number i of an array of 4- or 8-byte numbers, on a little-endian machine. */
static inline uint64_t load_bits(const void *array, int64_t i, int size) {
  uint64_t bits = 0;
  memcpy(&bits, (const char *)array + (i * size), size == 4 ? 4 : 8);
  return bits;
}

static inline void store_bits(void *array, int64_t i, int size, uint64_t bits) {
  memcpy((char *)array + (i * size), &bits, size == 4 ? 4 : 8);
}

/* A hash of a key or a value. */
static inline uint64_t digest(const void *data, int size) {
  uint64_t hash = 1;
  for (int i = 0; i < size / 4; i++) hash = scramble(hash + load_bits(data, i, 4), 8);
  return hash;
}

/* ROOST_BYTES counts as 4-byte words. */
int type_size(roost_type type);
bool is_real(roost_type type);
double load_real(roost_type type, const void *array, int64_t i);
void store_real(roost_type type, void *array, int64_t i, double number);

void fold_value(roost_type type, int value_size, roost_op op, void *stored, const void *input);
/* Fills this many bytes with the number 1. */
void fill_with_ones(roost_type type, void *array, int64_t bytes);

/* The first bytes of a key or value as hexadecimal words, for messages. */
typedef struct {
  char text[80];
} hex_text;
hex_text hex(const void *data, int size);

#endif
