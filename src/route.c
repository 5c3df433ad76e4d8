/* Each rank sorts a piece of its batch by owner. Then, in rounds: senders offer their records,
 * owners grant what fits, records travel, owners apply them, answers return, and all agree on
 * whether to go on. A piece whose records have all been answered is put back in order. */
#include "route.h"

#include <stdlib.h>

#include "column.h"

/* What any rank needs carried, all ranks carry. */
enum { CARRY_VALUES = 1, CARRY_ANSWERS = 2, CARRY_OUTCOME = 4 };

/* Small batches get room to arrive in one round even if one rank owns them all. */
enum { SMALL_BATCH = 1 << 16 };

typedef struct peers {
  uint32_t *starts; /* of each owner's run in the sorted piece, and the end of the last */
  int64_t *sent;    /* how far into the piece each run has got */
  /* An offer is twice a count of records, plus 1 if the sender has pieces still to come. */
  int64_t *offering, *offered;
  int64_t *granting, *granted;
  transfer *messages;
} peers;

typedef struct {
  char *keys, *values, *answers;
  char *outcome;
} record_arrays;

typedef struct {
  roost_table *table;
  roost_context *context;
  backend *backend;
  const operation *op;
  totals all;
  int64_t n;
  column keys, values, answers, outcome;
  int64_t first, length; /* the piece in hand */
  int64_t unsent;        /* of that piece */
  int64_t piece_room, inbox_room;
  partition by_owner;
  record_arrays outbox, inbox;
  int64_t box_bytes;
} route;

roost_status route_open(roost_context *context) {
  size_t ranks = (size_t)context->ranks;
  peers *p = context->peers = calloc(1, sizeof(peers));
  if (p) {
    p->starts = calloc(ranks + 1, sizeof *p->starts);
    p->messages = calloc(ranks * MESSAGES_PER_PEER, sizeof *p->messages);
    p->sent = calloc(5 * ranks, sizeof *p->sent);
  }
  if (!p || !p->starts || !p->messages || !p->sent) {
    return fail(ROOST_ERR_MEMORY, "out of host memory");
  }
  p->offering = p->sent + ranks;
  p->offered = p->offering + ranks;
  p->granting = p->offered + ranks;
  p->granted = p->granting + ranks;
  return ROOST_OK;
}

void route_close(roost_context *context) {
  if (!context->peers) return;
  free(context->peers->starts);
  free(context->peers->messages);
  free(context->peers->sent);
  free(context->peers);
}

totals route_totals(batch inputs) {
  int64_t carried = (inputs.values ? CARRY_VALUES : 0) | (inputs.answers ? CARRY_ANSWERS : 0) |
                    (inputs.outcome ? CARRY_OUTCOME : 0);
  return (totals){inputs.n, inputs.n, carried};
}

static bool answers_in_place(const route *r) { return r->op->action == FIND_OR_INSERT; }

static record_arrays carve_records(const route *r, carver *block, int64_t n) {
  record_arrays box = {.keys = carve(block, n, r->keys.size)};
  if (r->all.flags & CARRY_VALUES) box.values = carve(block, n, r->values.size);
  if (r->all.flags & CARRY_ANSWERS) {
    box.answers = answers_in_place(r) ? box.values : carve(block, n, r->answers.size);
  }
  if (r->all.flags & CARRY_OUTCOME) box.outcome = carve(block, n, 1);
  return box;
}

static void plan_route(void *plan, carver *block, int64_t n) {
  route *r = plan;
  bool buffered =
      r->keys.buffered || r->values.buffered || r->answers.buffered || r->outcome.buffered;
  r->piece_room = r->context->ranks > 1 || buffered ? least(n, r->n) : r->n;
  column_carve(&r->keys, block, r->piece_room);
  column_carve(&r->values, block, r->piece_room);
  if (answers_in_place(r)) {
    r->answers = r->values;
  } else {
    column_carve(&r->answers, block, r->piece_room);
  }
  column_carve(&r->outcome, block, r->piece_room);
  if (r->context->ranks == 1) return;

  r->by_owner = carve_partition(r->backend, block, r->piece_room, r->context->ranks);
  /* An owner gets about as much as a sender has; the eighth covers the luck of the hash. */
  r->inbox_room = least(n + n / 8, r->all.sum);
  int64_t before = block->used;
  r->outbox = carve_records(r, block, r->piece_room);
  r->inbox = carve_records(r, block, r->inbox_room);
  r->box_bytes = block->used - before;
}

static batch take_piece(route *r) {
  r->length = least(r->piece_room, r->n - r->first);
  return (batch){r->length, column_read(&r->keys, r->first, r->length),
                 column_read(&r->values, r->first, r->length), column_piece(&r->answers, r->first),
                 (uint8_t *)column_piece(&r->outcome, r->first)};
}

static void return_piece(route *r) {
  column_write(&r->answers, r->first, r->length);
  column_write(&r->outcome, r->first, r->length);
  r->first += r->length;
  r->length = 0;
}

static roost_status route_alone(route *r) {
  roost_status status = ROOST_OK;
  while (r->first < r->n && status == ROOST_OK) {
    status = apply_here(r->table, r->op, take_piece(r));
    return_piece(r);
  }
  return status;
}

/* The sort is stable, so each owner gets a rank's records in that rank's order. */
static roost_status sort_piece(route *r) {
  backend *processor = r->backend;
  peers *p = r->context->peers;
  int ranks = r->context->ranks;
  int value_size = r->values.size;
  batch piece = take_piece(r);
  partition *split = &r->by_owner;
  *split = (partition){piece.n,
                       ranks,
                       r->keys.size,
                       value_size,
                       piece.keys,
                       piece.values,
                       r->outbox.keys,
                       r->outbox.values,
                       split->starts,
                       split->places,
                       piece.answers || piece.outcome,
                       split->workspace};
  processor->ops->partition(processor, split);
  if (!piece.values && r->outbox.values) {
    backend_run(processor, repeat_pattern_step,
                &(pattern_arguments){(uint32_t *)r->outbox.values, ones_of(r->op->type)},
                piece.n * value_size / 4);
  }
  mark_skipped(processor, (uint8_t *)r->outbox.outcome, 0, piece.n);

  processor->ops->copy(processor, p->starts, split->starts,
                       ((size_t)ranks + 1) * sizeof *p->starts);
  roost_status status = processor->ops->wait(processor);
  for (int peer = 0; peer < ranks; peer++) p->sent[peer] = p->starts[peer];
  r->unsent = piece.n;
  return status;
}

static void restore_piece(route *r) {
  const uint32_t *places = r->by_owner.places;
  if (r->answers.array) {
    gather_rows(r->backend, column_piece(&r->answers, r->first), r->outbox.answers, places,
                r->length, r->answers.size);
  }
  if (r->outcome.array) {
    gather_rows(r->backend, column_piece(&r->outcome, r->first), r->outbox.outcome, places,
                r->length, 1);
  }
  return_piece(r);
}

static roost_status swap_counts(roost_context *context, const int64_t *mine, int64_t *theirs) {
  MPI_Request request = MPI_REQUEST_NULL;
  roost_status status = check_mpi(
      MPI_Ialltoall(mine, 1, MPI_INT64_T, theirs, 1, MPI_INT64_T, context->comm, &request));
  return status == ROOST_OK ? wait_for_requests(context, 1, &request) : status;
}

/* Owners grant by need, in rank order. For an ordered write, a rank gets nothing while one before
   it may have more to come. */
static roost_status negotiate(route *r, int64_t *arriving) {
  peers *p = r->context->peers;
  int ranks = r->context->ranks;
  for (int peer = 0; peer < ranks; peer++) {
    int64_t waiting = r->unsent ? p->starts[peer + 1] - p->sent[peer] : 0;
    p->offering[peer] = 2 * waiting + (r->first + r->length < r->n);
  }
  roost_status status = swap_counts(r->context, p->offering, p->offered);
  if (status != ROOST_OK) return status;

  int64_t longest = LONGEST_MESSAGE / most(r->keys.size, most(r->values.size, r->answers.size));
  bool in_order = r->table->options.ordered && r->op->action != FIND;
  bool granting = true;
  *arriving = 0;
  for (int peer = 0; peer < ranks; peer++) {
    int64_t room = granting ? least(r->inbox_room - *arriving, longest) : 0;
    p->granting[peer] = least(p->offered[peer] / 2, room);
    *arriving += p->granting[peer];
    if (in_order && p->offered[peer] != 2 * p->granting[peer]) granting = false;
  }
  return swap_counts(r->context, p->granting, p->granted);
}

/* One array of the records: its place in the outbox and in the inbox. */
typedef struct {
  char *outbox, *inbox;
  int size;
} lane;

/* Moves the granted rows of two lanes to their owners, or back. */
static roost_status exchange(route *r, const lane lanes[2], bool to_owners) {
  roost_context *context = r->context;
  peers *p = context->peers;
  int count = 0;
  for (const lane *l = lanes; l < lanes + 2; l++) {
    char *inbox = l->inbox;
    for (int peer = 0; inbox && peer < context->ranks; peer++) {
      transfer ours = {peer, to_owners, l->outbox + p->sent[peer] * l->size,
                       p->granted[peer] * l->size};
      transfer theirs = {peer, !to_owners, inbox, p->granting[peer] * l->size};
      inbox += theirs.bytes;
      if (peer == context->rank) {
        r->backend->ops->copy(r->backend, to_owners ? theirs.data : ours.data,
                              to_owners ? ours.data : theirs.data, (size_t)ours.bytes);
        continue;
      }
      if (ours.bytes) p->messages[count++] = ours;
      if (theirs.bytes) p->messages[count++] = theirs;
      r->table->bytes_sent += to_owners ? ours.bytes : theirs.bytes;
    }
  }
  return context->transport.ops->exchange(context, p->messages, count);
}

/* Returns this rank's own status. Short of ROOST_ERR_FATAL, it has played its whole part. */
static roost_status make_round(route *r) {
  const record_arrays *out = &r->outbox;
  const record_arrays *in = &r->inbox;
  int64_t arriving = 0;
  roost_status status = r->length == 0 && r->first < r->n ? sort_piece(r) : ROOST_OK;
  if (status == ROOST_OK) status = negotiate(r, &arriving);
  const lane records[] = {{out->keys, in->keys, r->keys.size},
                          {out->values, in->values, r->values.size}};
  if (status == ROOST_OK) status = exchange(r, records, true);
  if (status != ROOST_OK) return status;

  roost_status applied =
      apply_here(r->table, r->op,
                 (batch){arriving, in->keys, in->values, in->answers, (uint8_t *)in->outcome});
  if (applied == ROOST_ERR_FATAL) return applied;
  const lane replies[] = {{out->answers, in->answers, r->answers.size},
                          {out->outcome, in->outcome, 1}};
  status = exchange(r, replies, false);
  if (status != ROOST_OK) return status;

  peers *p = r->context->peers;
  for (int peer = 0; peer < r->context->ranks; peer++) {
    p->sent[peer] += p->granted[peer];
    r->unsent -= p->granted[peer];
  }
  if (r->unsent == 0) restore_piece(r);
  return applied;
}

static roost_status route_in_rounds(route *r) {
  roost_status status = ROOST_OK;
  for (totals left = r->all; left.sum > 0 && status == ROOST_OK;) {
    status = make_round(r);
    left.sum = r->n - r->first;
    status = agree(r->context, status, &left);
  }
  if (r->length > 0 && status != ROOST_ERR_FATAL) restore_piece(r);
  return status;
}

roost_status route_batch(roost_table *t, const operation *op, batch inputs, totals all) {
  roost_context *context = t->context;
  backend *processor = context->backend;
  if (all.sum == 0) return ROOST_OK;
  route r = {.table = t,
             .context = context,
             .backend = processor,
             .op = op,
             .all = all,
             .n = inputs.n,
             .keys = column_of(processor, inputs.keys, t->options.key_size),
             .values = column_of(processor, inputs.values, offer_size(t, op)),
             .answers = column_of(processor, inputs.answers, answer_size(t, op)),
             .outcome = column_of(processor, inputs.outcome, 1)};
  int64_t piece = most(all.most, least(all.sum, SMALL_BATCH));
  roost_status status = scratch_claim(processor, SCRATCH_ROUTE, plan_route, &r, &piece);
  if (status == ROOST_OK && context->transport.ops->prepare) {
    status = context->transport.ops->prepare(context, r.box_bytes);
  }
  status = agree(context, status, NULL);
  if (status == ROOST_OK) status = context->ranks == 1 ? route_alone(&r) : route_in_rounds(&r);
  if (status == ROOST_ERR_FATAL) return status;

  scratch_unclaim(processor, SCRATCH_ROUTE);
  mark_skipped(processor, inputs.outcome, r.first, r.n);
  roost_status waited = processor->ops->wait(processor);
  return waited == ROOST_OK ? status : waited;
}
