/* A sender's work on a piece of its batch: into an outbox by owner, and back into order. */
#include "state.h"

batch take_piece(route *r) {
  int64_t first = r->taken;
  int64_t n = least(r->piece_room, r->n - first);
  r->taken += n;
  return (batch){n, column_read(&r->keys, first, n), column_read(&r->values, first, n),
                 column_piece(&r->answers, first), (uint8_t *)column_piece(&r->outcome, first)};
}

void deliver_rows(const route *r, int64_t first, int64_t n) {
  column_write(&r->answers, first, n);
  column_write(&r->outcome, first, n);
}

void fill_with_ones(const route *r, char *values, int64_t n) {
  backend_run(r->backend, repeat_pattern_step,
              &(pattern_arguments){(uint32_t *)values, ones_of(r->op->type)},
              n * r->values.size / 4);
}

static route_piece *piece_numbered(route *r, int64_t number) {
  return &r->pieces[number % r->piece_slots];
}

route_piece *waiting_piece(route *r) {
  route_piece *newest = r->pieces_split > 0 ? piece_numbered(r, r->pieces_split - 1) : nullptr;
  return newest && newest->last_round == UNSCHEDULED ? newest : nullptr;
}

/* The partition is stable, so each owner gets a rank's records in that rank's order. */
static void fill_outbox(route *r, route_piece *piece, batch records) {
  const record_arrays *outbox = &piece->outbox;
  partition split = r->by_owner;
  split.n = piece->records = records.n;
  split.key_size = r->keys.size;
  split.value_size = r->values.size;
  split.keys = records.keys;
  split.values = records.values;
  split.split_keys = outbox->keys;
  split.split_values = outbox->values;
  split.places = piece->places;
  split.wants_places = r->answers.array || r->outcome.array || r->ledger;
  r->backend->ops->partition(r->backend, &split);
  if (outbox->values && !records.values) fill_with_ones(r, outbox->values, records.n);
  mark_skipped(r->backend, (uint8_t *)outbox->outcome, 0, records.n);
}

/* A range may have no inputs left, and then there is no piece. */
static roost_status split_piece(route *r, route_piece *piece) {
  batch records = {};
  roost_status status = ROOST_OK;
  piece->first = r->taken;
  if (by_ranges(r)) {
    status = sift_piece(r, piece, &records);
  } else {
    records = take_piece(r);
  }
  piece->end = r->taken;
  piece->length = records.n;
  if (status != ROOST_OK || records.n == 0) return status;
  if (r->combines) status = combine_piece(r, piece, &records);
  if (status != ROOST_OK) return status;
  fill_outbox(r, piece, records);
  piece->last_round = UNSCHEDULED;
  r->pieces_split++;
  return ROOST_OK;
}

roost_status split_next_piece(route *r) {
  bool has_slot = r->pieces_split - r->pieces_returned < r->piece_slots;
  bool offers = includes(r->offering, r->context->rank);
  if (r->taken == r->n || waiting_piece(r) || !has_slot || !offers) return ROOST_OK;
  route_piece *piece = piece_numbered(r, r->pieces_split);
  piece->number = r->pieces_split;
  observe(r, STAGE_SPLIT, piece->number, true);
  roost_status status = split_piece(r, piece);
  observe(r, STAGE_SPLIT, piece->number, false);
  if (status != ROOST_OK || piece->length == 0) return status;

  backend *processor = r->backend;
  processor->ops->copy(processor, r->context->peers->starts, r->by_owner.starts,
                       ((size_t)r->context->ranks + 1) * sizeof(uint32_t));
  return processor->ops->wait(processor);
}

static void restore_piece(const route *r, const route_piece *piece) {
  record_arrays results = r->sieve.rows;
  if (!by_ranges(r)) {
    results.answers = column_piece(&r->answers, piece->first);
    results.outcome = column_piece(&r->outcome, piece->first);
  }
  const record_arrays *to = r->combines ? &r->combined : &results;
  if (r->answers.array) {
    gather_rows(r->backend, to->answers, piece->outbox.answers, piece->places, piece->records,
                r->answers.size);
  }
  if (r->outcome.array) {
    gather_rows(r->backend, to->outcome, piece->outbox.outcome, piece->places, piece->records, 1);
  }
  if (r->combines) spread_replies(r, piece, results);
  if (by_ranges(r)) {
    deliver_sifted(r, piece);
  } else {
    deliver_rows(r, piece->first, piece->length);
  }
}

void return_pieces(route *r, bool at_end) {
  for (; r->pieces_returned < r->pieces_split; r->pieces_returned++) {
    const route_piece *piece = piece_numbered(r, r->pieces_returned);
    if (!at_end && piece->last_round >= r->rounds_settled) return;
    if (!r->answers.array && !r->outcome.array) continue;
    observe(r, STAGE_RESTORE, piece->number, true);
    restore_piece(r, piece);
    observe(r, STAGE_RESTORE, piece->number, false);
  }
}
