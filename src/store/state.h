/* What a wide or multi table holds beside its index. There are as many rows as the index has
 * entries. */
#ifndef ROOST_STORE_STATE_H
#define ROOST_STORE_STATE_H

#include "core/store.h"

/* A row, and how many values the rows before it have. */
typedef struct {
  int64_t row, before;
} bookmark;

typedef struct {
  row_layout rows;
  char *missing_value; /* in the back end's memory */
  bool repeating;      /* whether the last piece that was written had a stored or repeated key */

  /* For multi tables only. */
  block_array pool;
  int64_t used;      /* items of the pool, with spare and abandoned ones */
  int64_t values;    /* of all keys */
  bool erased;       /* whether any key was, since the last compaction */
  bookmark exported; /* where the last export stopped */
} row_store;

#endif
