/* Which pieces travel next. A rank offers each other one a count of rows, with some news in its low
 * bits. If all ranks offer, everybody hears everybody's news, and it needs no agreement.
 *
 * In an ordered write, the ranks after one with more to come must wait. Their offers stand, so in
 * such a turn only that one rank makes a new offer. */
#include "state.h"

enum {
  HAS_FAILED = 1,
  HAS_MORE = 2,  /* pieces still to come, of this range of hashes */
  MAY_CROWD = 4, /* without this from any rank, one round takes everything */
  LACKS_PIPELINE = 8,
  NEWS_BITS = 4
};

static int own_news(const route *r, roost_status own) {
  if (own != ROOST_OK) return HAS_FAILED;
  return (r->taken < r->n ? HAS_MORE : 0) | (r->all.sum > r->inbox_room ? MAY_CROWD : 0) |
         (r->overlaps ? 0 : LACKS_PIPELINE);
}

static int64_t rows_for(const peers *p, int owner) {
  return p->starts[owner + 1] - p->starts[owner];
}

/* Brings the offers up to date, and adds the news of all ranks to *news. */
static roost_status swap_offers(const route *r, bool has_piece, int64_t *news) {
  roost_context *context = r->context;
  peers *p = context->peers;
  for (int peer = 0; includes(r->offering, context->rank) && peer < context->ranks; peer++) {
    p->told[peer] = (has_piece ? rows_for(p, peer) << NEWS_BITS : 0) | *news;
  }
  roost_status status = swap_words(context, r->offering, all_ranks(context), 1, p->offers);
  if (status != ROOST_OK) return status;
  totals all = {.flags = *news};
  if (is_everybody(context, r->offering)) {
    for (int peer = 0; peer < context->ranks; peer++)
      all.flags |= p->offers[peer] % (1 << NEWS_BITS);
  } else {
    status = agree(context, ROOST_OK, &all);
  }
  *news = all.flags;
  return status;
}

/* Returns the ranks that send, and notes which make the next offer. */
static rank_span accept_offers(route *r, run_list *arriving) {
  const peers *p = r->context->peers;
  rank_span senders = {r->offering.first, p->senders.end};
  r->offering = p->senders;
  for (int peer = senders.first; peer < senders.end; peer++) {
    add_run(arriving, peer, 0, p->offers[peer] >> NEWS_BITS);
    if (in_rank_order(r) && (p->offers[peer] & HAS_MORE)) {
      senders.end = peer + 1;
      r->offering = (rank_span){peer, peer + 1};
    }
  }
  return senders;
}

roost_status negotiate(route *r, roost_status own, int64_t first_round, round_terms *terms) {
  roost_context *context = r->context;
  const peers *p = context->peers;
  route_piece *piece = waiting_piece(r);
  int64_t news = own_news(r, own);
  roost_status status = swap_offers(r, piece != nullptr, &news);
  *terms = (round_terms){.failed = news & HAS_FAILED, .overlaps = !(news & LACKS_PIPELINE)};
  if (status != ROOST_OK || terms->failed) return status;

  timetable *plan = new_timetable(context);
  rank_span senders = accept_offers(r, &plan->runs.arriving);
  if (!includes(senders, context->rank)) piece = nullptr;
  for (int peer = 0; piece && peer < context->ranks; peer++) {
    add_run(&plan->runs.sent, peer, p->starts[peer], rows_for(p, peer));
  }
  status = settle_timetable(context, senders, r->inbox_room, !(news & MAY_CROWD));
  if (piece) {
    terms->outbox = piece->outbox;
    piece->last_round = first_round + plan->rounds - 1;
  }
  if (!(news & HAS_MORE)) terms->last = !open_next_range(r);
  return status;
}
