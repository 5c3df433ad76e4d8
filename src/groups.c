#include "groups.h"

group_plan carve_groups(backend *processor, carver *block, int64_t n) {
  group_plan plan = {.sort = carve_sort(processor, block, n + 1)};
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
  processor->ops->fill(processor, groups->cells, 0xff, 2 * (size_t)n * sizeof(uint32_t));
  backend_run(processor, meet_equal_keys_step, groups, n);
  backend_run(processor, mark_leader_step, groups, n);
  processor->ops->prefix_sum(processor, groups->numbers, n + 1, plan->sort.workspace);
  backend_run(processor, join_group_step, groups, n);
  processor->ops->copy(processor, &groups->count, groups->numbers + n, sizeof groups->count);
  return processor->ops->wait(processor);
}

void sort_members(backend *processor, group_plan *plan) {
  grouping *groups = &plan->groups;
  processor->ops->copy(processor, plan->sort.labels[0], groups->group,
                       groups->n * sizeof(uint32_t));
  sort_labels(processor, &plan->sort, groups->n, groups->count);
  groups->sorted_groups = plan->sort.labels[0];
  groups->members = plan->sort.order[0];
  backend_run(processor, mark_run_step, groups, groups->n);
}
