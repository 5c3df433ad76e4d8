/* Ordered writes on a back end that applies a batch in any order. Each group of equal keys becomes
 * one input that has the effect of them all, and the order of distinct keys does not matter. */
#include "ordered.h"

#include "groups.h"

typedef struct {
  shard *shard;
  bool values_may_move; /* outcomes would need the old order */
  group_plan grouped;
  char *keys, *values;
  uint8_t *outcome;
} ordered_plan;

static void plan_piece(void *plan, carver *block, int64_t n) {
  ordered_plan *p = plan;
  backend *processor = p->shard->backend;
  const layout *table = &p->shard->layout;
  p->grouped = p->values_may_move && processor->ops->sort_pairs && n >= SORTED_FROM
                   ? carve_sorted_groups(processor, block, n, table->key_size, table->value_size)
                   : carve_groups(processor, block, n);
  p->keys = carve(block, n, table->key_size);
  p->values = carve(block, n, table->value_size);
  p->outcome = (uint8_t *)carve(block, n, 1);
}

static roost_status update_groups(ordered_plan *p, const operation *op, batch inputs) {
  backend *processor = p->shard->backend;
  const grouping *groups = &p->grouped.groups;
  int value_size = p->shard->layout.value_size;
  batch merged = {groups->count, p->keys, op->action == ERASE ? nullptr : p->values, nullptr,
                  p->outcome};
  group_update update = {*groups, *op, value_size, inputs, p->values, p->outcome};
  merge_groups(processor, &p->grouped, &update, p->keys);
  operation plain = *op;
  if (op->action == ACCUMULATE) {
    shard_lookup(p->shard, op, (batch){merged.n, p->keys, nullptr, p->values, p->outcome});
    fold_runs(processor, &p->grouped, &update);
    plain.action = ASSIGN;
  }

  if (!inputs.outcome) merged.outcome = nullptr;
  roost_status status = shard_update(p->shard, &plain, merged);
  if (inputs.outcome) backend_run(processor, spread_outcome_step, &update, inputs.n);
  return status;
}

static bool order_can_show(const shard *s, const operation *op, batch inputs) {
  if (sums_reals(op)) return true;
  /* In a minimum or maximum of nothing but NaNs, the first stays. */
  bool offers_compete = op->action == ACCUMULATE ? is_real(op->type)
                                                 : s->layout.value_size > 0 && op->action != ERASE;
  if (!offers_compete && !inputs.outcome) return false;
  const backend_ops *ops = s->backend->ops;
  return !ops->all_distinct || s->met_equal_keys ||
         !ops->all_distinct(s->backend, inputs.keys, s->layout.key_size, inputs.n, s->layout.seed);
}

roost_status ordered_update(shard *s, const operation *op, batch inputs) {
  if (!order_can_show(s, op, inputs)) return shard_update(s, op, inputs);
  backend *processor = s->backend;
  const layout *table = &s->layout;
  ordered_plan plan = {.shard = s, .values_may_move = inputs.values && !inputs.outcome};
  int64_t piece = inputs.n;
  int64_t done = 0;
  roost_status status = scratch_claim(processor, SCRATCH_GROUPS, plan_piece, &plan, &piece);
  for (; done < inputs.n && status == ROOST_OK; done += piece) {
    batch part =
        batch_part(inputs, table->key_size, table->value_size, done, least(piece, inputs.n - done));
    status = group_batch(processor, &plan.grouped, &part, table->key_size, table->seed);
    if (status != ROOST_OK) break;
    s->met_equal_keys = plan.grouped.groups.count < part.n;
    bool as_it_is = !s->met_equal_keys && !sums_reals(op);
    status = as_it_is ? shard_update(s, op, part) : update_groups(&plan, op, part);
  }
  scratch_unclaim(processor, SCRATCH_GROUPS);
  mark_skipped(processor, inputs.outcome, done, inputs.n);
  return status;
}
