/* The owner's side of a batch call. */
#include "table.h"

static roost_status update(roost_table *t, const operation *op, batch inputs) {
  if (t->options.ordered && !t->context->backend->ops->keeps_order) {
    return ordered_update(&t->shard, op, inputs);
  }
  return shard_update(&t->shard, op, inputs);
}

static roost_status find_or_insert(roost_table *t, batch inputs) {
  int64_t entries = t->shard.entries;
  roost_status status = update(t, &(operation){.action = INSERT}, inputs);
  /* If every key was new, each offered value is the stored one. A skipped input keeps its offer. */
  if (inputs.answers && t->shard.entries - entries < inputs.n) {
    shard_lookup(&t->shard, &(operation){.action = FIND, .hits_only = status != ROOST_OK},
                 (batch){.n = inputs.n, .keys = inputs.keys, .answers = inputs.answers});
  }
  return status;
}

roost_status apply_here(roost_table *t, const operation *op, batch inputs) {
  if (inputs.n == 0) return ROOST_OK;
  if (op->action == REPLACE_ID) return replace_ids(t, inputs);
  if (op->action == FIND_OR_INSERT) return find_or_insert(t, inputs);
  if (op->action != FIND) return update(t, op, inputs);
  shard_lookup(&t->shard, op, inputs);
  return ROOST_OK;
}
