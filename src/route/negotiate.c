/* Which pieces travel next. Each rank tells each other one a count of rows, with some news in its
 * low bits. Everybody hears everybody's news, so it needs no agreement of its own. */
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

/* Leaves the other ranks' words in `heard`, and adds their news to *news. */
static roost_status swap_offers(roost_context *context, bool has_piece, int *news) {
  peers *p = context->peers;
  for (int peer = 0; peer < context->ranks; peer++) {
    p->told[peer] = (has_piece ? rows_for(p, peer) << NEWS_BITS : 0) | *news;
  }
  roost_status status = swap_words(context, 1);
  for (int peer = 0; status == ROOST_OK && peer < context->ranks; peer++) {
    *news |= (int)(p->heard[peer] % (1 << NEWS_BITS));
  }
  return status;
}

/* Returns how many ranks send. In an ordered write, those after one with more to come must wait. */
static int accept_offers(const route *r, run_list *arriving) {
  const int64_t *offers = r->context->peers->heard;
  for (int peer = 0; peer < r->context->ranks; peer++) {
    add_run(arriving, peer, 0, offers[peer] >> NEWS_BITS);
    if (in_rank_order(r) && (offers[peer] & HAS_MORE)) return peer + 1;
  }
  return r->context->ranks;
}

roost_status negotiate(route *r, roost_status own, int64_t first_round, round_terms *terms) {
  roost_context *context = r->context;
  const peers *p = context->peers;
  route_piece *piece = waiting_piece(r);
  int news = own_news(r, own);
  roost_status status = swap_offers(context, piece != NULL, &news);
  *terms = (round_terms){.failed = news & HAS_FAILED, .overlaps = !(news & LACKS_PIPELINE)};
  if (status != ROOST_OK || terms->failed) return status;

  timetable *plan = new_timetable(context);
  if (context->rank >= accept_offers(r, &plan->runs.arriving)) piece = NULL;
  for (int peer = 0; piece && peer < context->ranks; peer++) {
    add_run(&plan->runs.sent, peer, p->starts[peer], rows_for(p, peer));
  }
  status = settle_timetable(context, r->inbox_room, !(news & MAY_CROWD));
  if (piece) {
    terms->outbox = piece->outbox;
    piece->last_round = first_round + plan->rounds - 1;
  }
  if (!(news & HAS_MORE)) terms->last = !open_next_range(r);
  return status;
}
