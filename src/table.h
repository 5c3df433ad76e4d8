/* What a table holds. */
#ifndef ROOST_TABLE_H
#define ROOST_TABLE_H

#include "context.h"
#include "holding.h"
#include "shard.h"
#include "store/state.h"

struct roost_table {
  roost_context *context;
  int64_t number;              /* the same on every rank, from 1 */
  roost_table_options options; /* with the defaults filled in */
  char label[ROOST_LABEL_SIZE];
  int64_t next_id; /* saved with the table */
  int64_t changes; /* calls that may have moved an entry */
  int64_t bytes_sent;
  struct open_view *view; /* or null */
  budget budget;
  const holding_ops *holding;
  shard shard;
  row_store store; /* unused if the entries are inline */
  char missing_value[];
};

/* call_begin for a call on a table, whose other arguments are hashed in `arguments`. */
static inline roost_status table_call_begin(roost_table *t, const char *name, uint64_t arguments,
                                            roost_status status, totals *shared) {
  return call_begin(t->context, (call_identity){name, t->number, arguments, nullptr}, status,
                    shared);
}

/* The same for a call that changes the table, which an open view forbids. */
static inline roost_status table_write_begin(roost_table *t, const char *name, uint64_t arguments,
                                             roost_status status, totals *shared) {
  if (t->view) {
    status =
        fail(ROOST_ERR_ARGUMENT, "%s is refused while a view is open; call roost_view_close", name);
  }
  return table_call_begin(t, name, arguments, status, shared);
}

static inline value_index value_index_of(const roost_table *t) {
  return (value_index){t->shard.layout, t->options.key_size, t->store.rows};
}

static inline roost_status null_table() { return fail(ROOST_ERR_ARGUMENT, "the table is null"); }

/* Checks one table's options on this rank, and fills in the defaults. */
roost_status read_table_options(const roost_table_options *given, roost_table_options *options);

/* Applies a batch of keys that this rank owns, in arrays within the back end's reach. */
roost_status apply_here(roost_table *t, const operation *op, batch inputs);

/* The bytes in a row of a batch's values, and of its answers. */
static inline int offer_size(const roost_table *t, const operation *op) {
  return op->reading == READ_NTH ? (int)sizeof(int64_t) : t->options.value_size;
}

static inline int answer_size(const roost_table *t, const operation *op) {
  return op->reading == READ_COUNT ? (int)sizeof(int64_t) : t->options.value_size;
}

static inline batch part_of_batch(const roost_table *t, const operation *op, batch whole,
                                  int64_t first, int64_t n) {
  batch part = batch_part(whole, t->options.key_size, offer_size(t, op), first, n);
  if (whole.answers) part.answers = whole.answers + first * answer_size(t, op);
  return part;
}

#endif
