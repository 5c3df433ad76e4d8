/* From keys to their rows, and from those to answers. */
#include "store.h"

enum {
  STAGED_FROM = 256,        /* keys; fewer do not repay the steps that fetch their rows ahead */
  MOST_COMPARING_SLICES = 4 /* with more to a value, a step of its own compares the keys for less */
};

row_search carve_search(const roost_table *t, carver *block, int64_t n) {
  row_search search = {.store = t->store.rows};
  search.rows = (uint32_t *)carve(block, n, sizeof(uint32_t));
  if (is_fingerprinted(t->options.key_size)) search.tags = carve(block, n, sizeof(uint64_t));
  return search;
}

const char *tag_keys(const roost_table *t, row_search *search, const char *keys, int64_t n) {
  search->store = t->store.rows;
  search->keys = keys;
  if (!is_fingerprinted(t->options.key_size)) return keys;
  backend_run(t->context->backend, tag_key_step, search, n);
  return search->tags;
}

void look_up_tags(roost_table *t, const char *tags, int64_t n, uint32_t *rows) {
  backend *processor = t->context->backend;
  if (t->shard.entries == 0) {
    processor->ops->fill(processor, rows, (uint8_t)NO_ROW, (size_t)n * sizeof *rows);
    return;
  }
  shard_lookup(&t->shard, &(operation){.action = FIND, .missing = NO_ROW},
               (batch){.n = n, .keys = tags, .answers = (char *)rows});
}

static slicing cut_answers(const roost_table *t, const operation *op, batch queries) {
  return slices_of(t->context->backend, queries.answers ? answer_size(t, op) : 0);
}

static row_reading reading_of(const roost_table *t, const operation *op, batch queries) {
  const row_store *store = &t->store;
  return (row_reading){.index = t->shard.layout,
                       .store = store->rows,
                       .pool = store->pool,
                       .op = *op,
                       .queries = queries,
                       .missing = store->missing_value,
                       .cut = cut_answers(t, op, queries)};
}

static void run_reading(const roost_table *t, const row_reading *reads) {
  backend_run(t->context->backend, t->options.multi ? read_run_step : read_row_step, reads,
              reads->queries.n * reads->cut.count);
}

void read_rows(roost_table *t, const operation *op, batch queries, const uint32_t *rows,
               const uint32_t *group) {
  row_reading reads = reading_of(t, op, queries);
  reads.rows = rows;
  reads.group = group;
  run_reading(t, &reads);
}

static void plan_search(void *plan, carver *block, int64_t n) {
  search_plan *p = plan;
  p->search = carve_search(p->table, block, n);
}

roost_status claim_search(const roost_table *t, search_plan *plan, int64_t *n) {
  *plan = (search_plan){.table = t};
  return scratch_claim(t->context->backend, SCRATCH_GROUPS, plan_search, plan, n);
}

static void look_up(roost_table *t, row_reading all) {
  backend *processor = t->context->backend;
  search_plan plan;
  int64_t n = all.queries.n;
  int64_t piece = n;
  if (n < STAGED_FROM || claim_search(t, &plan, &piece) != ROOST_OK) {
    run_reading(t, &all);
    return;
  }
  row_reading reads = all;
  batch *part = &reads.queries;
  reads.rows = plan.search.rows;
  for (int64_t done = 0; done < n; done += piece) {
    *part = part_of_batch(t, &all.op, all.queries, done, least(piece, n - done));
    if (all.places) reads.places = all.places + done;
    look_up_tags(t, tag_keys(t, &plan.search, part->keys, part->n), part->n, plan.search.rows);
    if (plan.search.tags && reads.cut.count > MOST_COMPARING_SLICES) {
      backend_run(processor, confirm_row_step, &plan.search, part->n);
      part->keys = nullptr;
    }
    run_reading(t, &reads);
  }
  scratch_unclaim(processor, SCRATCH_GROUPS);
}

void store_lookup(roost_table *t, const operation *op, batch queries) {
  look_up(t, reading_of(t, op, queries));
}

void locate_runs(roost_table *t, batch queries, int64_t *places) {
  row_reading reads = reading_of(t, &(operation){.action = FIND, .reading = READ_COUNT}, queries);
  reads.places = places;
  look_up(t, reads);
}
