/* Batches against one shard: the back end makes the passes, and between them the shard grows. */
#include "shard.h"

#include <math.h>

#include "status.h"

enum {
  CENSUS_FROM = 1 << 17,  /* shorter batches count their new keys by trying them */
  CENSUS_SAMPLE = 1 << 14 /* keys at most; the estimate is then within about 1% */
};

void shard_lookup(shard *s, const operation *op, batch queries) {
  if (queries.n > 0) s->backend->ops->lookup(s->backend, &s->layout, op, queries);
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
    roost_status status = s->backend->ops->update(s->backend, &s->layout, job, &counts);
    if (status != ROOST_OK) return status;
    book(s, &counts);
    if (counts.waiting == 0) return ROOST_OK;
    if (counts.wanted > job->room) status = shard_grow(s, job->entries + counts.wanted);
    if (status == ROOST_OK && counts.wanted > 0) status = shard_tidy(s);
    if (status != ROOST_OK) return status;
  }
}

roost_status shard_update(shard *s, const operation *op, batch inputs) {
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
  /* Entries come out of a span in any order, so a span counts only if all of them fit. It aims for
     the room that is left, and is halved when it overshoots. */
  double spread = (double)end / (double)most(s->entries, 1);
  while (given < *n && *position < end) {
    int64_t room = *n - given;
    double aim =
        room >= s->entries ? (double)end : spread * ((double)room - sqrt((double)room) / 2);
    int64_t length = most(room, (int64_t)fmin(aim, (double)end));
    export_arguments span = {*table,
                             *position,
                             *position + least(length, end - *position),
                             keys ? keys + given * table->key_size : NULL,
                             values ? values + given * table->value_size : NULL,
                             room,
                             s->backend->counts};
    int64_t found = 0;
    roost_status status = export_span(s, span, &found);
    if (status != ROOST_OK) return status;
    spread = found > room ? spread / 2 : found == 0 ? spread * 2 : spread;
    if (found > room) continue;
    given += found;
    *position = span.end;
  }
  *n = given;
  return ROOST_OK;
}
