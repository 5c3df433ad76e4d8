/* Writes to a store. A piece of the batch is grouped by key, each key is looked up once, and all
 * the room that the piece needs is made before anything changes. So a piece is applied whole or not
 * at all, and one that finds no room is tried again at half the length. */
#include "store.h"

enum { APPENDS_SORTED_FROM = 1 << 16 }; /* inputs; sooner, since appending needs the members */

typedef struct {
  roost_table *table;
  row_search search;
  group_plan grouped;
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
  write->tags = p->grouped.group_keys ? p->grouped.group_keys : carve(block, n, tag_bytes);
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
  if (processor->ops->sort_pairs && n >= (options->multi ? APPENDS_SORTED_FROM : SORTED_FROM)) {
    p->grouped =
        carve_sorted_groups(processor, block, n, tag_size(options->key_size), moving_value_size(p));
    p->grouped.pairs.any_order = !options->ordered;
    p->write.rows = p->grouped.places; /* for add_as_new */
  } else {
    p->grouped = carve_groups(processor, block, n);
    plan_keys(p, block, n);
  }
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
  fill_outcomes(processor, inputs, ROOST_ABSENT);
  return ROOST_OK;
}

/* The proof costs half as much as a sort, so it is tried only where it is likely to succeed. */
static bool expects_distinct_keys(const roost_table *t, int64_t n) {
  return !t->options.multi && !t->shard.met_equal_keys && n <= shard_capacity(&t->shard);
}

/* After sorting, the keys get memory only once it is known how many they are. */
static roost_status group_inputs(write_plan *p, const char *tags) {
  const roost_table *t = p->table;
  backend *processor = t->context->backend;
  group_update *update = &p->write.update;
  batch tagged = {.n = update->inputs.n, .keys = tags, .values = update->inputs.values};
  p->grouped.likely_distinct = expects_distinct_keys(t, tagged.n);
  roost_status status = group_batch(processor, &p->grouped, &tagged, tag_size(t->options.key_size),
                                    t->shard.layout.seed);
  update->groups = p->grouped.groups;
  update->inputs.values = tagged.values;
  if (status != ROOST_OK || !p->grouped.sorts) return status;
  int64_t keys = update->groups.count;
  status = scratch_claim(processor, SCRATCH_KEYS, plan_keys, p, &keys);
  if (status != ROOST_OK || keys == update->groups.count) return status;
  return fail(ROOST_ERR_MEMORY, "the scratch memory is too small for the keys of a piece");
}

/* Groups the inputs, finds each group's row, and counts the new keys. */
static roost_status resolve_keys(write_plan *p, const char *tags) {
  roost_table *t = p->table;
  backend *processor = t->context->backend;
  row_update *write = &p->write;
  const grouping *groups = &write->update.groups;
  batch inputs = write->update.inputs;
  int tag_bytes = tag_size(t->options.key_size);
  roost_status status = group_inputs(p, tags);
  if (status != ROOST_OK) return status;
  if (!p->grouped.group_keys) {
    gather_rows(processor, write->tags, groups->keys, groups->leaders, groups->count, tag_bytes);
  }
  look_up_tags(t, write->tags, groups->count, write->rows);
  if (is_fingerprinted(t->options.key_size) && groups->count < inputs.n) {
    backend_run(processor, check_member_step, write, inputs.n);
  }
  backend_run(processor, mark_new_group_step, write, groups->count);
  processor->ops->prefix_sum(processor, write->new_before, groups->count + 1, p->grouped.workspace);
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

/* Gives all new keys their rows, or none. The rows are still to be written. */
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

/* Long stretches spare a hot key its atomics. Binned keys are not hot, and there a warp reads best
   if it has as many members as lanes. */
static int stretch_length(const write_plan *p) {
  if (!p->write.update.groups.members) return 1;
  return p->grouped.binned ? (int)least(p->write.cut.count, FOLDED_STRETCH) : FOLDED_STRETCH;
}

static void fold_values(write_plan *p) {
  backend *processor = p->table->context->backend;
  row_update *write = &p->write;
  const group_update *update = &write->update;
  write->cut = value_elements(update);
  if (p->table->options.ordered && sums_reals(&update->op)) {
    sort_inputs(p);
    backend_run(processor, fold_in_order_step, write,
                (int64_t)update->groups.count * write->cut.count);
    return;
  }
  write->stretch = stretch_length(p);
  backend_run(processor, fold_inputs_step, write,
              divide_up(update->inputs.n, write->stretch) * write->cut.count);
}

/* Sorted inputs do not know their groups, and a lookup is faster than telling them. */
static void answer_inputs(write_plan *p, const char *tags) {
  const group_update *update = &p->write.update;
  batch queries = {.n = update->inputs.n, .answers = update->inputs.answers};
  if (!update->groups.group) {
    look_up_tags(p->table, tags, queries.n, update->groups.numbers);
    read_rows(p->table, &update->op, queries, update->groups.numbers, nullptr);
  } else {
    read_rows(p->table, &update->op, queries, p->write.rows, update->groups.group);
  }
}

static roost_status write_piece(write_plan *p, const char *tags) {
  roost_table *t = p->table;
  backend *processor = t->context->backend;
  const group_update *update = &p->write.update;
  batch inputs = update->inputs;
  int64_t groups = update->groups.count;
  bool assigns = update->op.action == ASSIGN && t->options.value_size > 0;
  roost_status status = store_make_room(t, p->new_keys, 0);
  if (status == ROOST_OK) status = add_keys(p);
  if (status != ROOST_OK) return status;
  fill_outcomes(processor, inputs, ROOST_PRESENT);
  if (assigns && t->options.ordered && groups < inputs.n) sort_inputs(p);
  if (assigns || p->new_keys > 0) {
    backend_run(processor, write_row_step, &p->write, groups * p->write.cut.count);
  }
  if (p->new_keys == inputs.n) return ROOST_OK;
  if (update->op.action == ACCUMULATE) fold_values(p);
  if (inputs.answers) answer_inputs(p, tags);
  return ROOST_OK;
}

static roost_status append_piece(write_plan *p) {
  roost_table *t = p->table;
  block_array *pool = &t->store.pool;
  sort_inputs(p);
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
  t->shard.met_equal_keys = p->write.update.groups.count < inputs.n;
  return t->options.multi ? append_piece(p) : write_piece(p, tags);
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
