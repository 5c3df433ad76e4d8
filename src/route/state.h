/* A batch on its way, as the files of the route share it.
 *
 * A rank cuts its batch into pieces, and splits each by owner into an outbox. In a round, senders
 * offer what is left of a piece, owners grant what fits an inbox, records travel, owners apply
 * them, and replies return. A piece takes one round, or more if an owner is crowded. */
#ifndef ROOST_ROUTE_STATE_H
#define ROOST_ROUTE_STATE_H

#include "column.h"
#include "groups.h"
#include "route.h"

/* What any rank needs carried, all ranks carry. */
enum { CARRY_VALUES = 1, CARRY_ANSWERS = 2, CARRY_OUTCOME = 4 };

/* In a pipeline one piece is being split, one travels, and one waits for its replies. */
enum { MOST_PIECES = 3, MOST_ROUNDS = 2 };

typedef struct {
  char *keys, *values, *answers;
  char *outcome;
} record_arrays;

typedef struct {
  int64_t number;
  int64_t first, length;   /* in the batch */
  int64_t records, unsent; /* fewer than the length, if it was combined */
  int64_t last_round;      /* that has sent any of it */
  record_arrays outbox;
  uint32_t *places;          /* of the records in the outbox */
  uint32_t *group, *leaders; /* if it was combined: as in a grouping */
} route_piece;

/* Rows for each rank. */
typedef struct {
  int64_t *from;     /* where its rows begin in the outbox */
  int64_t *granted;  /* by it */
  int64_t *granting; /* to it */
} round_counts;

typedef struct {
  int64_t number;
  record_arrays outbox, inbox;
  round_counts counts;
  int64_t arriving;
} route_round;

typedef struct peers {
  uint32_t *starts; /* of each owner's run in the newest piece, and the end of the last */
  int64_t *sent;    /* how far into that piece each run has got */
  int64_t *told, *heard;
  round_counts counts[MOST_ROUNDS];
  transfer *messages;
} peers;

typedef struct {
  bool in_flight;
  route_stage stage;
  int64_t round;
  roost_status status; /* ROOST_ERR_FATAL, once an exchange has failed */
} exchange_state;

typedef struct {
  roost_table *table;
  roost_context *context;
  backend *backend;
  const operation *op;
  totals all;
  int64_t n;
  column keys, values, answers, outcome;
  int64_t taken; /* of the batch, so far */

  bool combines, overlaps;
  int64_t piece_room, inbox_room, box_bytes;
  int piece_slots, inbox_slots;
  route_piece pieces[MOST_PIECES];
  record_arrays inboxes[MOST_ROUNDS];
  partition by_owner;
  group_plan grouped;
  record_arrays combined; /* a row for each group */

  int64_t pieces_split, pieces_returned;
  int64_t rounds_settled; /* those whose last message has arrived */
  exchange_state exchange;
} route;

static inline bool answers_in_place(const route *r) { return r->op->action == FIND_OR_INSERT; }
static inline bool has_replies(const route *r) {
  return r->all.flags & (CARRY_ANSWERS | CARRY_OUTCOME);
}
/* Whether owners must get all of one rank's batch before any of the next one's. */
static inline bool in_rank_order(const route *r) {
  return r->table->options.ordered && r->op->action != FIND;
}

static inline void observe(const route *r, route_stage stage, int64_t number, bool begins) {
  route_observer *observer = r->context->observer;
  if (observer) observer->note(observer, stage, number, begins);
}

/* ---- plan.c ---- */

/* Collective. Chooses how to cut and whether to combine, and claims SCRATCH_ROUTE. The status is
   this rank's own. */
roost_status plan_route(route *r);

/* ---- pieces.c ---- */

/* The next piece of the batch, within the back end's reach. */
batch take_piece(route *r);
/* Hands the results for some rows of the batch to the caller. */
void deliver_rows(const route *r, int64_t first, int64_t n);
/* The piece that has records left to send, or null. */
route_piece *sending_piece(route *r);
/* Splits the next piece, if there is one and its turn has come. */
roost_status split_next_piece(route *r);
/* Puts the pieces whose rounds are settled back in order; at the end, all pieces. */
void return_pieces(route *r, bool at_end);
void fill_with_ones(const route *r, char *values, int64_t n);

/* ---- combine.c ---- */

/* Whether one record can stand in for all inputs of a key. */
bool may_combine(const route *r);
/* About how many of this rank's inputs repeat a hot key. */
int64_t estimate_repeats(route *r);
bool combining_pays(const route *r, int64_t repeats_of_all_ranks);
/* Replaces the inputs with one for each key. */
roost_status combine_piece(route *r, const route_piece *piece, batch *inputs);
/* Gives each input the results that r->combined holds for its group. */
void spread_replies(const route *r, const route_piece *piece);

/* ---- negotiate.c ---- */

/* What all ranks learn alike. */
typedef struct {
  bool failed;   /* on some rank, and so the round does not take place */
  bool last;     /* it takes all that is left */
  bool overlaps; /* every rank has the memory for a pipeline */
} round_terms;

/* Collective. Settles what a round carries, given this rank's status. It fails with ROOST_ERR_FATAL
   only. */
roost_status negotiate(route *r, roost_status own, route_round *round, round_terms *terms);

/* ---- exchange.c: these fail with ROOST_ERR_FATAL only ---- */

/* Finishes the exchange in flight, and starts that of a round's records or replies. */
roost_status start_exchange(route *r, const route_round *round, route_stage stage);
/* Does nothing if none is in flight. */
roost_status finish_exchange(route *r);
/* Follows ROOST_ERR_FATAL, if an exchange has not finished well. */
void abandon_exchange(route *r);

/* ---- rounds.c ---- */

/* Collective. Takes this rank's status so far, and returns an agreed one. */
roost_status route_in_rounds(route *r, roost_status own);

#endif
