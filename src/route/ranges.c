/* Cuts an ordered write by ranges of a hash, not by position. Only the order among equal keys
 * matters, and those share a range. So all ranks can send their parts of a range at once, where
 * pieces cut by position would have to go one rank after another. The price is a pass over the
 * keys for each range. */
#include "state.h"

/* Arrays that pass through a buffer are read a piece at a time; others in windows of this many. */
enum { PIECES_A_WINDOW = 16 };

void carve_sieve(route *r, carver *block) {
  sieve *s = &r->sieve;
  s->window = is_buffered(r) ? r->piece_room : least(r->n, r->piece_room * PIECES_A_WINDOW);
  s->window = least(s->window, INT32_MAX);
  int64_t stretches = divide_up(s->window, SIFTED_STRETCH) + 1;
  s->marks = (uint32_t *)carve(block, stretches, sizeof(uint32_t));
  s->marked_before = (uint32_t *)carve(block, stretches, sizeof(uint32_t));
  s->workspace = carve_workspace(r->backend, block, stretches);
  for (int i = 0; i < r->piece_slots; i++) {
    bool shares = i > 0 && !has_replies(r);
    r->pieces[i].positions = shares ? r->pieces[0].positions
                                    : (int64_t *)carve(block, r->piece_room + 1, sizeof(int64_t));
  }
}

bool open_next_range(route *r) {
  if (++r->range >= r->ranges) return false;
  r->taken = 0;
  return true;
}

/* Adds the positions of a window's inputs in the range to the piece, as far as they fit, and moves
   on to the first input that is left. */
static roost_status sift_window(route *r, route_piece *piece, const char *keys, int64_t length) {
  backend *processor = r->backend;
  const sieve *s = &r->sieve;
  int64_t room = r->piece_room - piece->length;
  range_sifting sifting = {.keys = keys,
                           .key_size = r->keys.size,
                           .first = r->taken,
                           .n = length,
                           .range = (uint32_t)r->range,
                           .ranges = (uint32_t)r->ranges,
                           .marks = s->marks,
                           .marked_before = s->marked_before,
                           .positions = piece->positions + piece->length,
                           .room = room + 1};
  int64_t stretches = divide_up(length, SIFTED_STRETCH);
  backend_run(processor, mark_range_step, &sifting, stretches + 1);
  processor->ops->prefix_sum(processor, s->marked_before, stretches + 1, s->workspace);
  backend_run(processor, list_range_step, &sifting, stretches);
  uint32_t found = 0;
  processor->ops->copy(processor, &found, s->marked_before + stretches, sizeof found);
  roost_status status = processor->ops->wait(processor);
  piece->length += least(found, room);
  r->taken += length;
  if (status != ROOST_OK || found <= room) return status;
  processor->ops->copy(processor, &r->taken, sifting.positions + room, sizeof r->taken);
  return processor->ops->wait(processor);
}

static void move_rows(const route *r, step_id step, sifted_rows rows, int size, int64_t n) {
  rows.cut = slices_of(r->backend, size);
  backend_run(r->backend, step, &rows, n * rows.cut.count);
}

roost_status sift_piece(route *r, route_piece *piece, batch *inputs) {
  const record_arrays *sifted = &r->sieve.rows;
  piece->length = 0;
  for (int64_t end = r->taken; r->taken == end && end < r->n;) {
    int64_t first = r->taken;
    int64_t held = piece->length;
    end = least(first + r->sieve.window, r->n);
    sifted_rows rows = {.positions = piece->positions + held, .first = first, .end = end};
    rows.window = column_read(&r->keys, first, end - first);
    roost_status status = sift_window(r, piece, rows.window, end - first);
    if (status != ROOST_OK) return status;
    rows.rows = sifted->keys + held * r->keys.size;
    move_rows(r, take_sifted_step, rows, r->keys.size, piece->length - held);
    if (!r->values.array || piece->length == held) continue;
    rows.window = column_read(&r->values, first, end - first);
    rows.rows = sifted->values + held * r->values.size;
    move_rows(r, take_sifted_step, rows, r->values.size, piece->length - held);
  }
  *inputs = (batch){.n = piece->length,
                    .keys = sifted->keys,
                    .values = r->values.array ? sifted->values : nullptr};
  return ROOST_OK;
}

/* A buffer takes the caller's rows first, because those of other ranges lie between. */
// NOLINTNEXTLINE(readability-non-const-parameter): the step's arguments serve both directions.
static void put_back(const route *r, const route_piece *piece, const column *c, char *results) {
  int64_t window = c->buffered ? r->piece_room : r->n;
  for (int64_t first = piece->first; c->array && first < piece->end; first += window) {
    int64_t length = least(window, piece->end - first);
    sifted_rows rows = {.positions = piece->positions,
                        .first = first,
                        .end = first + length,
                        .window = column_read(c, first, length),
                        .rows = results};
    move_rows(r, put_sifted_step, rows, c->size, piece->length);
    column_write(c, first, length);
  }
}

void deliver_sifted(const route *r, const route_piece *piece) {
  put_back(r, piece, &r->answers, r->sieve.rows.answers);
  put_back(r, piece, &r->outcome, r->sieve.rows.outcome);
}
