/* What the files of this folder share. Arrays are within the back end's reach. */
#ifndef ROOST_STORE_STORE_H
#define ROOST_STORE_STORE_H

#include "blocks.h"
#include "groups.h"

/* ---- store.c ---- */

/* Makes room for new keys, unless the limit would not then leave `besides` bytes. */
roost_status store_make_room(roost_table *t, int64_t new_keys, int64_t besides);
/* Gives the table a new seed, and the index that goes with it. */
roost_status store_reseed(roost_table *t);

/* ---- read.c ---- */

/* Lays out a search for up to n keys. */
row_search carve_search(const roost_table *t, carver *block, int64_t n);

typedef struct {
  const roost_table *table;
  row_search search;
} search_plan;

/* Claims SCRATCH_GROUPS for a search alone, and lowers *n to fit. */
roost_status claim_search(const roost_table *t, search_plan *plan, int64_t *n);
/* Returns the keys' tags, which are the keys themselves unless they are fingerprinted. */
const char *tag_keys(const roost_table *t, row_search *search, const char *keys, int64_t n);
/* Gives the row of each tag, or NO_ROW. It may be another key's. */
void look_up_tags(roost_table *t, const char *tags, int64_t n, uint32_t *rows);
/* Answers queries. rows and group are optional, as in row_reading. */
void read_rows(roost_table *t, const operation *op, batch queries, const uint32_t *rows,
               const uint32_t *group);
/* It works without scratch memory too, so it cannot fail. */
void store_lookup(roost_table *t, const operation *op, batch queries);

/* ---- rows.c ---- */

/* Runs export_row or import_row on n rows. Either array may be null. */
void copy_entries(roost_table *t, step_id step, int64_t first, int64_t n, const char *keys,
                  const char *values);
roost_status store_export(roost_table *t, int64_t *position, char *keys, char *values, int64_t *n);

/* ---- write.c and erase.c ---- */

roost_status store_write(roost_table *t, const operation *op, batch inputs);
roost_status store_erase(roost_table *t, batch inputs);

/* ---- runs.c ---- */

typedef struct {
  run_update runs;
  void *workspace;
  int64_t used, moved, added; /* the pool's items afterwards, and the totals of the prefix sums */
} append_plan;

append_plan carve_append(backend *processor, carver *block, int64_t n);
/* Sizes the runs of a batch whose members are sorted. It may compact the pool. */
roost_status size_runs(roost_table *t, append_plan *plan, const row_update *write);
/* Follows once the pool has room and every key has its row. */
void append_to_runs(roost_table *t, const append_plan *plan);
/* Turns the listed rows into spans, and gives the number of their values. */
roost_status list_runs(roost_table *t, run_listing *listing, void *workspace, int64_t *values);
roost_status export_runs(roost_table *t, int64_t *position, char *keys, char *values, int64_t *n);
/* Closes the gaps between the runs. */
roost_status compact_runs(roost_table *t, bool keeps_spare);

#endif
