/* How long a batch's pieces are, whether they overlap or are combined, and the memory for that. */
#include "state.h"

enum {
  SMALL_BATCH = 1 << 16,   /* gets room to arrive in one round even if one rank owns it all */
  LONG_BATCH = 1 << 16,    /* repays a survey, which costs a collective */
  LEAST_COMBINED = 1 << 12 /* in a shorter piece, few repeats meet */
};

/* The first round's split and the last one's table work overlap nothing, so more rounds hide more.
   But each costs two collectives, and in each the table may have to grow. */
enum { PIPELINE_CUTS = 8, GROWING_PIPELINE_CUTS = 4 };

/* About how many passes over the keys cost as much as routing them. A pass through a buffer
   copies the arrays as well. */
enum { PASSES_A_ROUTING = 32, BUFFERED_PASSES_A_ROUTING = 2 };

static record_arrays carve_records(const route *r, carver *block, int64_t n) {
  record_arrays box = {.keys = carve(block, n, r->keys.size)};
  if (r->all.flags & CARRY_VALUES) box.values = carve(block, n, r->values.size);
  if (r->all.flags & CARRY_ANSWERS) {
    box.answers = answers_in_place(r) ? box.values : carve(block, n, r->answers.size);
  }
  if (r->all.flags & CARRY_OUTCOME) box.outcome = carve(block, n, 1);
  return box;
}

static void carve_buffers(route *r, carver *block) {
  column_carve(&r->keys, block, r->piece_room);
  column_carve(&r->values, block, r->piece_room);
  if (answers_in_place(r)) {
    r->answers = r->values;
  } else {
    column_carve(&r->answers, block, r->piece_room);
  }
  column_carve(&r->outcome, block, r->piece_room);
}

static void carve_alone(void *plan, carver *block, int64_t n) {
  route *r = plan;
  r->piece_room = is_buffered(r) ? least(n, r->n) : r->n;
  carve_buffers(r, block);
}

/* A piece that waits for replies must keep the way back. Otherwise all can share it. */
static void carve_trails(route *r, carver *block) {
  for (int i = 0; i < r->piece_slots; i++) {
    route_piece *piece = &r->pieces[i];
    bool keeps = has_replies(r);
    piece->places = keeps && i > 0 ? (uint32_t *)carve(block, r->piece_room, sizeof(uint32_t))
                                   : r->by_owner.places;
    if (!keeps || !r->combines) continue;
    piece->group = (uint32_t *)carve(block, r->piece_room, sizeof(uint32_t));
    piece->leaders = (uint32_t *)carve(block, r->piece_room, sizeof(uint32_t));
  }
}

static void carve_rounds(void *plan, carver *block, int64_t n) {
  route *r = plan;
  r->piece_room = least(n, r->n);
  /* An owner gets about as much as a sender has; the eighth covers the luck of the hash. */
  r->inbox_room = least(n + n / 8, r->all.sum);
  int in_pipeline = has_replies(r) ? MOST_PIECES : MOST_PIECES - 1;
  int64_t pieces = by_ranges(r) ? in_pipeline : most(1, divide_up(r->n, n));
  r->piece_slots = r->overlaps ? (int)least(in_pipeline, pieces) : 1;
  r->inbox_slots = r->overlaps ? MOST_ROUNDS : 1;

  carve_buffers(r, block);
  r->by_owner = carve_partition(r->backend, block, most(r->piece_room, 1), r->context->ranks);
  if (r->combines) {
    r->grouped = carve_groups(r->backend, block, r->piece_room);
    r->combined = carve_records(r, block, r->piece_room);
  }
  if (by_ranges(r)) {
    carve_sieve(r, block);
    r->sieve.rows = carve_records(r, block, r->piece_room);
  }
  carve_trails(r, block);
  int64_t before = block->used;
  for (int i = 0; i < r->piece_slots; i++)
    r->pieces[i].outbox = carve_records(r, block, r->piece_room);
  for (int i = 0; i < r->inbox_slots; i++) r->inboxes[i] = carve_records(r, block, r->inbox_room);
  r->box_bytes = block->used - before;
}

/* Such pieces go one rank after another, so the fewer the better. */
static bool takes_turns(const route *r) { return in_rank_order(r) && !by_ranges(r); }

static bool may_overlap(const route *r) {
  return !takes_turns(r) && r->all.most >= 2 * r->backend->pace.shortest_round;
}

/* Lets all ranks see the same skew and the same size of shard, so that they cut alike. */
static roost_status survey(route *r, int64_t *buckets) {
  if (r->all.most < LONG_BATCH && !may_overlap(r)) return ROOST_OK;
  bool samples = r->all.most >= LONG_BATCH && may_combine(r);
  totals seen = {.sum = samples ? estimate_repeats(r) : 0,
                 .most = page_count(&r->table->shard.layout) * PAGE_BUCKETS};
  roost_status status = agree(r->context, ROOST_OK, &seen);
  if (status != ROOST_OK) return status;
  *buckets = seen.most;
  r->combines = combining_pays(r, seen.sum);
  if (r->combines && r->op->action == ACCUMULATE) r->all.flags |= CARRY_VALUES;
  return ROOST_OK;
}

/* A batch that is dense enough to stream would walk the whole shard again for each round. */
static int64_t shortest_piece(const route *r, int64_t buckets) {
  const round_pace *pace = &r->backend->pace;
  double density = (double)r->all.sum / r->context->ranks / (double)most(buckets, 1);
  if (density < pace->streams_from) return pace->shortest_round;
  double share = pace->least_density / density;
  return most(pace->shortest_round,
              share < 1 ? (int64_t)(share * (double)r->all.most) : r->all.most);
}

static int64_t fitting_piece(route *r, int64_t n) {
  return scratch_fit(r->backend, SCRATCH_ROUTE, carve_rounds, r, n);
}

/* Combining and overlap both take memory, and are given up where it would leave pieces too short.
 */
static int64_t choose_piece(route *r, int64_t whole, int64_t buckets) {
  if (r->combines) {
    r->combines = fitting_piece(r, whole) >= (takes_turns(r) ? whole : LEAST_COMBINED);
  }
  if (!may_overlap(r)) return whole;
  int64_t shortest = shortest_piece(r, buckets);
  int64_t cuts = least(r->all.most / shortest,
                       adds_keys(r->op->action) ? GROWING_PIPELINE_CUTS : PIPELINE_CUTS);
  if (cuts < 2) return whole;
  r->overlaps = true;
  int64_t piece = fitting_piece(r, least(whole, divide_up(r->all.most, cuts)));
  r->overlaps = piece >= shortest;
  return r->overlaps ? piece : whole;
}

static int64_t row_bytes(const route *r) { return r->keys.size + r->values.size + r->answers.size; }

/* Alike on all ranks, and generous. It spares short batches a collective. */
static bool may_exceed_scratch(const route *r) {
  return r->all.most > r->context->peers->least_scratch / 32 / row_bytes(r);
}

/* Collective. Cuts an ordered write by ranges if taking turns would cost more. With a quarter of a
   piece to spare, only hot keys overfill a range. */
static roost_status choose_cut(route *r, int64_t *piece, int64_t buckets) {
  route ranged = *r;
  ranged.ranges = 2;
  int64_t part = fitting_piece(&ranged, choose_piece(&ranged, *piece, buckets));
  *piece = choose_piece(r, *piece, buckets);
  totals all = {.sum = fitting_piece(r, *piece) < r->n ? r->n : 0,
                .most = divide_up(r->n, most(1, part - part / 4)),
                .flags = is_buffered(r)};
  roost_status status = agree(r->context, ROOST_OK, &all);
  double passes = all.flags ? BUFFERED_PASSES_A_ROUTING : PASSES_A_ROUTING;
  bool pays = (double)all.sum > (double)r->all.most * (1 + (double)all.most / passes);
  if (status != ROOST_OK || !pays || all.most < 2 || all.most > UINT32_MAX) return status;
  *r = ranged;
  r->ranges = all.most;
  *piece = part;
  return ROOST_OK;
}

/* A ledger lists the keys of one piece, each by itself. */
static bool keeps_ledger(route *r, int64_t whole) {
  if (!r->ledger) return false;
  route single = *r;
  single.combines = false;
  r->ledger->kept = fitting_piece(&single, whole) >= r->n;
  if (r->ledger->kept) r->combines = false;
  return r->ledger->kept;
}

roost_status prepare_transport(const route *r) {
  const transport_ops *ops = r->context->transport.ops;
  return ops->prepare ? ops->prepare(r->context, r->box_bytes) : ROOST_OK;
}

roost_status plan_route(route *r) {
  roost_context *context = r->context;
  int64_t piece = most(r->all.most, least(r->all.sum, SMALL_BATCH));
  if (context->ranks == 1) return scratch_claim(r->backend, SCRATCH_ROUTE, carve_alone, r, &piece);

  /* A partition counts each owner's rows in each tile of a few thousand, and indexes them by int.
   */
  piece = least(piece, ((int64_t)1 << 41) / context->ranks);
  piece = least(piece, LONGEST_EXCHANGE / 4 / row_bytes(r));
  int64_t buckets = 0;
  roost_status status = survey(r, &buckets);
  if (status != ROOST_OK) return status;
  if (in_rank_order(r) && may_exceed_scratch(r)) {
    status = choose_cut(r, &piece, buckets);
  } else if (!keeps_ledger(r, piece)) {
    piece = choose_piece(r, piece, buckets);
  }
  if (status == ROOST_OK)
    status = scratch_claim(r->backend, SCRATCH_ROUTE, carve_rounds, r, &piece);
  return status == ROOST_OK ? prepare_transport(r) : status;
}
