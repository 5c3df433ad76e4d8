#include "groups.h"

group_plan carve_groups(backend *processor, carver *block, int64_t n) {
  group_plan plan = {.labels = carve_sort(processor, block, n + 1)};
  plan.workspace = plan.labels.workspace;
  plan.groups.cells = (uint32_t *)carve(block, 2 * n, sizeof(uint32_t));
  plan.groups.numbers = (uint32_t *)carve(block, n + 1, sizeof(uint32_t));
  plan.groups.group = (uint32_t *)carve(block, n, sizeof(uint32_t));
  /* Each of these is first written after the last use of the array that it shares. */
  plan.groups.leaders = plan.groups.cells;
  plan.groups.starts = plan.groups.numbers;
  return plan;
}

roost_status find_groups(backend *processor, group_plan *plan, const char *keys, int key_size,
                         int64_t n, uint64_t seed) {
  grouping *groups = &plan->groups;
  groups->keys = keys;
  groups->key_size = key_size;
  groups->n = (uint32_t)n;
  groups->seed = seed;
  groups->members = groups->sorted_groups = nullptr;
  processor->ops->fill(processor, groups->cells, 0xff, 2 * (size_t)n * sizeof(uint32_t));
  backend_run(processor, meet_equal_keys_step, groups, n);
  backend_run(processor, mark_leader_step, groups, n);
  processor->ops->prefix_sum(processor, groups->numbers, n + 1, plan->workspace);
  backend_run(processor, join_group_step, groups, n);
  processor->ops->copy(processor, &groups->count, groups->numbers + n, sizeof groups->count);
  return processor->ops->wait(processor);
}

void sort_members(backend *processor, group_plan *plan) {
  grouping *groups = &plan->groups;
  if (plan->sorts) return;
  processor->ops->copy(processor, plan->labels.labels[0], groups->group,
                       groups->n * sizeof(uint32_t));
  sort_labels(processor, &plan->labels, groups->n, groups->count);
  groups->sorted_groups = plan->labels.labels[0];
  groups->members = plan->labels.order[0];
  backend_run(processor, mark_run_step, groups, groups->n);
}

void fold_runs(backend *processor, group_plan *plan, group_update *update) {
  sort_members(processor, plan);
  update->groups = plan->groups;
  int64_t elements = value_elements(update).count;
  backend_run(processor, fold_run_step, update, plan->groups.count * elements);
}

void merge_groups(backend *processor, group_plan *plan, group_update *update, char *keys) {
  const grouping *groups = &plan->groups;
  if (plan->group_keys) {
    processor->ops->copy(processor, keys, plan->group_keys,
                         (size_t)groups->count * groups->key_size);
  } else {
    gather_rows(processor, keys, groups->keys, groups->leaders, groups->count, groups->key_size);
  }
  if (update->op.action == INSERT) {
    gather_rows(processor, update->group_values, update->inputs.values, groups->leaders,
                groups->count, update->value_size);
  } else if (update->op.action == ASSIGN && update->value_size > 0) {
    fold_runs(processor, plan, update);
  }
}

group_plan carve_sorted_groups(backend *processor, carver *block, int64_t n, int key_size,
                               int moving_value_size) {
  int value_size = moving_value_size ? moving_value_size : (int)sizeof(uint32_t);
  group_plan plan = {.sorts = true,
                     .pairs = {.n = n, .key_size = key_size, .value_size = value_size}};
  processor->ops->sort_pairs(processor, &plan.pairs);
  plan.pairs.sorted_keys = carve(block, n, key_size);
  plan.pairs.sorted_values = carve(block, n, value_size);
  plan.groups.leaders = plan.places =
      moving_value_size ? nullptr : (uint32_t *)carve(block, n, sizeof(uint32_t));
  plan.workspace = carve_workspace(processor, block, n + 1);
  /* The sort's workspace is free by the time that these are written. */
  carver after_sort = *block;
  plan.pairs.workspace = carve(block, (int64_t)plan.pairs.workspace_size, 1);
  plan.groups.numbers = (uint32_t *)carve(&after_sort, n + 1, sizeof(uint32_t));
  plan.groups.starts = (uint32_t *)carve(&after_sort, n + 1, sizeof(uint32_t));
  block->used = most(block->used, after_sort.used);
  return plan;
}

/* Sorts the pairs, and finds the groups where the key changes. */
static roost_status group_in_order(backend *processor, group_plan *plan) {
  grouping *groups = &plan->groups;
  int64_t n = groups->n;
  processor->ops->sort_pairs(processor, &plan->pairs);
  backend_run(processor, mark_last_member_step, groups, n);
  processor->ops->prefix_sum(processor, groups->numbers, n + 1, plan->workspace);
  processor->ops->copy(processor, &groups->count, groups->numbers + n, sizeof groups->count);
  roost_status status = processor->ops->wait(processor);
  if (status == ROOST_OK) backend_run(processor, mark_run_step, groups, n);
  return status;
}

static roost_status sort_into_groups(backend *processor, group_plan *plan, batch *inputs,
                                     uint64_t seed) {
  grouping *groups = &plan->groups;
  pair_sort *pairs = &plan->pairs;
  pairs->n = inputs->n;
  pairs->seed = seed;
  pairs->keys = inputs->keys;
  pairs->values = plan->places ? (const void *)plan->places : inputs->values;
  groups->keys = pairs->sorted_keys;
  groups->sorted_groups = groups->numbers;
  plan->binned = processor->ops->group_pairs(processor, pairs, groups);
  plan->group_keys = plan->binned ? pairs->sorted_keys : nullptr;
  roost_status status = plan->binned ? ROOST_OK : group_in_order(processor, plan);
  if (status != ROOST_OK) return status;
  if (plan->places) {
    groups->keys = inputs->keys;
    groups->members = pairs->sorted_values;
    gather_rows(processor, groups->leaders, groups->members, groups->starts, groups->count,
                sizeof(uint32_t));
  } else {
    groups->leaders = groups->starts;
    inputs->keys = pairs->sorted_keys;
    inputs->values = pairs->sorted_values;
  }
  return ROOST_OK;
}

roost_status group_batch(backend *processor, group_plan *plan, batch *inputs, int key_size,
                         uint64_t seed) {
  grouping *groups = &plan->groups;
  int64_t n = inputs->n;
  if (!plan->sorts) return find_groups(processor, plan, inputs->keys, key_size, n, seed);
  groups->key_size = key_size;
  groups->n = (uint32_t)n;
  if (plan->places) {
    backend_run(processor, count_from_step,
                &(count_arguments){(char *)plan->places, sizeof(uint32_t), 0}, n);
  }
  if (!plan->likely_distinct ||
      !processor->ops->all_distinct(processor, inputs->keys, key_size, n, seed)) {
    return sort_into_groups(processor, plan, inputs, seed);
  }
  groups->count = groups->n;
  groups->group = plan->places;
  backend_run(processor, count_from_step,
              &(count_arguments){(char *)groups->starts, sizeof(uint32_t), 0}, n + 1);
  groups->keys = plan->group_keys = (char *)inputs->keys;
  return ROOST_OK;
}
