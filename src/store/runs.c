/* The values of a multi table. Each key has one run of the pool. A run that is full moves to the
 * pool's end, and compaction takes back what it leaves behind. */
#include "spans.h"
#include "store.h"

/* An export lists at least this many rows at a time, so that it soon catches up with a cursor. */
enum { LEAST_LISTED = 1024 };

void gather_values(
    roost_table *t, span_list spans, const int64_t *places, int64_t first, int64_t n,
    char *values) {  // NOLINT(readability-non-const-parameter): the step writes them.
  backend *processor = t->context->backend;
  int size = t->options.value_size;
  value_gathering gathering = {
      t->store.pool, spans, places, first, n, values, slices_of(processor, size)};
  /* Where runs are short, most stores would take several searches. */
  bool together = size <= 8 && n >= spans.n * GATHERED_BYTES;
  run_over_spans(processor, together ? gather_short_values_step : gather_value_step, &gathering,
                 &gathering.spans, first, n,
                 together ? divide_up(n * size, GATHERED_BYTES) : n * gathering.cut.count);
}

/* ---- Compaction ---- */

typedef struct {
  backend *backend;
  compaction sliding;
  void *workspace;
  char *buffer;
  int64_t window_length; /* also the items of the buffer */
} compaction_plan;

static void plan_compaction(void *plan, carver *block, int64_t n) {
  compaction_plan *p = plan;
  p->sliding.starts = (int64_t *)carve(block, n + 1, sizeof(int64_t));
  p->sliding.places = (int64_t *)carve(block, n, sizeof(int64_t));
  p->buffer = carve(block, n, p->sliding.pool.size);
  p->workspace = carve_workspace(p->backend, block, n + 1);
}

/* Slides the runs that begin in the window. They move down, so no item is overwritten unread. */
static roost_status slide_window(roost_table *t, compaction_plan *p, int64_t length) {
  compaction *sliding = &p->sliding;
  int64_t items = 0;
  backend_run(p->backend, recognise_run_step, sliding, length);
  sum_lengths(p->backend, sliding->starts, length, p->workspace, &items);
  backend_run(p->backend, slide_run_step, sliding, length);
  roost_status status = p->backend->ops->wait(p->backend);
  for (int64_t done = 0; done < items && status == ROOST_OK; done += p->window_length) {
    int64_t n = least(p->window_length, items - done);
    gather_values(t, (span_list){.starts = sliding->starts, .n = length}, sliding->places, done, n,
                  p->buffer);
    blocks_write(t, &sliding->pool, sliding->filled, n, p->buffer);
    sliding->filled += n;
  }
  return status;
}

roost_status compact_runs(roost_table *t, bool keeps_spare) {
  backend *processor = t->context->backend;
  row_store *store = &t->store;
  compaction_plan plan = {.backend = processor,
                          .sliding = {.store = store->rows,
                                      .pool = store->pool,
                                      .row_count = t->shard.entries,
                                      .keeps_spare = keeps_spare},
                          .window_length = store->used};
  compaction *sliding = &plan.sliding;
  roost_status status =
      scratch_claim(processor, SCRATCH_SHARD, plan_compaction, &plan, &plan.window_length);
  if (status != ROOST_OK) return status;
  backend_run(processor, sign_run_step, sliding, sliding->row_count);
  for (; sliding->window < store->used && status == ROOST_OK;
       sliding->window += plan.window_length) {
    status = slide_window(t, &plan, least(plan.window_length, store->used - sliding->window));
  }
  scratch_unclaim(processor, SCRATCH_SHARD);
  store->used = sliding->filled;
  store->erased = false;
  return status;
}

/* ---- Appending ---- */

append_plan carve_append(backend *processor, carver *block, int64_t n) {
  append_plan plan = {.workspace = carve_workspace(processor, block, n + 1)};
  plan.runs.claims = (int64_t *)carve(block, n + 1, sizeof(int64_t));
  plan.runs.moves = (int64_t *)carve(block, n + 1, sizeof(int64_t));
  plan.runs.added = (int64_t *)carve(block, n + 1, sizeof(int64_t));
  plan.runs.places = (int64_t *)carve(block, n + 1, sizeof(int64_t));
  return plan;
}

static roost_status add_up_runs(roost_table *t, append_plan *plan) {
  backend *processor = t->context->backend;
  run_update *runs = &plan->runs;
  int64_t groups = runs->write.update.groups.count;
  int64_t claimed = 0;
  runs->used = t->store.used;
  backend_run(processor, size_run_step, runs, groups);
  sum_lengths(processor, runs->claims, groups, plan->workspace, &claimed);
  plan->added = runs->write.update.groups.n;
  if (t->shard.entries > 0)
    sum_lengths(processor, runs->moves, groups, plan->workspace, &plan->moved);
  if (t->options.max_values)
    sum_lengths(processor, runs->added, groups, plan->workspace, &plan->added);
  tally counts;
  roost_status status = processor->ops->collect(processor, &counts);
  runs->extension = counts.count;
  plan->used = runs->used + runs->extension + claimed;
  return status;
}

roost_status size_runs(roost_table *t, append_plan *plan, const row_update *write) {
  const row_store *store = &t->store;
  plan->runs.write = *write;
  plan->runs.max_values = t->options.max_values ? t->options.max_values : INT64_MAX;
  roost_status status = add_up_runs(t, plan);
  /* Half as much again as the runs can have to spare: a third of it is sure to come back. */
  bool wasteful = store->used - store->values > store->values / SPARE_SHARE * 3 / 2;
  if (status != ROOST_OK || plan->used <= store->pool.room || !wasteful) return status;
  status = compact_runs(t, true);
  return status == ROOST_OK ? add_up_runs(t, plan) : status;
}

void append_to_runs(roost_table *t, const append_plan *plan) {
  backend *processor = t->context->backend;
  row_store *store = &t->store;
  run_update runs = plan->runs;
  const grouping *groups = &runs.write.update.groups;
  runs.write.store = store->rows;
  runs.pool = store->pool;
  runs.moving = (span_list){.starts = runs.moves, .n = groups->count};
  int64_t claimed = plan->used - store->used;
  /* Compaction reads the spare items of moved runs too. */
  if (plan->moved > 0) blocks_write(t, &store->pool, store->used, claimed, nullptr);
  run_over_spans(processor, move_value_step, &runs, &runs.moving, 0, plan->moved,
                 plan->moved * runs.write.cut.count);
  backend_run(processor, settle_run_step, &runs, groups->count);
  bool all_new = plan->moved == 0 && runs.extension == 0 && claimed == groups->n;
  if (all_new && !groups->members) {
    /* The sorted values are the new runs, one after another. */
    blocks_write(t, &store->pool, store->used, claimed, runs.write.update.inputs.values);
  } else {
    fill_outcomes(processor, runs.write.update.inputs, ROOST_PRESENT);
    backend_run(processor, append_value_step, &runs, (int64_t)groups->n * runs.write.cut.count);
  }
  store->used = plan->used;
  store->values += plan->added;
}

/* ---- Export ---- */

roost_status list_runs(roost_table *t, run_listing *listing, void *workspace, int64_t *values) {
  backend *processor = t->context->backend;
  listing->store = t->store.rows;
  backend_run(processor, list_run_step, listing, listing->n);
  sum_lengths(processor, listing->starts, listing->n, workspace, values);
  return processor->ops->wait(processor);
}

typedef struct {
  backend *backend;
  run_listing listing;
  void *workspace;
} export_plan;

static void plan_export(void *plan, carver *block, int64_t n) {
  export_plan *p = plan;
  p->listing.starts = (int64_t *)carve(block, n + 1, sizeof(int64_t));
  p->listing.places = (int64_t *)carve(block, n, sizeof(int64_t));
  p->workspace = carve_workspace(p->backend, block, n + 1);
}

/* A position counts the values of the rows in order. The bookmark saves counting from the start. */
roost_status export_runs(roost_table *t, int64_t *position, char *keys, char *values, int64_t *n) {
  backend *processor = t->context->backend;
  bookmark *mark = &t->store.exported;
  export_plan plan = {.backend = processor};
  run_listing *listing = &plan.listing;
  int64_t room = least(*n, t->store.values - *position);
  int64_t piece = least(most(room, LEAST_LISTED), t->shard.entries);
  roost_status status = scratch_claim(processor, SCRATCH_GROUPS, plan_export, &plan, &piece);
  if (*position < mark->before) *mark = (bookmark){};
  for (*n = 0; *n < room && status == ROOST_OK;) {
    int64_t listed = 0;
    listing->first_row = mark->row;
    listing->n = least(piece, t->shard.entries - mark->row);
    status = list_runs(t, listing, plan.workspace, &listed);
    if (status != ROOST_OK) break;
    listing->first = *position - mark->before;
    int64_t given = most(0, least(room - *n, listed - listing->first));
    listing->spans = (span_list){.starts = listing->starts, .n = listing->n};
    if (keys) {
      listing->keys = keys + *n * t->options.key_size;
      run_over_spans(processor, repeat_run_key_step, listing, &listing->spans, listing->first,
                     given, given);
    }
    if (values) {
      gather_values(t, listing->spans, listing->places, listing->first, given,
                    values + *n * t->options.value_size);
    }
    *n += given;
    *position += given;
    if (*position >= mark->before + listed) {
      *mark = (bookmark){mark->row + listing->n, mark->before + listed};
    }
  }
  scratch_unclaim(processor, SCRATCH_GROUPS);
  return status;
}
