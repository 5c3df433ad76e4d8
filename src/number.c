/* Dense ids. Each piece of a batch is looked up, unless the table was empty. The absent keys are
 * inserted with consecutive ids, as if they were all distinct and new. If they were, that is all.
 * Otherwise those that were new get other ids, which close the gaps, and are looked up again.
 *
 * Ordered ids follow the ranks, so ranks with several pieces would take turns. They rather insert
 * their whole batches at once, and only the work on the ids goes in parts. */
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
  rank_span turn;        /* the ranks with a piece in hand, if the table is ordered */
  bool in_parts;         /* then the piece is the whole batch, and room is that of a part */
  int64_t parts;         /* of a piece, on the rank with the most */
  bool sifts;            /* whether keys are looked up first */
  absent_listing whole;  /* the piece in hand... */
  numbered_keys pending; /* ...its inputs that are to be inserted... */
  renumbering part;      /* ...and the part of those in hand */
} numbering;

static void plan_numbering(void *plan, carver *block, int64_t n) {
  numbering *job = plan;
  int64_t outcomes = job->in_parts ? job->n : n;
  column_carve(&job->keys, block, n);
  column_carve(&job->ids, block, n);
  column_carve(&job->outcome, block, outcomes);
  if (!job->outcome.array) job->own_outcome = (uint8_t *)carve(block, outcomes, 1);
  job->part.new_before = (uint32_t *)carve(block, n + 1, sizeof(uint32_t));
  job->part.moved_keys = carve(block, n, job->keys.size);
  job->workspace = carve_workspace(job->backend, block, n + 1);
  if (!job->sifts) return;
  job->whole.absent_before = (uint32_t *)carve(block, n + 1, sizeof(uint32_t));
  job->whole.absent = (numbered_keys){.keys = carve(block, n, job->keys.size),
                                      .ids = carve(block, n, sizeof(int64_t)),
                                      .outcome = (uint8_t *)carve(block, n, 1)};
}

/* Whether ranks would take turns, and all have room for their batch's outcomes instead. */
static roost_status choose_parts(numbering *job) {
  backend *processor = job->backend;
  bool has_outcomes = job->outcome.array && !job->outcome.buffered;
  totals all = {.most = job->n - scratch_fit(processor, SCRATCH_CALL, plan_numbering, job, job->n),
                .flags = !has_outcomes && job->n > processor->scratch.limit / 4};
  roost_status status = agree(job->context, ROOST_OK, &all);
  if (status == ROOST_OK && all.most > 0 && !all.flags) {
    job->in_parts = true;
    job->sifts = false;
  }
  return status;
}

/* The status is agreed. */
static roost_status claim_pieces(numbering *job) {
  bool takes_turns = job->table->options.ordered && job->context->ranks > 1;
  roost_status status = takes_turns ? choose_parts(job) : ROOST_OK;
  if (status != ROOST_OK) return status;
  if (job->n > 0)
    status = scratch_claim(job->backend, SCRATCH_CALL, plan_numbering, job, &job->room);
  totals pieces = {.most = job->n > 0 ? divide_up(job->n, job->room) : 0};
  status = agree(job->context, status, &pieces);
  if (job->in_parts) job->parts = pieces.most;
  return status;
}

/* In an ordered table a rank waits while one before it has more than this piece to come. So a turn
   ends with the first such rank, and the next begins with it. */
static roost_status take_turn(numbering *job) {
  roost_context *context = job->context;
  totals from_end = {.most = job->n - job->first > job->room ? context->ranks - context->rank : 1};
  roost_status status = agree(context, ROOST_OK, &from_end);
  job->turn = (rank_span){job->turn.end - 1, context->ranks - (int)from_end.most + 1};
  route_set_senders(context, job->turn);
  return status;
}

static roost_status take_piece(numbering *job) {
  uint8_t *outcome =
      job->outcome.array ? (uint8_t *)column_piece(&job->outcome, job->first) : job->own_outcome;
  if (job->in_parts) {
    job->whole.inputs = (numbered_keys){job->n, job->keys.array, job->ids.array, outcome};
    return ROOST_OK;
  }
  bool ordered = job->table->options.ordered;
  roost_status status = ordered ? take_turn(job) : ROOST_OK;
  bool waits = ordered && job->context->rank >= job->turn.end;
  int64_t n = waits ? 0 : least(job->n - job->first, job->room);
  job->whole.inputs = (numbered_keys){n, column_read(&job->keys, job->first, n),
                                      column_piece(&job->ids, job->first), outcome};
  return status;
}

typedef enum { READS_NOTHING, READS_KEYS, READS_IDS } part_need;

/* Takes a part of the pending inputs in hand, within the back end's reach. */
static numbered_keys open_part(numbering *job, int64_t index, part_need need) {
  if (!job->in_parts) return job->part.inputs = job->pending;
  int64_t first = index * job->room;
  int64_t n = least(job->room, job->n - first);
  if (n <= 0) return job->part.inputs = (numbered_keys){};
  if (need != READS_NOTHING) column_read(need == READS_KEYS ? &job->keys : &job->ids, first, n);
  return job->part.inputs =
             (numbered_keys){n, column_piece(&job->keys, first), column_piece(&job->ids, first),
                             job->pending.outcome + first};
}

/* Hands back the ids of a part that is not the whole piece. */
static void close_part(const numbering *job, int64_t index) {
  if (job->in_parts && job->part.inputs.n > 0)
    column_write(&job->ids, index * job->room, job->part.inputs.n);
}

static roost_status read_count(const numbering *job, const uint32_t *before, int64_t end,
                               int64_t *count) {
  uint32_t number = 0;
  if (end > 0) job->backend->ops->copy(job->backend, &number, before + end, sizeof number);
  roost_status status = job->backend->ops->wait(job->backend);
  *count = number;
  return status;
}

/* Counts the inputs whose outcome is ROOST_ABSENT: before each, and in all. */
static roost_status count_absent(const numbering *job, numbered_keys inputs, uint32_t *before,
                                 int64_t *count) {
  if (inputs.n > 0) {
    backend_run(job->backend, mark_absent_step,
                &(absent_listing){.inputs = inputs, .absent_before = before}, inputs.n + 1);
    job->backend->ops->prefix_sum(job->backend, before, inputs.n + 1, job->workspace);
  }
  return read_count(job, before, inputs.n, count);
}

/* Answers the stored keys, and leaves the others as the inputs to insert. The status is agreed. */
static roost_status sift_piece(numbering *job) {
  absent_listing *whole = &job->whole;
  numbered_keys inputs = whole->inputs;
  roost_status status = roost_find(job->table, inputs.n, inputs.keys, inputs.ids, inputs.outcome);
  if (status == ROOST_OK)
    status = count_absent(job, inputs, whole->absent_before, &whole->absent.n);
  if (status != ROOST_OK || whole->absent.n == inputs.n) return status;
  if (whole->absent.n > 0) backend_run(job->backend, list_absent_step, whole, inputs.n);
  job->pending = whole->absent;
  return ROOST_OK;
}

/* Gives the new keys of the part in hand, which are counted, the ids from part.first_id on. */
static roost_status renumber_part(numbering *job, int64_t added, bool may_stay) {
  renumbering *part = &job->part;
  int64_t staying = 0;
  part->settled = may_stay ? added : 0;
  roost_status status = read_count(job, part->new_before, part->settled, &staying);
  if (status != ROOST_OK) return status;
  batch moved = {};
  if (added > staying) {
    backend_run(job->backend, list_moved_key_step, part, part->inputs.n);
    moved = (batch){.n = added - staying, .keys = part->moved_keys, .values = part->inputs.ids};
  }
  part->first_id += added;
  totals all = route_totals(moved);
  status = agree(job->context, ROOST_OK, &all);
  if (status != ROOST_OK) return status;
  return route_batch(job->table, &(operation){.action = REPLACE_ID}, moved, all);
}

/* Gives each rank's new keys a run of ids, in rank order. This rank offered ids from `offered`. */
static roost_status close_gaps(numbering *job, int64_t offered) {
  renumbering *part = &job->part;
  int64_t added = 0;
  int64_t in_all_parts = 0;
  roost_status status = ROOST_OK;
  for (int64_t i = 0; i < job->parts && status == ROOST_OK; i++, in_all_parts += added) {
    status = count_absent(job, open_part(job, i, READS_NOTHING), part->new_before, &added);
  }
  if (status == ROOST_OK) status = sum_before(job->context, in_all_parts, &part->first_id);
  part->first_id += job->table->next_id;
  for (int64_t i = 0; i < job->parts && status == ROOST_OK; i++) {
    numbered_keys inputs = open_part(job, i, READS_KEYS);
    if (job->in_parts) status = count_absent(job, inputs, part->new_before, &added);
    bool may_stay = part->first_id == offered + i * job->room &&
                    (!job->table->options.ordered || added == inputs.n);
    if (status == ROOST_OK) status = renumber_part(job, added, may_stay);
  }
  return status;
}

/* This must work when memory has run out, so the route makes do with what the insertion had. If
   that was nothing, the insertion failed before it changed anything. */
static roost_status correct_ids(numbering *job, int64_t offered, bool any_new, bool all_applied) {
  numbered_keys inputs = job->pending;
  scratch_freeze(job->backend, SCRATCH_ROUTE, true);
  roost_status status = any_new ? close_gaps(job, offered) : ROOST_OK;
  if (status == ROOST_OK)
    status = roost_find(job->table, inputs.n, inputs.keys, inputs.ids, nullptr);
  scratch_freeze(job->backend, SCRATCH_ROUTE, false);
  if (status != ROOST_ERR_MEMORY) return status;
  if (any_new || all_applied) {
    return fail(ROOST_ERR_FATAL, "%s, with keys half numbered", roost_last_error());
  }
  mark_skipped(job->backend, inputs.outcome, 0, inputs.n);
  return ROOST_OK;
}

/* Inserts and numbers the inputs that are left of the piece. Both results are agreed: if the status
   is ROOST_OK, *inserted says whether any were skipped, and the message why. */
static roost_status number_absent(numbering *job, roost_status *inserted, char *message) {
  roost_table *t = job->table;
  numbered_keys inputs = job->pending;
  int64_t offered = 0;
  totals all = {.sum = inputs.n};
  roost_status status = sum_before(job->context, inputs.n, &offered);
  if (status == ROOST_OK) status = agree(job->context, status, &all);
  if (status != ROOST_OK || all.sum == 0) return status;

  offered += t->next_id;
  for (int64_t i = 0; i < job->parts; i++) {
    numbered_keys part = open_part(job, i, READS_NOTHING);
    backend_run(job->backend, count_from_step,
                &(count_arguments){part.ids, 8, offered + i * job->room}, part.n);
    close_part(job, i);
  }
  int64_t entries = t->shard.entries;
  *inserted = roost_insert(t, inputs.n, inputs.keys, inputs.ids, inputs.outcome);
  if (*inserted == ROOST_ERR_FATAL) return *inserted;
  (void)snprintf(message, MESSAGE_SIZE, "%s", roost_last_error());
  totals added = {.sum = t->shard.entries - entries};
  status = agree(job->context, ROOST_OK, &added);
  if (status == ROOST_OK && added.sum < all.sum) {
    status = correct_ids(job, offered, added.sum > 0, *inserted == ROOST_OK);
  }
  if (status != ROOST_OK) return status;
  t->next_id += added.sum;
  for (int64_t i = 0; i < job->parts && *inserted != ROOST_OK; i++) {
    int64_t n = open_part(job, i, READS_IDS).n;
    backend_run(job->backend, void_skipped_id_step, &job->part, n);
    close_part(job, i);
  }
  return ROOST_OK;
}

/* Lowers *left, the inputs that all ranks have still to do. The status is agreed. */
static roost_status number_piece(numbering *job, int64_t *left) {
  roost_status status = take_piece(job);
  int64_t n = job->whole.inputs.n;
  totals taken = {.sum = n};
  job->pending = job->whole.inputs;
  if (status == ROOST_OK) status = agree(job->context, status, &taken);
  if (status == ROOST_OK && job->sifts) status = sift_piece(job);
  roost_status inserted = ROOST_OK;
  char message[MESSAGE_SIZE];
  if (status == ROOST_OK) status = number_absent(job, &inserted, message);
  if (status != ROOST_OK) return status;

  if (job->pending.n > 0 && job->pending.n < n) {
    backend_run(job->backend, answer_absent_step, &job->whole, n);
  }
  if (!job->in_parts) column_write(&job->ids, job->first, n);
  column_write(&job->outcome, job->first, n);
  job->first += n;
  *left -= taken.sum;
  return inserted == ROOST_OK ? ROOST_OK : fail(inserted, "%s", message);
}

static roost_status number_pieces(numbering *job, int64_t total) {
  backend *processor = job->backend;
  roost_status status = claim_pieces(job);
  while (total > 0 && status == ROOST_OK) status = number_piece(job, &total);
  route_set_senders(job->context, all_ranks(job->context));
  scratch_unclaim(processor, SCRATCH_CALL);
  if (status == ROOST_ERR_FATAL) return status;

  mark_skipped(processor, (uint8_t *)job->outcome.array, job->first, job->n);
  if (job->first < job->n) {
    processor->ops->fill(processor, job->ids.array + job->first * 8, 0xff,
                         (size_t)(job->n - job->first) * 8);
  }
  return backend_finish(processor, status);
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
  totals all = {.sum = n, .flags = t->shard.entries > 0};
  roost_status status =
      table_write_begin(t, "roost_number", 0, check_numbering(t, n, keys, ids), &all);
  if (status != ROOST_OK || all.sum == 0) return call_end(t->context, status);

  backend *processor = t->context->backend;
  numbering job = {.table = t,
                   .context = t->context,
                   .backend = processor,
                   .n = n,
                   .keys = column_of(processor, n ? keys : nullptr, t->options.key_size),
                   .ids = column_of(processor, n ? ids : nullptr, sizeof *ids),
                   .outcome = column_of(processor, n ? outcome : nullptr, 1),
                   .room = n,
                   .turn = {0, 1},
                   .parts = 1,
                   .sifts = all.flags,
                   .whole.key_size = t->options.key_size,
                   .part.key_size = t->options.key_size};
  return call_end(t->context, number_pieces(&job, all.sum));
}
