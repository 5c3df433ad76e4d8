/* The route's entrance, and the short way of a lone rank. */
#include <stdlib.h>

#include "state.h"

static roost_status allocate_peers(roost_context *context) {
  size_t ranks = (size_t)context->ranks;
  peers *p = context->peers = calloc(1, sizeof(peers));
  if (!p) return out_of_host_memory();
  p->starts = calloc(ranks + 1, sizeof *p->starts);
  p->messages = calloc(most_messages(context->ranks), sizeof *p->messages);
  p->told = calloc(ranks * (2 * MOST_WORDS + 3), sizeof *p->told);
  p->requests = calloc(ranks * 2, sizeof(MPI_Request));
  run *runs = p->timetable.runs.sent.runs = calloc(ranks * 2 * (1 + MOST_ROUNDS), sizeof *runs);
  if (!p->starts || !p->messages || !p->told || !p->requests || !runs) {
    return out_of_host_memory();
  }
  p->senders = all_ranks(context);
  p->heard = p->told + ranks * MOST_WORDS;
  p->offers = p->heard + ranks * MOST_WORDS;
  p->fetched = p->offers + ranks;
  p->given = p->fetched + ranks;
  p->timetable.runs.arriving.runs = runs + ranks;
  for (int i = 0; i < MOST_ROUNDS; i++) {
    runs += 2 * ranks;
    p->rounds[i] = (round_runs){{runs, 0}, {runs + ranks, 0}};
  }
  return ROOST_OK;
}

roost_status route_open(roost_context *context) {
  totals limits = {.most = -context->backend->scratch.limit};
  roost_status status = agree(context, allocate_peers(context), &limits);
  if (status == ROOST_OK) context->peers->least_scratch = -limits.most;
  return status;
}

void route_close(roost_context *context) {
  if (!context->peers) return;
  free(context->peers->starts);
  free(context->peers->messages);
  free(context->peers->told);
  free((void *)context->peers->requests);
  free(context->peers->timetable.runs.sent.runs);
  free(context->peers);
}

void route_set_senders(roost_context *context, rank_span senders) {
  context->peers->senders = senders;
}

totals route_totals(batch inputs) {
  int64_t carried = (inputs.values ? CARRY_VALUES : 0) | (inputs.answers ? CARRY_ANSWERS : 0) |
                    (inputs.outcome ? CARRY_OUTCOME : 0);
  return (totals){inputs.n, inputs.n, carried};
}

static roost_status route_alone(route *r, roost_status status) {
  while (r->taken < r->n && status == ROOST_OK) {
    batch piece = take_piece(r);
    status = apply_here(r->table, r->op, piece);
    deliver_rows(r, r->taken - piece.n, piece.n);
  }
  return status;
}

route route_of(roost_table *t, const operation *op, batch inputs, totals all) {
  backend *processor = t->context->backend;
  return (route){.table = t,
                 .context = t->context,
                 .backend = processor,
                 .op = op,
                 .all = all,
                 .n = inputs.n,
                 .ranges = 1,
                 .offering = t->context->peers->senders,
                 .keys = column_of(processor, inputs.keys, t->options.key_size),
                 .values = column_of(processor, inputs.values, offer_size(t, op)),
                 .answers = column_of(processor, inputs.answers, answer_size(t, op)),
                 .outcome = column_of(processor, inputs.outcome, 1)};
}

static roost_status run_route(route *r) {
  backend *processor = r->backend;
  uint8_t *outcome = (uint8_t *)r->outcome.array;
  if (r->all.sum == 0) return ROOST_OK;
  roost_status status = plan_route(r);
  if (status == ROOST_ERR_FATAL) return status;
  /* A failure leaves the inputs of the later ranges all over the batch. */
  if (by_ranges(r)) mark_skipped(processor, outcome, 0, r->n);
  status = r->context->ranks == 1 ? route_alone(r, status) : route_in_rounds(r, status);
  if (status == ROOST_ERR_FATAL) return status;

  scratch_unclaim(processor, SCRATCH_ROUTE);
  if (!by_ranges(r)) mark_skipped(processor, outcome, r->taken, r->n);
  return backend_finish(processor, status);
}

roost_status route_batch(roost_table *t, const operation *op, batch inputs, totals all) {
  route r = route_of(t, op, inputs, all);
  return run_route(&r);
}

roost_status route_counts(roost_table *t, ledger *book, batch queries, totals all) {
  static const operation op = {.action = FIND, .reading = READ_COUNT};
  route r = route_of(t, &op, queries, all);
  r.ledger = book;
  return run_route(&r);
}
