/* Keys and values of any width, made from numbers. */
#ifndef ROOST_TESTS_INPUTS_H
#define ROOST_TESTS_INPUTS_H

#include "harness.h"

/* Different numbers below 2^30 give different keys, and the first few give the patterns that a
   table might keep for itself: 0, all ones, 1, and all ones minus 1. */
void make_key(void *key, int size, uint64_t number);
/* The keys of the numbers from first on, in case memory. */
void *key_range(int size, int64_t first, int64_t n);
/* The keys of n random numbers below range, which differ from rank to rank, in case memory. */
void *random_keys(int size, int64_t n, int64_t range);
/* The first n keys that one rank owns, in case memory. */
void *keys_owned_by(roost_table *table, int owner, int64_t n);

/* Leans towards the numbers that are hard to fold: extremes, NaN, zeros and subnormals. Values of
   one flavour are of one kind, so that one NaN or large term does not hide all else in a key. */
void make_value(void *value, int size, roost_type type, uint64_t flavour, uint64_t *random);
/* Random values that differ from rank to rank, in case memory. */
void *random_values(roost_table_options options, int64_t n);

#endif
