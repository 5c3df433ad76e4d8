/* Batches against one shard: the back end makes the passes, and between them the shard grows. */
#include "shard.h"

#include <math.h>

#include "sample.h"
#include "trace.h"

enum {
  COMBINE_FROM = 1 << 17, /* shorter batches do not repay the sample */
  CENSUS_FROM = 1 << 15,  /* shorter batches count their new keys by trying them */
  CENSUS_SAMPLE = 1 << 14 /* keys at most; the estimate is then within about 1% */
};

void shard_lookup(shard *s, const operation *op, batch queries) {
  if (queries.n == 0) return;
  trace_begin("lookup");
  s->backend->ops->lookup(s->backend, &s->layout, op, queries);
  trace_end();
}

static void plan_census(void *plan, carver *block, int64_t n) {
  census_arguments *census = plan;
  census->cell_count = (uint32_t)(4 * n);
  census->cells = (uint32_t *)carve(block, census->cell_count, sizeof(uint32_t));
}

/* Grows once, up front, if a sample shows that the batch's new keys cannot fit. If the sample is
   wrong or memory is short, the passes find that out. */
static roost_status grow_ahead(shard *s, batch inputs) {
  backend *processor = s->backend;
  int64_t room = shard_capacity(s) - s->entries;
  if (inputs.n <= room || inputs.n < CENSUS_FROM) return ROOST_OK;
  census_arguments census = {.table = s->layout, .keys = inputs.keys, .counts = processor->counts};
  int64_t sample = CENSUS_SAMPLE;
  roost_status status = scratch_claim(processor, SCRATCH_SHARD, plan_census, &census, &sample);
  if (status != ROOST_OK) return status;
  census.sample_end = (uint32_t)most(1, (sample << 32) / inputs.n);
  processor->ops->fill(processor, census.cells, 0, census.cell_count * sizeof(uint32_t));
  backend_run(processor, count_new_key_step, &census, inputs.n);
  tally counts;
  status = processor->ops->collect(processor, &counts);
  scratch_unclaim(processor, SCRATCH_SHARD);
  if (status != ROOST_OK) return status;

  double weight = ldexp(1, 32) / census.sample_end;
  double estimate = weight * (double)counts.wanted;
  double doubt = weight * 5 * sqrt((double)counts.wanted);
  if (estimate - doubt <= (double)room) return ROOST_OK;
  status = shard_grow(s, s->entries + least(inputs.n, (int64_t)(estimate + doubt)));
  return status == ROOST_ERR_MEMORY ? ROOST_OK : status;
}

static void book(shard *s, const tally *counts) {
  overflow_area *overflow = &s->layout.overflow;
  s->entries += counts->added - counts->erased;
  s->erased += counts->erased;
  overflow->used += (uint32_t)counts->homeless;
  overflow->live += (uint32_t)(counts->homeless - counts->unlinked);
}

static roost_status make_passes(shard *s, update_job *job) {
  for (;; job->passes++) {
    job->entries = s->entries;
    job->room = shard_capacity(s) - s->entries;
    tally counts;
    trace_begin("write pass");
    roost_status status = s->backend->ops->update(s->backend, &s->layout, job, &counts);
    trace_end();
    if (status != ROOST_OK) return status;
    book(s, &counts);
    if (counts.waiting == 0) return ROOST_OK;
    if (counts.wanted > job->room) status = shard_grow(s, job->entries + counts.wanted);
    if (status == ROOST_OK && counts.homeless > 0) status = shard_tidy(s);
    if (status != ROOST_OK) return status;
  }
}

static roost_status update_in_pieces(shard *s, const operation *op, batch inputs) {
  backend *processor = s->backend;
  roost_status status = adds_keys(op->action) ? grow_ahead(s, inputs) : ROOST_OK;
  int64_t done = 0;
  while (done < inputs.n && status == ROOST_OK) {
    update_job job = {.op = *op,
                      .inputs = batch_part(inputs, s->layout.key_size, s->layout.value_size, done,
                                           inputs.n - done)};
    if (adds_keys(op->action)) status = shard_tidy(s);
    if (status == ROOST_OK) status = processor->ops->plan_update(processor, &s->layout, &job);
    if (status != ROOST_OK) break;
    status = make_passes(s, &job);
    scratch_unclaim(processor, SCRATCH_SHARD);
    done += job.inputs.n;
  }
  mark_skipped(processor, inputs.outcome, done, inputs.n);
  return status;
}

typedef struct {
  const layout *table;
  bool has_values;
  char *keys, *values;
} combined_batch;

static void plan_combined(void *plan, carver *block, int64_t n) {
  combined_batch *combined = plan;
  combined->keys = carve(block, n, combined->table->key_size);
  if (combined->has_values) combined->values = carve(block, n, combined->table->value_size);
}

static roost_status update_combined(shard *s, const operation *op, batch inputs) {
  backend *processor = s->backend;
  const layout *table = &s->layout;
  combined_batch combined = {.table = table,
                             .has_values = table->value_size && op->action != ERASE};
  int64_t piece = inputs.n;
  roost_status status =
      scratch_claim(processor, SCRATCH_COMBINED, plan_combined, &combined, &piece);
  for (int64_t done = 0; done < inputs.n && status == ROOST_OK; done += piece) {
    batch part =
        batch_part(inputs, table->key_size, table->value_size, done, least(piece, inputs.n - done));
    processor->ops->combine(processor, table, op, part, combined.keys, combined.values);
    tally counts;
    status = processor->ops->collect(processor, &counts);
    batch fewer = {.n = counts.count, .keys = combined.keys, .values = combined.values};
    if (status == ROOST_OK) status = update_in_pieces(s, op, fewer);
  }
  scratch_unclaim(processor, SCRATCH_COMBINED);
  return status;
}

/* The inputs of one key take turns at its slot, so a key with a hundredth of a long batch costs
   more than all the others. Merged inputs would have no outcomes of their own. */
static bool has_hot_keys(shard *s, const operation *op, batch inputs) {
  bool writes_present_keys = op->action == ASSIGN || op->action == ACCUMULATE;
  return s->backend->ops->combine && !inputs.outcome &&
         inputs.n >= (writes_present_keys ? COMBINE_FROM : 32 * COMBINE_FROM) &&
         repeated_share(s->backend, inputs.keys, s->layout.key_size, inputs.n) > 1.0 / 64;
}

roost_status shard_update(shard *s, const operation *op, batch inputs) {
  return has_hot_keys(s, op, inputs) ? update_combined(s, op, inputs)
                                     : update_in_pieces(s, op, inputs);
}

roost_status shard_withdraw(shard *s, const char *keys, int64_t n) {
  backend *processor = s->backend;
  roost_status status =
      shard_update(s, &(operation){.action = ERASE}, (batch){.n = n, .keys = keys});
  if (status != ROOST_ERR_MEMORY) return status;
  backend_run(processor, withdraw_key_step,
              &(withdraw_arguments){s->layout, keys, processor->counts}, n);
  tally counts;
  status = processor->ops->collect(processor, &counts);
  book(s, &counts);
  return status;
}

/* Positions count the slots of all pages, and then the overflow area's cells. */
static roost_status export_span(shard *s, export_arguments span, int64_t *found) {
  backend *processor = s->backend;
  int64_t slots = page_count(&s->layout) * page_slots(s->layout.shape);
  export_arguments paged = span;
  paged.end = least(span.end, slots);
  if (paged.first < paged.end) processor->ops->export_slots(processor, &paged);
  span.first = most(span.first, slots) - slots;
  if (s->layout.overflow.live > 0) {
    backend_run(processor, export_homeless_step, &span, span.end - slots - span.first);
  }
  tally counts;
  roost_status status = processor->ops->collect(processor, &counts);
  *found = counts.count;
  return status;
}

roost_status shard_export(shard *s, int64_t *position, char *keys, char *values, int64_t *n) {
  const layout *table = &s->layout;
  int64_t end = page_count(table) * page_slots(table->shape) + overflow_cells(&table->overflow);
  int64_t given = 0;
  /* Entries come out of a span in any order, so a span counts only if all of them fit. It aims a
     little below the room that is left, and is halved when it overshoots. */
  double spread = (double)end / (double)most(s->entries, 1);
  while (given < *n && *position < end) {
    int64_t room = *n - given;
    double aim =
        room >= s->entries ? (double)end : spread * ((double)room - 2 * sqrt((double)room));
    int64_t length = most(most(room, (int64_t)(spread / 2)), (int64_t)fmin(aim, (double)end));
    export_arguments span = {*table,
                             *position,
                             *position + least(length, end - *position),
                             keys ? keys + given * table->key_size : nullptr,
                             values ? values + given * table->value_size : nullptr,
                             room,
                             s->backend->counts};
    int64_t found = 0;
    roost_status status = export_span(s, span, &found);
    if (status != ROOST_OK) return status;
    if (found > room) {
      spread /= 2;
      continue;
    }
    if (found == 0) spread *= 2;
    given += found;
    *position = span.end;
  }
  *n = given;
  return ROOST_OK;
}
