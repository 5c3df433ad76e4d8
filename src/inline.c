/* The holding for entries of up to 8+8 bytes, which sit in the shard's slots. */
#include "ordered.h"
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

static void plan_outcome(void *plan, carver *block, int64_t n) {
  *(uint8_t **)plan = (uint8_t *)carve(block, n, 1);
}

static roost_status count_by_finding(roost_table *t, const operation *op, batch queries) {
  backend *processor = t->context->backend;
  uint8_t *outcome = nullptr;
  int64_t piece = queries.n;
  roost_status status = scratch_claim(processor, SCRATCH_GROUPS, plan_outcome, &outcome, &piece);
  for (int64_t done = 0; done < queries.n && status == ROOST_OK; done += piece) {
    batch part = part_of_batch(t, op, queries, done, least(piece, queries.n - done));
    shard_lookup(&t->shard, op, (batch){.n = part.n, .keys = part.keys, .outcome = outcome});
    backend_run(processor, count_presence_step, &(presence_arguments){outcome, part.answers},
                part.n);
  }
  scratch_unclaim(processor, SCRATCH_GROUPS);
  return status;
}

static roost_status apply(roost_table *t, const operation *op, batch inputs) {
  if (op->action == FIND_OR_INSERT) return find_or_insert(t, inputs);
  if (op->action != FIND) return update(t, op, inputs);
  if (op->reading == READ_COUNT) return count_by_finding(t, op, inputs);
  shard_lookup(&t->shard, op, inputs);
  return ROOST_OK;
}

static roost_status create(roost_table *t, int64_t capacity) {
  const roost_table_options *o = &t->options;
  return shard_create(&t->shard, t->context->backend, &t->budget, o->key_size, o->value_size,
                      o->max_load, capacity);
}

static void destroy(roost_table *t) { shard_destroy(&t->shard); }

int64_t count_keys(const roost_table *t) { return t->shard.entries; }

static roost_status export_entries(roost_table *t, int64_t *position, char *keys, char *values,
                                   int64_t *n) {
  return shard_export(&t->shard, position, keys, values, n);
}

static roost_status reserve(roost_table *t, int64_t capacity) {
  return shard_reserve(&t->shard, capacity);
}

static roost_status shrink(roost_table *t) { return shard_shrink(&t->shard); }

static void clear(roost_table *t) { shard_clear(&t->shard); }

const holding_ops inline_holding = {.create = create,
                                    .destroy = destroy,
                                    .entries = count_keys,
                                    .apply = apply,
                                    .export_entries = export_entries,
                                    .reserve = reserve,
                                    .shrink = shrink,
                                    .clear = clear};
