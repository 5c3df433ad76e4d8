/* The values of roost_find_all between ranks. While keys are counted, both ends note the runs of
 * values in a ledger, in the order in which the keys travel. The values can then follow bare. */
#ifndef ROOST_ROUTE_FETCH_H
#define ROOST_ROUTE_FETCH_H

#include "column.h"
#include "table.h"

/* The runs of values for the keys that went between this rank and the others, end to end. */
typedef struct {
  int64_t rows;
  int64_t *bounds; /* each peer's first row, and the end of the last */
  int64_t *starts; /* rows + 1 */
  int64_t *places; /* of each run: in the caller's output, or where its owner has it */
} run_book;

/* Starts with the table and the offsets alone. It holds SCRATCH_CALL until close_ledger. */
typedef struct {
  roost_table *table;
  column offsets;
  bool kept; /* false if the keys took several pieces, or there was no memory for it */
  run_book asked, held;
  int64_t filed;   /* rows of `held` so far */
  uint32_t *rows;  /* in `asked`, of each key */
  char *values;    /* for each row of `held`, unless the table is multi */
  int64_t *reach;  /* a number for each rank */
  void *workspace; /* for prefix sums */
} ledger;

/* route_batch for READ_COUNT. Given a ledger, it also fills that if it can. */
roost_status route_counts(roost_table *t, ledger *book, batch queries, totals all);
void close_ledger(ledger *book);

typedef struct {
  int64_t n;
  const char *keys;
  int64_t total; /* of the values that this rank wants */
  char *values;
} value_query;

/* Collective, once the offsets are written. Takes this rank's status so far, and returns an agreed
   one. *crowded means that an owner got more keys than its ledger holds, and values are missing. */
roost_status fetch_by_ledger(ledger *book, value_query query, roost_status status, bool *crowded);

#endif
