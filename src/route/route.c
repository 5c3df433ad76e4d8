/* The route's entrance, and the short way of a lone rank. */
#include <stdlib.h>

#include "state.h"

roost_status route_open(roost_context *context) {
  size_t ranks = (size_t)context->ranks;
  peers *p = context->peers = calloc(1, sizeof(peers));
  if (p) {
    p->starts = calloc(ranks + 1, sizeof *p->starts);
    p->messages = calloc(ranks * MESSAGES_PER_PEER, sizeof *p->messages);
    p->sent = calloc((3 + 3 * MOST_ROUNDS) * ranks, sizeof *p->sent);
  }
  if (!p || !p->starts || !p->messages || !p->sent) {
    return fail(ROOST_ERR_MEMORY, "out of host memory");
  }
  p->told = p->sent + ranks;
  p->heard = p->told + ranks;
  int64_t *next = p->heard + ranks;
  for (int i = 0; i < MOST_ROUNDS; i++, next += 3 * ranks) {
    p->counts[i] = (round_counts){next, next + ranks, next + 2 * ranks};
  }
  return ROOST_OK;
}

void route_close(roost_context *context) {
  if (!context->peers) return;
  free(context->peers->starts);
  free(context->peers->messages);
  free(context->peers->sent);
  free(context->peers);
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

roost_status route_batch(roost_table *t, const operation *op, batch inputs, totals all) {
  roost_context *context = t->context;
  backend *processor = context->backend;
  if (all.sum == 0) return ROOST_OK;
  route r = {.table = t,
             .context = context,
             .backend = processor,
             .op = op,
             .all = all,
             .n = inputs.n,
             .keys = column_of(processor, inputs.keys, t->options.key_size),
             .values = column_of(processor, inputs.values, offer_size(t, op)),
             .answers = column_of(processor, inputs.answers, answer_size(t, op)),
             .outcome = column_of(processor, inputs.outcome, 1)};
  roost_status status = plan_route(&r);
  if (status == ROOST_ERR_FATAL) return status;
  status = context->ranks == 1 ? route_alone(&r, status) : route_in_rounds(&r, status);
  if (status == ROOST_ERR_FATAL) return status;

  scratch_unclaim(processor, SCRATCH_ROUTE);
  mark_skipped(processor, inputs.outcome, r.taken, r.n);
  roost_status waited = processor->ops->wait(processor);
  return waited == ROOST_OK ? status : waited;
}
