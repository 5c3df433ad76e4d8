/* The order of a batch's stages. Without a pipeline they follow each other. With one, a round is
 * served only once the next is on its way, so that the wire and the processor both have work:
 *
 *   wire        | records k      | replies k - 1                     | records k + 1 |
 *   processor   | table k - 1    | restore k - 2, split k + 1, terms | table k       |
 *
 * Every rank starts the same exchanges in the same order, and before any work that could wait for
 * one. A round that is in a timetable is always served and answered, so outcomes stay exact. */
#include "state.h"
#include "trace.h"

/* Applies a round's records and sends the replies. *own is this rank's status, which the next
   negotiation spreads; the status returned is ROOST_ERR_FATAL or none. */
static roost_status serve(route *r, const route_round *round, roost_status *own) {
  roost_status status = r->exchange.round == round->number ? finish_exchange(r) : ROOST_OK;
  if (status != ROOST_OK) return status;
  const record_arrays *in = &round->inbox;
  batch arrived = {round->arriving, in->keys, in->values, in->answers, (uint8_t *)in->outcome};
  observe(r, STAGE_TABLE, round->number, true);
  if (*own == ROOST_OK) {
    trace_begin("apply");
    *own = r->ledger ? count_into_ledger(r, round, arrived) : apply_here(r->table, r->op, arrived);
    trace_end();
  } else {
    mark_skipped(r->backend, arrived.outcome, 0, arrived.n);
  }
  observe(r, STAGE_TABLE, round->number, false);
  if (*own == ROOST_ERR_FATAL) return *own;
  return has_replies(r) ? start_exchange(r, round, STAGE_REPLIES) : r->exchange.status;
}

static void restore(route *r, bool at_end) {
  trace_begin("restore");
  return_pieces(r, at_end);
  trace_end();
}

static roost_status offer_next_piece(route *r, roost_status own, int64_t first_round,
                                     round_terms *terms) {
  if (own == ROOST_OK) {
    trace_begin("split");
    roost_status status = split_next_piece(r);
    trace_end();
    if (status != ROOST_OK) return status;
  }
  trace_begin("negotiate");
  roost_status status = negotiate(r, own, first_round, terms);
  trace_end();
  return status;
}

static roost_status open_round(route *r, roost_status own, route_round *round, round_terms *terms) {
  restore(r, false);
  if (!has_rounds_left(r)) {
    roost_status status = offer_next_piece(r, own, round->number, terms);
    if (status != ROOST_OK || terms->failed) return status;
  }
  round->outbox = terms->outbox;
  round->inbox = r->inboxes[round->number % r->inbox_slots];
  round->arriving = take_round(&r->context->peers->timetable, &round->runs);
  return start_exchange(r, round, STAGE_RECORDS);
}

static roost_status make_rounds(route *r, roost_status *own) {
  route_round rounds[MOST_ROUNDS];
  const route_round *unserved = nullptr;
  round_terms terms = {};
  roost_status status = ROOST_OK;
  for (int64_t number = 0; status == ROOST_OK && (!terms.last || has_rounds_left(r)); number++) {
    route_round *round = &rounds[number % MOST_ROUNDS];
    *round =
        (route_round){.number = number, .runs = r->context->peers->rounds[number % MOST_ROUNDS]};
    status = open_round(r, *own, round, &terms);
    if (status != ROOST_OK || terms.failed) break;
    if (terms.overlaps) {
      if (unserved) status = serve(r, unserved, own);
      unserved = round;
    } else {
      status = serve(r, round, own);
      if (status == ROOST_OK) status = finish_exchange(r);
    }
  }
  if (status == ROOST_OK && unserved) status = serve(r, unserved, own);
  if (status == ROOST_OK) restore(r, false);
  return status == ROOST_OK ? finish_exchange(r) : status;
}

/* An allocator may wait for the whole device, and so for an exchange, but would know no timeout. A
   failure is kept in the route. */
static void finish_before_allocating(void *r) { finish_exchange(r); }

roost_status route_in_rounds(route *r, roost_status own) {
  r->backend->before_allocating = (allocation_hook){finish_before_allocating, r};
  roost_status status = make_rounds(r, &own);
  r->backend->before_allocating = (allocation_hook){};
  if (status == ROOST_OK) {
    restore(r, true);
    status = agree(r->context, own, nullptr);
  }
  return leave_rounds(r, status);
}
