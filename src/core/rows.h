/* The arguments of the ways to rearrange rows that back ends offer. */
#ifndef ROOST_CORE_ROWS_H
#define ROOST_CORE_ROWS_H

#include <stddef.h>
#include <stdint.h>

/* Sorts the numbers 0 to n - 1 by their labels, stably. */
typedef struct {
  int64_t n;
  int label_bits;
  uint32_t *labels[2]; /* [0] holds the input. Afterwards [0] of each pair holds the result. */
  uint32_t *order[2];
  void *workspace; /* of workspace_size(n) bytes */
} label_sort;

/* Copies pairs to other arrays so that equal keys are neighbours, in their old order. Keys and
 * values have 4 or 8 bytes. */
typedef struct {
  int64_t n;
  int key_size, value_size;
  const void *keys, *values;
  void *sorted_keys, *sorted_values;
  uint64_t seed;
  bool any_order;  /* equal keys may lose theirs */
  void *workspace; /* null to ask for its size */
  size_t workspace_size;
} pair_sort;

/* Copies n rows of size bytes. A null list of rows means 0, 1, 2 and so on. */
typedef struct {
  int64_t n;
  int size;
  void *to;
  const uint32_t *to_rows;
  const void *from;
  const uint32_t *from_rows;
} row_copy;

/* Splits n > 0 rows into a run for each owner, stably. Gathering by their places is the reverse. */
typedef struct {
  int64_t n;
  int owners;
  int key_size, value_size;
  const char *keys, *values; /* values may be null */
  char *split_keys, *split_values;
  uint32_t *starts;  /* of each owner's run, and the end of the last */
  uint32_t *places;  /* n: where each row went... */
  bool wants_places; /* ...or anything, if this is false */
  void *workspace;   /* of partition_workspace_size bytes */
} partition;

#endif
