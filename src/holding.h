/* The seam between a table's calls and the way that a rank holds its entries. Arrays are within the
 * back end's reach. */
#ifndef ROOST_HOLDING_H
#define ROOST_HOLDING_H

#include "backend.h"

typedef struct {
  /* destroy must follow either way. */
  roost_status (*create)(roost_table *t, int64_t capacity);
  void (*destroy)(roost_table *t);
  int64_t (*entries)(const roost_table *t);
  roost_status (*apply)(roost_table *t, const operation *op, batch inputs);
  /* As shard_export. */
  roost_status (*export_entries)(roost_table *t, int64_t *position, char *keys, char *values,
                                 int64_t *n);
  roost_status (*reserve)(roost_table *t, int64_t capacity);
  roost_status (*shrink)(roost_table *t);
  void (*clear)(roost_table *t);
} holding_ops;

/* Entries of up to 8+8 bytes sit in the shard's slots. For the other two the shard is an index. */
extern const holding_ops inline_holding, wide_holding, multi_holding;

/* The entries of the holdings in which a key has one value. */
int64_t count_keys(const roost_table *t);

/* For multi_holding: says where each key's values begin. The answers, if wanted, count them. */
void locate_runs(roost_table *t, batch queries, int64_t *places);
/* Then copies n values of those spans, from position `first` on. */
void gather_values(roost_table *t, span_list spans, const int64_t *places, int64_t first, int64_t n,
                   char *values);

#endif
