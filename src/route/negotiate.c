/* What a round carries. Each rank tells each other one a count of rows, with some news in its low
 * bits. Everybody hears everybody's news, so it needs no agreement of its own. */
#include "state.h"

enum {
  HAS_FAILED = 1,
  HAS_MORE = 2,   /* a sender has pieces still to come, or an owner has left rows waiting */
  MAY_REFUSE = 4, /* without this from any rank, every offer is granted unsaid */
  LACKS_PIPELINE = 8,
  NEWS_BITS = 4
};

static int64_t rows_in(int64_t word) { return word >> NEWS_BITS; }

/* Sends each rank its count and the news. Leaves their words in `heard`, and all news in *news. */
static roost_status swap_counts(roost_context *context, const int64_t *counts, int *news) {
  peers *p = context->peers;
  for (int peer = 0; peer < context->ranks; peer++)
    p->told[peer] = counts[peer] << NEWS_BITS | *news;
  MPI_Request request = MPI_REQUEST_NULL;
  roost_status status = check_mpi(
      MPI_Ialltoall(p->told, 1, MPI_INT64_T, p->heard, 1, MPI_INT64_T, context->comm, &request));
  if (status == ROOST_OK) status = wait_for_requests(context, 1, &request);
  for (int peer = 0; status == ROOST_OK && peer < context->ranks; peer++) {
    *news |= (int)(p->heard[peer] % (1 << NEWS_BITS));
  }
  return status;
}

static int64_t longest_message(const route *r) {
  return LONGEST_MESSAGE / most(r->keys.size, most(r->values.size, r->answers.size));
}

static int news_of_sender(const route *r, roost_status own) {
  if (own != ROOST_OK) return HAS_FAILED;
  bool has_more = r->taken < r->n;
  bool may_refuse = has_more || r->all.sum > least(r->inbox_room, longest_message(r));
  return (has_more ? HAS_MORE : 0) | (may_refuse ? MAY_REFUSE : 0) |
         (r->overlaps ? 0 : LACKS_PIPELINE);
}

/* Owners grant by need, in rank order. For an ordered write, a rank gets nothing while one before
   it may have more to come. Returns the owner's news. */
static int grant(const route *r, route_round *round) {
  const int64_t *offers = r->context->peers->heard;
  int64_t longest = longest_message(r);
  int news = 0;
  for (int peer = 0; peer < r->context->ranks; peer++) {
    int64_t room = news && in_rank_order(r) ? 0 : least(r->inbox_room - round->arriving, longest);
    int64_t rows = least(rows_in(offers[peer]), room);
    round->counts.granting[peer] = rows;
    round->arriving += rows;
    if (rows < rows_in(offers[peer]) || (offers[peer] & HAS_MORE)) news = HAS_MORE;
  }
  return news;
}

static void book_grants(route *r, route_round *round, route_piece *piece) {
  peers *p = r->context->peers;
  round->outbox = piece->outbox;
  piece->last_round = round->number;
  for (int peer = 0; peer < r->context->ranks; peer++) {
    round->counts.from[peer] = p->sent[peer];
    p->sent[peer] += round->counts.granted[peer];
    piece->unsent -= round->counts.granted[peer];
  }
}

roost_status negotiate(route *r, roost_status own, route_round *round, round_terms *terms) {
  peers *p = r->context->peers;
  int ranks = r->context->ranks;
  route_piece *piece = sending_piece(r);
  int64_t *rows = round->counts.granted;
  for (int peer = 0; peer < ranks; peer++)
    rows[peer] = piece ? p->starts[peer + 1] - p->sent[peer] : 0;
  int news = news_of_sender(r, own);
  roost_status status = swap_counts(r->context, rows, &news);
  *terms = (round_terms){.failed = news & HAS_FAILED, .overlaps = !(news & LACKS_PIPELINE)};
  if (status != ROOST_OK || terms->failed) return status;

  int owners_news = grant(r, round);
  if (news & MAY_REFUSE) {
    status = swap_counts(r->context, round->counts.granting, &owners_news);
    if (status != ROOST_OK) return status;
    for (int peer = 0; peer < ranks; peer++) rows[peer] = rows_in(p->heard[peer]);
  }
  terms->last = !(owners_news & HAS_MORE);
  if (piece) book_grants(r, round, piece);
  return ROOST_OK;
}
