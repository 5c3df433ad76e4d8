/* A batch on its way, as the files of the route share it.
 *
 * A rank cuts its batch into pieces, and splits each by owner into an outbox. The ranks offer a
 * piece each, and settle a timetable for them. In each of its rounds records travel, owners apply
 * them, and replies return. It has one round, or more if an owner is crowded. */
#ifndef ROOST_ROUTE_STATE_H
#define ROOST_ROUTE_STATE_H

#include "column.h"
#include "fetch.h"
#include "groups.h"
#include "route.h"

/* In a pipeline one piece is being split, one travels, and one waits for its replies. */
enum { MOST_PIECES = 3, MOST_ROUNDS = 2 };

typedef struct {
  char *keys, *values, *answers;
  char *outcome;
} record_arrays;

constexpr int64_t UNSCHEDULED = INT64_MAX;

typedef struct {
  int64_t number;
  int64_t first, end; /* the part of the batch that it was taken from */
  int64_t length;     /* its inputs */
  int64_t records;    /* fewer than the length, if it was combined */
  int64_t last_round; /* that sends any of it; UNSCHEDULED while it waits for a timetable */
  int64_t *positions; /* of its inputs in the batch, if that is cut by ranges */
  record_arrays outbox;
  uint32_t *places;          /* of the records in the outbox */
  uint32_t *group, *leaders; /* if it was combined: as in a grouping */
} route_piece;

/* Rows of a box that go between this rank and one peer. */
typedef struct {
  int peer;
  int64_t first, rows;
  int64_t ahead, room; /* in a timetable: rows before it in its owner's queue, and those a round */
} run;

/* At most one run for each rank, and none that is empty. */
typedef struct {
  run *runs;
  int count;
} run_list;

typedef struct {
  run_list sent, arriving; /* in the outbox, and in the inbox */
} round_runs;

typedef struct {
  round_runs runs;
  int served; /* arriving runs that earlier rounds have finished */
  int64_t rounds, rounds_taken;
} timetable;

typedef struct {
  int64_t number;
  record_arrays outbox, inbox;
  round_runs runs;
  int64_t arriving; /* rows */
} route_round;

enum { MOST_WORDS = 3 };

typedef struct peers {
  uint32_t *starts;         /* of each owner's run in the newest piece, and the end of the last */
  int64_t *told, *heard;    /* up to MOST_WORDS for each rank */
  int64_t *offers;          /* the last that each rank made */
  int64_t *fetched, *given; /* how far each rank's values have got in the two books of a ledger */
  timetable timetable;
  round_runs rounds[MOST_ROUNDS];
  transfer *messages;
  MPI_Request *requests; /* for words: two for each rank */
  rank_span senders;     /* the ranks that may have inputs */
  int64_t least_scratch; /* the lowest limit of any rank */
  int64_t contacts;      /* how often words have come from a rank, or gone to one */
} peers;

/* Finds the inputs of a range of hashes, a window of the batch at a time. */
typedef struct {
  int64_t window;
  uint32_t *marks, *marked_before; /* as in a range_sifting */
  void *workspace;
  record_arrays rows; /* a piece's inputs on the way out, and its results on the way back */
} sieve;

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
  int64_t range, ranges; /* of hashes; with one, the batch is cut by position */
  int64_t taken;         /* how far into the batch the pieces of this range have got */
  rank_span offering;    /* the ranks that make the next offer; those after them keep their last */

  ledger *ledger; /* or null */

  bool combines, overlaps;
  int64_t piece_room, inbox_room, box_bytes;
  int piece_slots, inbox_slots;
  route_piece pieces[MOST_PIECES];
  record_arrays inboxes[MOST_ROUNDS];
  sieve sieve;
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
/* Whether an owner must get all of one rank's inputs of a key before any of the next rank's. */
static inline bool in_rank_order(const route *r) {
  return r->table->options.ordered && r->op->action != FIND && r->op->action != REPLACE_ID;
}
static inline bool by_ranges(const route *r) { return r->ranges > 1; }
static inline bool is_buffered(const route *r) {
  return r->keys.buffered || r->values.buffered || r->answers.buffered || r->outcome.buffered;
}

static inline bool has_rounds_left(const route *r) {
  const timetable *plan = &r->context->peers->timetable;
  return plan->rounds_taken < plan->rounds;
}

static inline bool includes(rank_span ranks, int rank) {
  return rank >= ranks.first && rank < ranks.end;
}
static inline bool is_everybody(const roost_context *context, rank_span ranks) {
  return ranks.end - ranks.first == context->ranks;
}

static inline void add_run(run_list *list, int peer, int64_t first, int64_t rows) {
  if (rows > 0) list->runs[list->count++] = (run){peer, first, rows, 0, rows};
}

/* Returns the rows of all. */
static inline int64_t lay_end_to_end(run_list *list) {
  int64_t rows = 0;
  for (int i = 0; i < list->count; rows += list->runs[i++].rows) list->runs[i].first = rows;
  return rows;
}

static inline void observe(const route *r, route_stage stage, int64_t number, bool begins) {
  route_observer *observer = r->context->observer;
  if (observer) observer->note(observer, stage, number, begins);
}

/* ---- route.c ---- */

route route_of(roost_table *t, const operation *op, batch inputs, totals all);

/* ---- plan.c ---- */

/* Collective. Chooses how to cut and whether to combine, and claims SCRATCH_ROUTE. The status is
   this rank's own. */
roost_status plan_route(route *r);
/* Local, once the boxes are carved. */
roost_status prepare_transport(const route *r);

/* ---- pieces.c ---- */

/* The next piece of the batch, within the back end's reach. */
batch take_piece(route *r);
/* Hands the results for some rows of the batch to the caller. */
void deliver_rows(const route *r, int64_t first, int64_t n);
/* The piece that is split but in no timetable yet, or null. */
route_piece *waiting_piece(route *r);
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
void spread_replies(const route *r, const route_piece *piece, record_arrays results);

/* ---- ranges.c ---- */

/* All of the sieve but its rows, and the pieces' positions. */
void carve_sieve(route *r, carver *block);
/* Follows when every rank has offered all of a range. False if that was the last. */
bool open_next_range(route *r);
/* Gathers the range's next inputs, which may be none. It fails with ROOST_ERR_FATAL only. */
roost_status sift_piece(route *r, route_piece *piece, batch *inputs);
/* Hands the results in the sieve's rows to the caller. */
void deliver_sifted(const route *r, const route_piece *piece);

/* ---- ledger.c ---- */

enum { LONGEST_LEDGER = 1 << 30 }; /* rows; spans are searched with 32 bits */

/* How many keys each rank may bring to one ledger. Alike on all ranks. */
int64_t keys_a_ledger(const roost_table *t);
/* Serves a round in place of apply_here. */
roost_status count_into_ledger(route *r, const route_round *round, batch arrived);

/* ---- timetable.c: these fail with ROOST_ERR_FATAL only ---- */

/* Collective. Each speaker sends each listener its words of `told`, which arrive in `heard`. */
roost_status swap_words(roost_context *context, rank_span speakers, rank_span listeners, int words,
                        int64_t *heard);
/* Empties the context's timetable, for the caller to add the runs. Those arriving go by rank. */
timetable *new_timetable(roost_context *context);
/* Collective. Gives the senders' runs their rounds, for an inbox of `room` rows. With all_fits,
   every owner's runs are known to fit one inbox, so nothing needs telling. */
roost_status settle_timetable(roost_context *context, rank_span senders, int64_t room,
                              bool all_fits);
/* Lists what the next round carries, and returns the rows that arrive in it. */
int64_t take_round(timetable *plan, round_runs *parts);

/* ---- negotiate.c ---- */

/* What holds for the rounds of a timetable. All ranks learn the flags alike. */
typedef struct {
  bool failed;   /* on some rank, and so there are no more rounds */
  bool last;     /* they take all that is left */
  bool overlaps; /* every rank has the memory for a pipeline */
  record_arrays outbox;
} round_terms;

/* Collective. Settles the next timetable, given this rank's status. It fails with ROOST_ERR_FATAL
   only. */
roost_status negotiate(route *r, roost_status own, int64_t first_round, round_terms *terms);

/* ---- exchange.c: these fail with ROOST_ERR_FATAL only ---- */

/* Finishes the exchange in flight, and starts that of a round's records or replies. */
roost_status start_exchange(route *r, const route_round *round, route_stage stage);
/* Does nothing if none is in flight. */
roost_status finish_exchange(route *r);
/* Every way out of the rounds passes through here, and keeps its status. ROOST_ERR_FATAL gives up
   the transport. */
roost_status leave_rounds(route *r, roost_status status);

/* ---- rounds.c ---- */

/* Collective. Takes this rank's status so far, and returns an agreed one. */
roost_status route_in_rounds(route *r, roost_status own);

#endif
