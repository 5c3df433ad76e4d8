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

route_piece *sending_piece(route *r) {
  route_piece *newest = r->pieces_split > 0 ? piece_numbered(r, r->pieces_split - 1) : NULL;
  return newest && newest->unsent > 0 ? newest : NULL;
}

/* The partition is stable, so each owner gets a rank's records in that rank's order. */
static void fill_outbox(route *r, route_piece *piece, batch records) {
  const record_arrays *outbox = &piece->outbox;
  partition split = r->by_owner;
  split.n = piece->records = piece->unsent = records.n;
  split.key_size = r->keys.size;
  split.value_size = r->values.size;
  split.keys = records.keys;
  split.values = records.values;
  split.split_keys = outbox->keys;
  split.split_values = outbox->values;
  split.places = piece->places;
  split.wants_places = r->answers.array || r->outcome.array;
  r->backend->ops->partition(r->backend, &split);
  if (outbox->values && !records.values) fill_with_ones(r, outbox->values, records.n);
  mark_skipped(r->backend, (uint8_t *)outbox->outcome, 0, records.n);
}

roost_status split_next_piece(route *r) {
  bool has_slot = r->pieces_split - r->pieces_returned < r->piece_slots;
  if (r->taken == r->n || sending_piece(r) || !has_slot) return ROOST_OK;
  route_piece *piece = piece_numbered(r, r->pieces_split);
  piece->number = r->pieces_split++;
  piece->first = r->taken;
  observe(r, STAGE_SPLIT, piece->number, true);
  batch records = take_piece(r);
  piece->length = records.n;
  roost_status status = r->combines ? combine_piece(r, piece, &records) : ROOST_OK;
  if (status != ROOST_OK) return status;
  fill_outbox(r, piece, records);
  observe(r, STAGE_SPLIT, piece->number, false);

  backend *processor = r->backend;
  peers *p = r->context->peers;
  int ranks = r->context->ranks;
  processor->ops->copy(processor, p->starts, r->by_owner.starts,
                       ((size_t)ranks + 1) * sizeof *p->starts);
  status = processor->ops->wait(processor);
  for (int peer = 0; peer < ranks; peer++) p->sent[peer] = p->starts[peer];
  return status;
}

static void restore_column(const route *r, const route_piece *piece, const column *c,
                           const char *replies, char *combined) {
  if (!c->array) return;
  gather_rows(r->backend, r->combines ? combined : column_piece(c, piece->first), replies,
              piece->places, piece->records, c->size);
}

void return_pieces(route *r, bool at_end) {
  for (; r->pieces_returned < r->pieces_split; r->pieces_returned++) {
    const route_piece *piece = piece_numbered(r, r->pieces_returned);
    if (!at_end && (piece->unsent > 0 || piece->last_round >= r->rounds_settled)) return;
    if (!r->answers.array && !r->outcome.array) continue;
    observe(r, STAGE_RESTORE, piece->number, true);
    restore_column(r, piece, &r->answers, piece->outbox.answers, r->combined.answers);
    restore_column(r, piece, &r->outcome, piece->outbox.outcome, r->combined.outcome);
    if (r->combines) spread_replies(r, piece);
    deliver_rows(r, piece->first, piece->length);
    observe(r, STAGE_RESTORE, piece->number, false);
  }
}
