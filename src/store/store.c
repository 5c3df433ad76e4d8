/* The life and the memory of a table that keeps its entries in rows, behind an index. */
#include "store.h"

#include <math.h>

static roost_status create_index(roost_table *t, shard *index, int64_t capacity) {
  return shard_create(index, t->context->backend, &t->budget, tag_size(t->options.key_size),
                      sizeof(uint32_t), t->options.max_load, capacity);
}

static roost_status check_row_count(int64_t rows) {
  if (rows <= NO_ROW) return ROOST_OK;
  return fail(
      ROOST_ERR_MEMORY,
      "%lld keys are more than the %u that a wide or multi table holds on one rank; use more ranks",
      (long long)rows, NO_ROW);
}

static roost_status reserve(roost_table *t, int64_t capacity) {
  block_array *rows = &t->store.rows.array;
  int64_t before = rows->room;
  roost_status status = check_row_count(capacity);
  if (status == ROOST_OK) status = blocks_reserve(t, rows, capacity);
  if (status != ROOST_OK) return status;
  status = shard_reserve(&t->shard, capacity);
  if (status != ROOST_OK) blocks_shrink(t, rows, before);
  return status;
}

static roost_status create(roost_table *t, int64_t capacity) {
  backend *processor = t->context->backend;
  const roost_table_options *o = &t->options;
  row_store *store = &t->store;
  int held = o->multi ? (int)sizeof(value_run) : o->value_size;
  int value_offset = held > 0 && held % 8 == 0 ? (int)divide_up(o->key_size, 8) * 8 : o->key_size;
  roost_status status = check_row_count(capacity);
  if (status == ROOST_OK) status = create_index(t, &t->shard, capacity);
  store->rows =
      (row_layout){o->key_size, value_offset, t->shard.layout.seed, {.size = value_offset + held}};
  store->pool.size = o->value_size;
  if (status == ROOST_OK) status = blocks_reserve(t, &store->rows.array, capacity);
  if (status != ROOST_OK || o->value_size == 0) return status;
  status = budget_take(&t->budget, processor, o->value_size, &store->missing_value);
  if (status == ROOST_OK) {
    processor->ops->copy(processor, store->missing_value, t->missing_value, (size_t)o->value_size);
  }
  return status;
}

static void destroy(roost_table *t) {
  shard_destroy(&t->shard);
  blocks_shrink(t, &t->store.rows.array, 0);
  blocks_shrink(t, &t->store.pool, 0);
  budget_give_back(&t->budget, t->context->backend, t->store.missing_value, t->options.value_size);
}

static void clear(roost_table *t) {
  shard_clear(&t->shard);
  t->store.repeating = false;
  t->store.used = t->store.values = 0;
  t->store.exported = (bookmark){};
}

static roost_status shrink(roost_table *t) {
  row_store *store = &t->store;
  roost_status status = store->used > store->values ? compact_runs(t, false) : ROOST_OK;
  /* What one part gives back may be what another needs in order to move. */
  for (bool again = status == ROOST_OK; again;) {
    int64_t held = t->budget.held;
    roost_status pool = blocks_shrink(t, &store->pool, store->used);
    roost_status rows = blocks_shrink(t, &store->rows.array, t->shard.entries);
    status = shard_shrink(&t->shard);
    if (status == ROOST_OK) status = pool == ROOST_OK ? rows : pool;
    again = status == ROOST_ERR_MEMORY && t->budget.held < held;
  }
  return status;
}

static double index_bytes_per_key(const roost_table *t) {
  return t->shard.layout.shape.size / t->options.max_load;
}

/* The index doubles, but leaves the rows their part of the limit. Its last step comes early, since
   a rebuild needs room that the rows will have taken later. */
static roost_status grow_index(roost_table *t, int64_t keys) {
  double key_bytes = index_bytes_per_key(t) + t->store.rows.array.size;
  int64_t fitting = (int64_t)((double)t->budget.limit / key_bytes);
  int64_t capacity = most(keys, 2 * shard_capacity(&t->shard));
  if (capacity > fitting / (t->options.multi ? 1 : 2)) capacity = most(keys, fitting);
  roost_status status = shard_reserve(&t->shard, capacity);
  if (status == ROOST_ERR_MEMORY) status = ROOST_OK;
  while (status == ROOST_OK && shard_capacity(&t->shard) < keys) {
    status = shard_grow(&t->shard, keys);
  }
  return status;
}

roost_status store_make_room(roost_table *t, int64_t new_keys, int64_t besides) {
  block_array *rows = &t->store.rows.array;
  int64_t keys = t->shard.entries + new_keys;
  int64_t unindexed = most(0, keys - shard_capacity(&t->shard));
  int64_t bytes =
      blocks_lack(rows, keys) + (int64_t)ceil((double)unindexed * index_bytes_per_key(t));
  int64_t growths = t->shard.growths;
  int64_t held = t->budget.held;
  roost_status status = check_row_count(keys);
  if (status == ROOST_OK) status = budget_check(&t->budget, bytes + besides);
  if (status == ROOST_OK && unindexed > 0) status = grow_index(t, keys);
  if (status == ROOST_OK) status = blocks_grow(t, rows, keys);
  t->shard.growths = growths + (t->budget.held > held);
  return status;
}

/* Enters all rows in an empty index, by the fingerprints that its own seed gives them. */
static roost_status index_rows(roost_table *t, shard *index) {
  backend *processor = t->context->backend;
  search_plan plan;
  row_search *search = &plan.search;
  int64_t rows = t->shard.entries;
  int64_t piece = rows;
  roost_status status = claim_search(t, &plan, &piece);
  search->store.seed = index->layout.seed;
  for (; search->first_row < rows && status == ROOST_OK; search->first_row += piece) {
    batch entries = {.n = least(piece, rows - search->first_row),
                     .keys = search->tags,
                     .values = (char *)search->rows};
    backend_run(processor, tag_row_step, search, entries.n);
    status = shard_update(index, &(operation){.action = INSERT}, entries);
  }
  scratch_unclaim(processor, SCRATCH_GROUPS);
  return status;
}

roost_status store_reseed(roost_table *t) {
  for (;;) {
    shard index;
    roost_status status = create_index(t, &index, shard_capacity(&t->shard) - 1);
    if (status != ROOST_OK) return status;
    status = index_rows(t, &index);
    bool distinct = status == ROOST_OK && index.entries == t->shard.entries;
    shard_destroy(distinct ? &t->shard : &index);
    if (distinct) {
      index.growths = t->shard.growths;
      t->shard = index;
      t->store.rows.seed = index.layout.seed;
    }
    if (distinct || status != ROOST_OK) return status;
  }
}

static roost_status apply(roost_table *t, const operation *op, batch inputs) {
  if (op->action == FIND) {
    store_lookup(t, op, inputs);
    return ROOST_OK;
  }
  t->store.exported = (bookmark){};
  return op->action == ERASE ? store_erase(t, inputs) : store_write(t, op, inputs);
}

static int64_t count_values(const roost_table *t) { return t->store.values; }

const holding_ops wide_holding = {.create = create,
                                  .destroy = destroy,
                                  .entries = count_keys,
                                  .apply = apply,
                                  .export_entries = store_export,
                                  .reserve = reserve,
                                  .shrink = shrink,
                                  .clear = clear};

const holding_ops multi_holding = {.create = create,
                                   .destroy = destroy,
                                   .entries = count_values,
                                   .apply = apply,
                                   .export_entries = export_runs,
                                   .reserve = reserve,
                                   .shrink = shrink,
                                   .clear = clear};
