/* Brings the values that a ledger lists. A rank fills its output a window at a time. Keys travelled
 * in their order, so a window takes the next values of each owner's part of the ledger, and the
 * ranks need to say no more than how many. */
#include "spans.h"
#include "state.h"

typedef struct {
  route route; /* its rows are values, and travel as answers to no records */
  ledger *book;
  int64_t origin;     /* where in the caller's output the route's rows begin */
  int64_t held_total; /* values that other ranks may ask for */
} fetch;

static void carve_windows(void *plan, carver *block, int64_t n) {
  fetch *f = plan;
  route *r = &f->route;
  r->piece_room = least(n, r->n);
  r->inbox_room = most(1, least(n + n / 8, f->held_total));
  column_carve(&r->answers, block, r->piece_room);
  int64_t before = block->used;
  r->pieces[0].outbox.answers = carve(block, r->piece_room, r->answers.size);
  r->inboxes[0].answers = carve(block, r->inbox_room, r->answers.size);
  r->box_bytes = block->used - before;
}

/* For each peer, where in the book its values with places from `place` on begin. */
static roost_status read_reach(const fetch *f, const run_book *runs, int64_t place,
                               int64_t *reach) {
  backend *processor = f->route.backend;
  int ranks = f->route.context->ranks;
  reach_search search = {runs->bounds, runs->starts, runs->places, place, f->book->reach};
  backend_run(processor, find_reach_step, &search, ranks);
  processor->ops->copy(processor, reach, search.reach, (size_t)ranks * sizeof *reach);
  return processor->ops->wait(processor);
}

/* Turns the counts into starts, and points each peer's cursor at its first value. */
static roost_status open_book(const fetch *f, const run_book *runs, int64_t *cursors,
                              int64_t *total) {
  sum_lengths(f->route.backend, runs->starts, runs->rows, f->book->workspace, total);
  return read_reach(f, runs, -1, cursors);
}

static roost_status open_books(fetch *f, value_query query, int64_t first_key) {
  route *r = &f->route;
  ledger *book = f->book;
  const peers *p = r->context->peers;
  const run_book *asked = &book->asked;
  if (query.total > 0 && asked->rows > 0) {
    const int64_t *offsets = (int64_t *)column_read(&book->offsets, first_key, asked->rows + 1);
    backend_run(r->backend, file_request_step,
                &(request_filing){offsets, book->rows, asked->starts, asked->places}, asked->rows);
    r->backend->ops->copy(r->backend, &f->origin, offsets, sizeof f->origin);
    roost_status status = open_book(f, asked, p->fetched, &r->n);
    if (status != ROOST_OK) return status;
    r->answers.array = query.values + f->origin * r->answers.size;
  }
  return open_book(f, &book->held, p->given, &f->held_total);
}

static roost_status claim_windows(fetch *f) {
  route *r = &f->route;
  int64_t window = least(most(r->n, f->held_total), LONGEST_EXCHANGE / 4 / r->answers.size);
  roost_status status = scratch_claim(r->backend, SCRATCH_ROUTE, carve_windows, f, &window);
  return status == ROOST_OK ? prepare_transport(r) : status;
}

/* Moves n values between a box and their runs, from `first` on in the book. */
typedef void value_mover(const fetch *f, int64_t first, int64_t n, char *box);

static void move_spanned(const fetch *f, const run_book *runs, spanned_values values, int64_t n) {
  backend *processor = f->route.backend;
  values.spans = (span_list){.starts = runs->starts, .n = runs->rows};
  values.places = runs->places;
  values.cut = slices_of(processor, f->route.answers.size);
  run_over_spans(processor, move_spanned_value_step, &values, &values.spans, values.first, n,
                 n * values.cut.count);
}

static void give_values(const fetch *f, int64_t first, int64_t n, char *box) {
  const run_book *held = &f->book->held;
  if (f->book->table->options.multi) {
    gather_values(f->book->table, (span_list){.starts = held->starts, .n = held->rows},
                  held->places, first, n, box);
  } else {
    move_spanned(f, held, (spanned_values){.first = first, .box = box, .runs = f->book->values}, n);
  }
}

// NOLINTNEXTLINE(readability-non-const-parameter): a value_mover may write its box.
static void take_values(const fetch *f, int64_t first, int64_t n, char *box) {
  const route *r = &f->route;
  spanned_values values = {.first = first,
                           .box = box,
                           .runs = column_piece(&r->answers, r->pieces[0].first),
                           .first_place = f->origin + r->pieces[0].first,
                           .unpacks = true};
  move_spanned(f, &f->book->asked, values, n);
}

/* Peers whose values are neighbours in the book go as one. With a single window, all do. */
static void move_values(const fetch *f, const run_list *list, int64_t *cursors, char *box,
                        value_mover *move) {
  for (int i = 0; i < list->count;) {
    char *at = box + list->runs[i].first * f->route.answers.size;
    int64_t first = cursors[list->runs[i].peer];
    int64_t end = first;
    for (; i < list->count && cursors[list->runs[i].peer] == end; i++) {
      end = cursors[list->runs[i].peer] += list->runs[i].rows;
    }
    move(f, first, end - first, at);
  }
}

/* Makes the next window the route's piece, and lists its values by owner. */
static roost_status open_window(fetch *f, run_list *wanted) {
  route *r = &f->route;
  peers *p = r->context->peers;
  route_piece *piece = &r->pieces[0];
  piece->first = r->taken;
  piece->length = least(r->piece_room, r->n - r->taken);
  piece->last_round = UNSCHEDULED;
  r->taken += piece->length;
  int64_t *reach = p->told;
  roost_status status = read_reach(f, &f->book->asked, f->origin + r->taken, reach);
  p->starts[0] = 0;
  for (int peer = 0; status == ROOST_OK && peer < r->context->ranks; peer++) {
    add_run(wanted, peer, p->starts[peer], reach[peer] - p->fetched[peer]);
    p->starts[peer + 1] = p->starts[peer] + (uint32_t)(reach[peer] - p->fetched[peer]);
  }
  return status;
}

/* Collective. It fails with ROOST_ERR_FATAL only. */
static roost_status fetch_window(fetch *f, roost_status own, round_terms *terms) {
  route *r = &f->route;
  peers *p = r->context->peers;
  const route_piece *piece = &r->pieces[0];
  run_list wanted = {p->rounds[1].sent.runs, 0};
  roost_status status = own == ROOST_OK && r->taken < r->n ? open_window(f, &wanted) : ROOST_OK;
  if (status == ROOST_OK) status = negotiate(r, own, 0, terms);
  route_round round = {.outbox = piece->outbox, .inbox = r->inboxes[0], .runs = p->rounds[0]};
  for (; status == ROOST_OK && has_rounds_left(r); round.number++) {
    take_round(&p->timetable, &round.runs);
    move_values(f, &round.runs.arriving, p->given, round.inbox.answers, give_values);
    status = start_exchange(r, &round, STAGE_REPLIES);
    if (status == ROOST_OK) status = finish_exchange(r);
  }
  if (status != ROOST_OK || terms->failed || wanted.count == 0) return status;
  move_values(f, &wanted, p->fetched, piece->outbox.answers, take_values);
  deliver_rows(r, piece->first, piece->length);
  return ROOST_OK;
}

/* Collective; the status is agreed. The ledger holds the keys from first_key on. */
static roost_status fetch_listed(ledger *book, value_query query, int64_t first_key) {
  static const operation op = {.action = FIND};
  roost_table *t = book->table;
  /* Nobody has summed the values of all ranks, so any owner may be crowded. */
  fetch f = {.route = route_of(t, &op, (batch){.answers = query.values},
                               (totals){.sum = INT64_MAX, .flags = CARRY_ANSWERS}),
             .book = book};
  f.route.piece_slots = 1;
  f.route.pieces_split = 1;
  roost_status own = open_books(&f, query, first_key);
  if (own != ROOST_OK) return leave_rounds(&f.route, own);
  own = claim_windows(&f);
  roost_status status = ROOST_OK;
  for (round_terms terms = {}; status == ROOST_OK && !terms.last && !terms.failed;) {
    status = fetch_window(&f, own, &terms);
  }
  if (status != ROOST_OK) return leave_rounds(&f.route, status);
  scratch_unclaim(f.route.backend, SCRATCH_ROUTE);
  status = f.route.backend->ops->wait(f.route.backend);
  return leave_rounds(&f.route, agree(t->context, status == ROOST_OK ? own : status, nullptr));
}

/* No value may be written before all keys are counted, so these have to travel a second time. */
static roost_status fetch_in_parts(ledger *book, value_query query, int64_t longest,
                                   bool *crowded) {
  roost_table *t = book->table;
  int64_t part = keys_a_ledger(t);
  roost_status status = ROOST_OK;
  for (int64_t first = 0; first < longest && status == ROOST_OK && !*crowded; first += part) {
    batch keys = {.n = query.total > 0 ? most(0, least(part, query.n - first)) : 0};
    if (keys.n > 0) keys.keys = query.keys + first * t->options.key_size;
    totals all = route_totals(keys);
    close_ledger(book);
    status = agree(t->context, ROOST_OK, &all);
    if (status == ROOST_OK) status = route_counts(t, book, keys, all);
    totals lost = {.flags = !book->kept};
    if (status == ROOST_OK) status = agree(t->context, status, &lost);
    *crowded = status == ROOST_OK && lost.flags;
    if (status == ROOST_OK && !*crowded) status = fetch_listed(book, query, first);
  }
  return status;
}

roost_status fetch_by_ledger(ledger *book, value_query query, roost_status status, bool *crowded) {
  totals all = {query.total, query.total > 0 ? query.n : 0, !book->kept};
  *crowded = false;
  status = agree(book->table->context, status, &all);
  if (status != ROOST_OK || all.sum == 0) return status;
  return all.flags ? fetch_in_parts(book, query, all.most, crowded) : fetch_listed(book, query, 0);
}
