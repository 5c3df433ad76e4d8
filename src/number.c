/* Dense ids. Each piece of a batch is inserted with consecutive ids, as if all its keys were new.
 * If they were, that is all. Otherwise the keys that were new get other ids, which close the gaps,
 * and the piece is looked up. */
#include <stdio.h>

#include "checks.h"
#include "column.h"
#include "route/route.h"

typedef struct {
  roost_table *table;
  roost_context *context;
  backend *backend;
  int64_t n;
  column keys, ids, outcome;
  uint8_t *own_outcome; /* if the caller wants none */
  void *workspace;
  int64_t room, first;
  renumbering piece;
} numbering;

static void plan_numbering(void *plan, carver *block, int64_t n) {
  numbering *job = plan;
  column_carve(&job->keys, block, n);
  column_carve(&job->ids, block, n);
  column_carve(&job->outcome, block, n);
  if (!job->outcome.array) job->own_outcome = (uint8_t *)carve(block, n, 1);
  job->piece.new_before = (uint32_t *)carve(block, n + 1, sizeof(uint32_t));
  job->piece.moved_keys = carve(block, n, job->keys.size);
  job->workspace = carve_workspace(job->backend, block, n + 1);
}

/* In an ordered table a rank waits while one before it has more than this piece to come. */
static roost_status take_piece(numbering *job) {
  int64_t left = job->n - job->first;
  int64_t unfinished = 0;
  roost_status status = ROOST_OK;
  if (job->table->options.ordered) status = sum_before(job->context, left > job->room, &unfinished);
  renumbering *piece = &job->piece;
  piece->n = unfinished ? 0 : least(left, job->room);
  piece->keys = column_read(&job->keys, job->first, piece->n);
  piece->ids = column_piece(&job->ids, job->first);
  piece->outcome =
      job->outcome.array ? (uint8_t *)column_piece(&job->outcome, job->first) : job->own_outcome;
  return status;
}

static roost_status count_new_before(const numbering *job, int64_t end, int64_t *count) {
  uint32_t before = 0;
  if (end > 0) job->backend->ops->copy(job->backend, &before, job->piece.new_before + end, 4);
  roost_status status = job->backend->ops->wait(job->backend);
  *count = before;
  return status;
}

/* Gives each rank's new keys a run of ids, in rank order. This rank offered ids from `offered`. */
static roost_status close_gaps(numbering *job, int64_t offered) {
  backend *processor = job->backend;
  renumbering *piece = &job->piece;
  if (piece->n > 0) {
    backend_run(processor, mark_new_key_step, piece, piece->n + 1);
    processor->ops->prefix_sum(processor, piece->new_before, piece->n + 1, job->workspace);
  }
  int64_t added = 0;
  int64_t added_before = 0;
  int64_t staying = 0;
  roost_status status = count_new_before(job, piece->n, &added);
  if (status == ROOST_OK) status = sum_before(job->context, added, &added_before);
  piece->first_id = job->table->next_id + added_before;
  bool may_stay = piece->first_id == offered && (!job->table->options.ordered || added == piece->n);
  piece->settled = may_stay ? added : 0;
  if (status == ROOST_OK) status = count_new_before(job, piece->settled, &staying);
  if (status != ROOST_OK) return status;

  batch moved = {0};
  if (added > staying) {
    backend_run(processor, list_moved_key_step, piece, piece->n);
    moved = (batch){.n = added - staying, .keys = piece->moved_keys, .values = piece->ids};
  }
  totals all = route_totals(moved);
  status = agree(job->context, ROOST_OK, &all);
  if (status != ROOST_OK) return status;
  return route_batch(job->table, &(operation){.action = REPLACE_ID}, moved, all);
}

/* This must work when memory has run out, so the route makes do with what the insertion had. */
static roost_status correct_ids(numbering *job, int64_t offered, bool any_new) {
  const renumbering *piece = &job->piece;
  scratch_freeze(job->backend, SCRATCH_ROUTE, true);
  roost_status status = any_new ? close_gaps(job, offered) : ROOST_OK;
  if (status == ROOST_OK) status = roost_find(job->table, piece->n, piece->keys, piece->ids, NULL);
  scratch_freeze(job->backend, SCRATCH_ROUTE, false);
  if (status != ROOST_ERR_MEMORY) return status;
  return fail(ROOST_ERR_FATAL, "%s, with keys half numbered", roost_last_error());
}

/* Sums the new keys of all ranks. The flags then say whether any input at all was applied. */
static roost_status take_stock(numbering *job, bool all_applied, totals *added) {
  backend *processor = job->backend;
  added->flags = all_applied;
  if (!all_applied) {
    job->piece.counts = processor->counts;
    backend_run(processor, notice_applied_step, &job->piece, job->piece.n);
    tally counts;
    roost_status status = processor->ops->collect(processor, &counts);
    if (status != ROOST_OK) return status;
    added->flags = counts.count;
  }
  return agree(job->context, ROOST_OK, added);
}

/* Lowers *left, the inputs that all ranks have still to do. The status is agreed. */
static roost_status number_piece(numbering *job, int64_t *left) {
  roost_table *t = job->table;
  const renumbering *piece = &job->piece;
  int64_t offered = 0;
  roost_status status = take_piece(job);
  if (status == ROOST_OK) status = sum_before(job->context, piece->n, &offered);
  totals inputs = {.sum = piece->n};
  if (status == ROOST_OK) status = agree(job->context, status, &inputs);
  if (status != ROOST_OK) return status;

  offered += t->next_id;
  backend_run(job->backend, count_from_step, &(count_arguments){piece->ids, 8, offered}, piece->n);
  int64_t entries = t->shard.entries;
  roost_status inserted = roost_insert(t, piece->n, piece->keys, piece->ids, piece->outcome);
  if (inserted == ROOST_ERR_FATAL) return inserted;
  char message[MESSAGE_SIZE];
  (void)snprintf(message, sizeof message, "%s", roost_last_error());
  totals added = {.sum = t->shard.entries - entries};
  status = take_stock(job, inserted == ROOST_OK, &added);
  /* If nothing was applied, the route may have no memory at all. */
  if (status == ROOST_OK && added.flags && added.sum < inputs.sum) {
    status = correct_ids(job, offered, added.sum > 0);
  }
  if (status != ROOST_OK) return status;

  t->next_id += added.sum;
  if (inserted != ROOST_OK) backend_run(job->backend, void_skipped_id_step, piece, piece->n);
  column_write(&job->ids, job->first, piece->n);
  column_write(&job->outcome, job->first, piece->n);
  job->first += piece->n;
  *left -= inputs.sum;
  return inserted == ROOST_OK ? ROOST_OK : fail(inserted, "%s", message);
}

static roost_status number_pieces(numbering *job, int64_t total) {
  backend *processor = job->backend;
  roost_status status = ROOST_OK;
  if (job->n > 0) status = scratch_claim(processor, SCRATCH_CALL, plan_numbering, job, &job->room);
  status = agree(job->context, status, NULL);
  while (total > 0 && status == ROOST_OK) status = number_piece(job, &total);
  scratch_unclaim(processor, SCRATCH_CALL);
  if (status == ROOST_ERR_FATAL) return status;

  mark_skipped(processor, (uint8_t *)job->outcome.array, job->first, job->n);
  if (job->first < job->n) {
    processor->ops->fill(processor, job->ids.array + job->first * 8, 0xff,
                         (size_t)(job->n - job->first) * 8);
  }
  roost_status waited = processor->ops->wait(processor);
  return waited == ROOST_OK ? status : waited;
}

static roost_status check_numbering(const roost_table *t, int64_t n, const void *keys,
                                    const int64_t *ids) {
  const roost_table_options *options = &t->options;
  if (options->multi) return fail(ROOST_ERR_ARGUMENT, "a multi table cannot number its keys");
  if (options->value_size != 8 || options->value_type != ROOST_I64) {
    return fail(ROOST_ERR_ARGUMENT,
                "numbering needs a table with value_size 8 and value_type ROOST_I64");
  }
  roost_status status = check_array("keys", keys, n);
  return status == ROOST_OK ? check_array("ids", ids, n) : status;
}

roost_status roost_number(roost_table *t, int64_t n, const void *keys, int64_t *ids,
                          uint8_t *outcome) {
  if (!t) return null_table();
  totals all = {.sum = n};
  roost_status status =
      table_write_begin(t, "roost_number", 0, check_numbering(t, n, keys, ids), &all);
  if (status != ROOST_OK || all.sum == 0) return call_end(t->context, status);

  backend *processor = t->context->backend;
  numbering job = {.table = t,
                   .context = t->context,
                   .backend = processor,
                   .n = n,
                   .keys = column_of(processor, n ? keys : NULL, t->options.key_size),
                   .ids = column_of(processor, n ? ids : NULL, sizeof *ids),
                   .outcome = column_of(processor, n ? outcome : NULL, 1),
                   .room = n,
                   .piece.key_size = t->options.key_size};
  return call_end(t->context, number_pieces(&job, all.sum));
}
