/* Erasing from a store. The last rows move into the holes, so the rows stay dense, and no table
 * memory is needed. */
#include "store.h"

typedef struct {
  roost_table *table;
  row_search search;
  group_plan grouped;
  row_removal removal;
  int64_t *run_starts;
  uint32_t *listed_rows;
  bool first_input_erases; /* of equal keys; otherwise any may */
} erase_plan;

static void plan_erase(void *plan, carver *block, int64_t n) {
  erase_plan *p = plan;
  const roost_table *t = p->table;
  p->search = carve_search(t, block, n);
  int64_t mark_words = divide_up(t->shard.entries, 32);
  bool marks = !p->first_input_erases && mark_words <= 2 * n;
  p->removal.row_marks = marks ? (uint32_t *)carve(block, mark_words, sizeof(uint32_t)) : nullptr;
  if (!marks) p->grouped = carve_groups(t->context->backend, block, n);
  p->removal.rows = p->search.rows;
  p->removal.tags = p->search.tags;
  p->listed_rows = (uint32_t *)carve(block, n, sizeof(uint32_t));
  p->removal.before = (uint32_t *)carve(block, 2 * n + 1, sizeof(uint32_t));
  p->removal.holes = (uint32_t *)carve(block, n, sizeof(uint32_t));
  if (t->options.multi) p->run_starts = (int64_t *)carve(block, n + 1, sizeof(int64_t));
  p->grouped.workspace = carve_workspace(t->context->backend, block, 2 * n + 1);
}

/* Notes each input's row, and takes its key out of the index. */
static roost_status withdraw_keys(erase_plan *p, batch inputs) {
  roost_table *t = p->table;
  row_removal *removal = &p->removal;
  int64_t entries = t->shard.entries;
  const char *tags = tag_keys(t, &p->search, inputs.keys, inputs.n);
  look_up_tags(t, tags, inputs.n, removal->rows);
  removal->index = t->shard.layout;
  removal->keys = inputs.keys;
  if (removal->tags) backend_run(t->context->backend, disarm_foreign_step, removal, inputs.n);
  roost_status status = shard_withdraw(&t->shard, tags, inputs.n);
  removal->kept = t->shard.entries;
  removal->doomed = entries - removal->kept;
  return status;
}

/* Lists each of the inputs' rows once, and writes the outcomes. */
static roost_status list_doomed_rows(erase_plan *p, batch inputs) {
  roost_table *t = p->table;
  backend *processor = t->context->backend;
  row_removal *removal = &p->removal;
  if (removal->doomed == 0 || removal->doomed == inputs.n) {
    fill_outcomes(processor, inputs, removal->doomed ? ROOST_PRESENT : ROOST_ABSENT);
    removal->doomed_rows = removal->rows;
    return ROOST_OK;
  }
  if (removal->row_marks) {
    processor->ops->fill(processor, removal->row_marks, 0,
                         (size_t)divide_up(removal->kept + removal->doomed, 32) * sizeof(uint32_t));
    p->grouped.groups.n = (uint32_t)inputs.n;
  } else {
    roost_status status = find_groups(processor, &p->grouped, (const char *)removal->rows,
                                      sizeof(uint32_t), inputs.n, t->store.rows.seed);
    if (status != ROOST_OK) return status;
  }
  removal->groups = p->grouped.groups;
  removal->outcome = inputs.outcome;
  removal->doomed_rows = p->listed_rows;
  backend_run(processor, mark_doomed_step, removal, inputs.n);
  processor->ops->prefix_sum(processor, removal->before, inputs.n + 1, p->grouped.workspace);
  backend_run(processor, list_doomed_step, removal, inputs.n);
  return ROOST_OK;
}

static roost_status abandon_runs(erase_plan *p) {
  row_store *store = &p->table->store;
  run_listing runs = {
      .rows = p->removal.doomed_rows, .n = p->removal.doomed, .starts = p->run_starts};
  int64_t values = 0;
  roost_status status = list_runs(p->table, &runs, p->grouped.workspace, &values);
  store->values -= values;
  store->erased = true;
  if (store->values == 0) store->used = 0;
  return status;
}

static void fill_holes(erase_plan *p) {
  backend *processor = p->table->context->backend;
  row_removal *removal = &p->removal;
  int64_t flags = 2 * removal->doomed + 1;
  backend_run(processor, repeat_pattern_step,
              &(pattern_arguments){removal->before, ones_of(ROOST_U32)}, flags);
  backend_run(processor, mark_hole_step, removal, removal->doomed);
  processor->ops->prefix_sum(processor, removal->before, flags, p->grouped.workspace);
  backend_run(processor, list_hole_step, removal, removal->doomed);
  backend_run(processor, fill_hole_step, removal, removal->doomed * removal->cut.count);
}

static roost_status erase_piece(erase_plan *p, batch inputs) {
  roost_table *t = p->table;
  roost_status status = withdraw_keys(p, inputs);
  if (status == ROOST_OK) status = list_doomed_rows(p, inputs);
  if (status != ROOST_OK || p->removal.doomed == 0) return status;
  if (t->options.multi) status = abandon_runs(p);
  if (status == ROOST_OK && t->shard.entries > 0) fill_holes(p);
  return status;
}

roost_status store_erase(roost_table *t, batch inputs) {
  backend *processor = t->context->backend;
  const row_layout *rows = &t->store.rows;
  erase_plan plan = {.table = t,
                     .first_input_erases = t->options.ordered && inputs.outcome,
                     .removal = {.store = *rows, .cut = slices_of(processor, rows->array.size)}};
  /* The flags for a prefix sum are twice as many as the inputs, and are counted in an int. */
  int64_t piece = least(inputs.n, INT32_MAX / 2);
  roost_status status = scratch_claim(processor, SCRATCH_GROUPS, plan_erase, &plan, &piece);
  if (status != ROOST_OK) mark_skipped(processor, inputs.outcome, 0, inputs.n);
  for (int64_t done = 0; done < inputs.n && status == ROOST_OK; done += piece) {
    status = erase_piece(
        &plan, batch_part(inputs, rows->key_size, 0, done, least(piece, inputs.n - done)));
  }
  scratch_unclaim(processor, SCRATCH_GROUPS);
  return status;
}
