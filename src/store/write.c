/* Writes to a store. A piece of the batch is grouped by key, each key is looked up once, and all
 * the room that the piece needs is made before anything changes. So a piece is applied whole or not
 * at all, and one that finds no room is tried again at half the length. */
#include "store.h"

enum { SORTED_FROM = 1 << 16 }; /* inputs; shorter pieces are grouped within the cache */

typedef struct {
  roost_table *table;
  bool sorts; /* then sorted takes the place of grouped */
  row_search search;
  group_plan grouped;
  sorted_group_plan sorted;
  void *workspace;
  row_update write;
  append_plan append;
  uint32_t new_keys;
  bool clashed; /* two different keys had one fingerprint */
} write_plan;

/* The arrays with an item for each distinct key. */
static void plan_keys(void *plan, carver *block, int64_t n) {
  write_plan *p = plan;
  row_update *write = &p->write;
  int tag_bytes = tag_size(p->table->options.key_size);
  write->rows = (uint32_t *)carve(block, n, sizeof(uint32_t));
  write->tags = carve(block, n, tag_bytes);
  write->new_before = (uint32_t *)carve(block, n + 1, sizeof(uint32_t));
  write->new_tags = carve(block, n, tag_bytes);
  write->new_rows = (uint32_t *)carve(block, n, sizeof(uint32_t));
  write->update.group_outcome = (uint8_t *)carve(block, n, 1);
  if (p->table->options.multi) p->append = carve_append(p->table->context->backend, block, n);
}

/* Short values are sorted with their keys, and later read in order. Outcomes need the old order. */
static int moving_value_size(const write_plan *p) {
  const roost_table_options *options = &p->table->options;
  bool moves = !is_fingerprinted(options->key_size) && options->value_size <= 8 &&
               !p->write.update.inputs.outcome;
  return moves ? options->value_size : 0;
}

static void plan_write(void *plan, carver *block, int64_t n) {
  write_plan *p = plan;
  const roost_table_options *options = &p->table->options;
  backend *processor = p->table->context->backend;
  if (is_fingerprinted(options->key_size)) p->search.tags = carve(block, n, sizeof(uint64_t));
  p->sorts = options->multi && processor->ops->sort_pairs && n >= SORTED_FROM;
  if (p->sorts) {
    p->sorted =
        carve_sorted_groups(processor, block, n, tag_size(options->key_size), moving_value_size(p));
    p->workspace = p->sorted.workspace;
    return;
  }
  p->grouped = carve_groups(processor, block, n);
  p->workspace = p->grouped.sort.workspace;
  plan_keys(p, block, n);
}

/* While a table is being built its keys tend to be all new, and then they need no grouping. */
static bool expects_new_keys(const roost_table *t, batch inputs) {
  int64_t room = least(shard_capacity(&t->shard), t->store.rows.array.room) - t->shard.entries;
  return !t->options.multi && !t->store.repeating &&
         inputs.n <= least(room, NO_ROW - t->shard.entries) &&
         (inputs.values || t->options.value_size == 0);
}

/* Applies the piece if all its tags turn out to be new and distinct, and else changes nothing. */
static roost_status add_as_new(write_plan *p, const char *tags, bool *added) {
  roost_table *t = p->table;
  backend *processor = t->context->backend;
  const row_update *write = &p->write;
  batch inputs = write->update.inputs;
  if (write->stored > 0) {
    look_up_tags(t, tags, inputs.n, write->rows);
    backend_run(processor, notice_stored_step, write, inputs.n);
    tally counts;
    roost_status status = processor->ops->collect(processor, &counts);
    if (status != ROOST_OK || counts.count > 0) return status;
  }
  batch entries = {.n = inputs.n, .keys = tags, .values = (char *)write->rows};
  backend_run(processor, count_from_step,
              &(count_arguments){(char *)write->rows, sizeof *write->rows, write->stored},
              inputs.n);
  roost_status status = shard_update(&t->shard, &(operation){.action = INSERT}, entries);
  if (status == ROOST_ERR_FATAL) return status;
  *added = t->shard.entries == write->stored + inputs.n;
  if (!*added) return shard_withdraw(&t->shard, tags, inputs.n);
  copy_entries(t, import_row_step, write->stored, inputs.n, inputs.keys, inputs.values);
  if (inputs.outcome)
    processor->ops->fill(processor, inputs.outcome, ROOST_ABSENT, (size_t)inputs.n);
  return ROOST_OK;
}

/* Only now is it known how many keys there are, and so what memory they need. */
static roost_status group_by_sorting(write_plan *p, const char **tags) {
  backend *processor = p->table->context->backend;
  group_update *update = &p->write.update;
  roost_status status = sort_into_groups(processor, &p->sorted, *tags, update->inputs.values,
                                         update->inputs.n, p->table->shard.layout.seed);
  if (status != ROOST_OK) return status;
  update->groups = p->sorted.groups;
  if (!update->groups.members) {
    *tags = update->inputs.keys = p->sorted.sort.sorted_keys;
    update->inputs.values = p->sorted.sort.sorted_values;
  }
  int64_t keys = update->groups.count;
  status = scratch_claim(processor, SCRATCH_KEYS, plan_keys, p, &keys);
  if (status != ROOST_OK || keys == update->groups.count) return status;
  return fail(ROOST_ERR_MEMORY, "the scratch memory is too small for the keys of a piece");
}

static roost_status group_by_hashing(write_plan *p, const char *tags) {
  const roost_table *t = p->table;
  roost_status status =
      find_groups(t->context->backend, &p->grouped, tags, tag_size(t->options.key_size),
                  p->write.update.inputs.n, t->store.rows.seed);
  p->write.update.groups = p->grouped.groups;
  return status;
}

/* Groups the inputs, finds each group's row, and counts the new keys. */
static roost_status resolve_keys(write_plan *p, const char *tags) {
  roost_table *t = p->table;
  backend *processor = t->context->backend;
  row_update *write = &p->write;
  const grouping *groups = &write->update.groups;
  batch inputs = write->update.inputs;
  int tag_bytes = tag_size(t->options.key_size);
  roost_status status = p->sorts ? group_by_sorting(p, &tags) : group_by_hashing(p, tags);
  if (status != ROOST_OK) return status;
  gather_rows(processor, write->tags, tags, groups->leaders, groups->count, tag_bytes);
  look_up_tags(t, write->tags, groups->count, write->rows);
  if (is_fingerprinted(t->options.key_size) && groups->count < inputs.n) {
    backend_run(processor, check_member_step, write, inputs.n);
  }
  backend_run(processor, mark_new_group_step, write, groups->count);
  processor->ops->prefix_sum(processor, write->new_before, groups->count + 1, p->workspace);
  processor->ops->copy(processor, &p->new_keys, write->new_before + groups->count,
                       sizeof p->new_keys);
  tally counts;
  status = processor->ops->collect(processor, &counts);
  p->clashed = counts.count > 0;
  return status;
}

static void sort_inputs(write_plan *p) {
  sort_members(p->table->context->backend, &p->grouped);
  p->write.update.groups = p->grouped.groups;
}

/* Gives all new keys their rows, or none. The rows' values are still to be written. */
static roost_status add_keys(write_plan *p) {
  roost_table *t = p->table;
  row_update *write = &p->write;
  if (p->new_keys == 0) return ROOST_OK;
  write->store = t->store.rows;
  backend_run(t->context->backend, list_new_group_step, write, write->update.groups.count);
  batch entries = {.n = p->new_keys, .keys = write->new_tags, .values = (char *)write->new_rows};
  roost_status status = shard_update(&t->shard, &(operation){.action = INSERT}, entries);
  if (status != ROOST_ERR_MEMORY || t->shard.entries == write->stored) return status;
  roost_status undone = shard_withdraw(&t->shard, entries.keys, entries.n);
  return undone == ROOST_OK ? status : undone;
}

/* Only a floating-point sum depends on the order of its terms, once the first is in place. */
static void write_values(write_plan *p) {
  roost_table *t = p->table;
  backend *processor = t->context->backend;
  row_update *write = &p->write;
  const operation *op = &write->update.op;
  int64_t inputs = write->update.inputs.n;
  int64_t groups = write->update.groups.count;
  int size = element_size(op->type);
  slicing elements = {t->options.value_size, size, t->options.value_size / size};
  bool in_order = t->options.ordered && groups < inputs;
  if (in_order && op->action == ACCUMULATE && op->fold == ROOST_SUM && is_real(op->type)) {
    sort_inputs(p);
    write->cut = elements;
    backend_run(processor, fold_in_order_step, write, groups * elements.count);
    return;
  }
  if (in_order && op->action == ASSIGN) sort_inputs(p);
  if (p->new_keys > 0 || op->action == ASSIGN) {
    backend_run(processor, write_row_step, write, groups * write->cut.count);
  }
  write->cut = elements;
  if (op->action == ACCUMULATE && p->new_keys < inputs) {
    backend_run(processor, fold_input_step, write, inputs * elements.count);
  }
}

static roost_status write_piece(write_plan *p) {
  roost_table *t = p->table;
  const group_update *update = &p->write.update;
  batch inputs = update->inputs;
  roost_status status = store_make_room(t, p->new_keys, 0);
  if (status == ROOST_OK) status = add_keys(p);
  if (status != ROOST_OK) return status;
  if (t->options.value_size > 0) write_values(p);
  if (inputs.outcome) backend_run(t->context->backend, spread_outcome_step, update, inputs.n);
  if (inputs.answers && p->new_keys < inputs.n) {
    read_rows(t, &update->op, (batch){.n = inputs.n, .answers = inputs.answers}, p->write.rows,
              update->groups.group);
  }
  return ROOST_OK;
}

static roost_status append_piece(write_plan *p) {
  roost_table *t = p->table;
  block_array *pool = &t->store.pool;
  if (!p->sorts) sort_inputs(p);
  roost_status status = size_runs(t, &p->append, &p->write);
  if (status == ROOST_OK)
    status = store_make_room(t, p->new_keys, blocks_lack(pool, p->append.used));
  if (status == ROOST_OK) status = blocks_grow(t, pool, p->append.used);
  if (status == ROOST_OK) status = add_keys(p);
  if (status == ROOST_OK) append_to_runs(t, &p->append);
  return status;
}

static roost_status apply_piece(write_plan *p) {
  roost_table *t = p->table;
  batch inputs = p->write.update.inputs;
  const char *tags = tag_keys(t, &p->search, inputs.keys, inputs.n);
  bool added = false;
  roost_status status = expects_new_keys(t, inputs) ? add_as_new(p, tags, &added) : ROOST_OK;
  if (status != ROOST_OK || added) return status;
  status = resolve_keys(p, tags);
  if (status != ROOST_OK || p->clashed) return status;
  t->store.repeating = p->new_keys < inputs.n;
  return t->options.multi ? append_piece(p) : write_piece(p);
}

/* Tries the first *length inputs, or as many as the scratch memory takes. A clash applies none. */
static roost_status try_piece(roost_table *t, const operation *op, batch inputs, int64_t *length,
                              bool *clashed) {
  backend *processor = t->context->backend;
  write_plan plan = {
      .table = t,
      .write = {.store = t->store.rows,
                .update = {.op = *op, .value_size = t->options.value_size, .inputs = inputs},
                .stored = t->shard.entries,
                .cut = slices_of(processor, t->options.value_size),
                .counts = processor->counts}};
  roost_status status = scratch_claim(processor, SCRATCH_GROUPS, plan_write, &plan, length);
  plan.write.update.inputs.n = *length;
  if (status == ROOST_OK) status = apply_piece(&plan);
  scratch_unclaim(processor, SCRATCH_KEYS);
  scratch_unclaim(processor, SCRATCH_GROUPS);
  *clashed = plan.clashed;
  return status;
}

/* A full pool is compacted for a small gain only once after erasing, or the last few values of a
   table would each cost a pass over all the others. */
static bool can_squeeze(const row_store *store) {
  return store->used - store->values > (store->erased ? 0 : store->used / 32);
}

roost_status store_write(roost_table *t, const operation *op, batch inputs) {
  roost_status status = ROOST_OK;
  int64_t done = 0;
  for (int64_t length = inputs.n; done < inputs.n && status == ROOST_OK;) {
    bool clashed = false;
    length = least(length, inputs.n - done);
    status = try_piece(t, op, part_of_batch(t, op, inputs, done, length), &length, &clashed);
    if (status == ROOST_OK && clashed) {
      status = store_reseed(t);
    } else if (status == ROOST_OK) {
      done += length;
      length *= 2;
    } else if (status == ROOST_ERR_MEMORY && length > 1) {
      length /= 2;
      status = ROOST_OK;
    } else if (status == ROOST_ERR_MEMORY && can_squeeze(&t->store)) {
      status = compact_runs(t, false);
    }
  }
  mark_skipped(t->context->backend, inputs.outcome, done, inputs.n);
  return status;
}
