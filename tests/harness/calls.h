/* The calls that take arrays, made from host arrays by way of place_array. */
#ifndef ROOST_TESTS_CALLS_H
#define ROOST_TESTS_CALLS_H

#include "harness.h"

typedef enum { INSERT, ASSIGN, ACCUMULATE, FIND_OR_INSERT, FIND, ERASE, BATCH_CALLS } batch_call;

typedef struct {
  batch_call call;
  roost_op op;
  int64_t n;
  const void *keys;
  const void *values; /* offered; FIND and ERASE ignore them */
  void *answers;      /* the values that FIND and FIND_OR_INSERT give; the others ignore them */
  uint8_t *outcome;
} batch;

const char *call_name(batch_call call);
bool offers_values(batch_call call);
bool gives_answers(batch_call call);
/* Whether a table of unsigned values, or a set, takes the call. */
bool takes_call(roost_table_options options, batch_call call);

/* The call of b, but on these arrays as they are. */
roost_status call_in_place(roost_table *table, batch b, const void *keys, void *values,
                           uint8_t *outcome);
/* An output that the library did not write comes back as POISON. */
roost_status run_batch(roost_table *table, batch b);
roost_status run_count(roost_table *table, int64_t n, const void *keys, int64_t *counts);
/* Without room, the library gets null values. */
roost_status run_find_all(roost_table *table, int64_t n, const void *keys, int64_t *offsets,
                          int64_t room, void *values);
roost_status run_owner(roost_table *table, int64_t n, const void *keys, int32_t *ranks);
roost_status run_export(roost_table *table, int64_t *cursor, int64_t room, void *keys, void *values,
                        int64_t *n);

/* Element i of an array of elements of this size. */
static inline void *element(const void *array, int64_t i, int size) {
  return (char *)array + (i * size);
}

int64_t count_outcomes(const uint8_t *outcome, int64_t n, int wanted);

#endif
