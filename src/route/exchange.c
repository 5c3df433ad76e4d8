/* A round's messages. They are bare rows, and one exchange at a time is in flight. */
#include "state.h"
#include "trace.h"

/* One array of the records: its place in the outbox and in the inbox. */
typedef struct {
  char *outbox, *inbox;
  int size;
} lane;

/* Lists the messages of a lane after the *count that there are. Returns this rank's own rows, which
   stay out of the transport. */
static row_copy list_messages(route *r, const round_counts *counts, lane l, bool to_owners,
                              int *count) {
  roost_context *context = r->context;
  transfer *messages = context->peers->messages;
  row_copy own = {.size = l.size};
  for (int peer = 0; l.inbox && peer < context->ranks; peer++) {
    transfer ours = {peer, to_owners, NULL, counts->granted[peer] * l.size};
    if (ours.bytes) ours.data = l.outbox + counts->from[peer] * l.size;
    transfer theirs = {peer, !to_owners, l.inbox, counts->granting[peer] * l.size};
    l.inbox += theirs.bytes;
    if (peer == context->rank) {
      own.n = counts->granted[peer];
      own.to = to_owners ? theirs.data : ours.data;
      own.from = to_owners ? ours.data : theirs.data;
      continue;
    }
    if (ours.bytes) messages[(*count)++] = ours;
    if (theirs.bytes) messages[(*count)++] = theirs;
    r->table->bytes_sent += to_owners ? ours.bytes : theirs.bytes;
  }
  return own;
}

roost_status start_exchange(route *r, const route_round *round, route_stage stage) {
  roost_context *context = r->context;
  backend *processor = r->backend;
  roost_status status = finish_exchange(r);
  /* This orders the exchange after the work on its rows, and keeps that work out of the timeout. */
  if (status == ROOST_OK) status = processor->ops->wait(processor);
  if (status != ROOST_OK) return status;

  const record_arrays *out = &round->outbox;
  const record_arrays *in = &round->inbox;
  const lane records[] = {{out->keys, in->keys, r->keys.size},
                          {out->values, in->values, r->values.size}};
  const lane replies[] = {{out->answers, in->answers, r->answers.size},
                          {out->outcome, in->outcome, 1}};
  bool to_owners = stage == STAGE_RECORDS;
  int count = 0;
  row_copy own[2];
  for (int i = 0; i < 2; i++) {
    own[i] =
        list_messages(r, &round->counts, to_owners ? records[i] : replies[i], to_owners, &count);
  }
  r->exchange = (exchange_state){true, stage, round->number, ROOST_OK};
  observe(r, stage, round->number, true);
  status = context->transport.ops->start(context, context->peers->messages, count);
  if (status != ROOST_OK) return status;
  if (context->transport.stream) observe(r, stage, round->number, false);
  for (int i = 0; i < 2; i++) {
    if (own[i].n > 0)
      processor->ops->copy(processor, own[i].to, own[i].from, (size_t)(own[i].n * own[i].size));
  }
  return ROOST_OK;
}

/* The warning goes first, because NCCL's abort may wait for the node's other ranks to abort too. */
void abandon_exchange(route *r) {
  break_context(r->context);
  r->context->transport.ops->abandon(r->context);
}

roost_status finish_exchange(route *r) {
  exchange_state *exchange = &r->exchange;
  roost_context *context = r->context;
  if (!exchange->in_flight) return exchange->status;
  exchange->in_flight = false;
  trace_begin("wait for exchange");
  exchange->status = context->transport.ops->finish(context);
  trace_end();
  if (exchange->status != ROOST_OK) {
    abandon_exchange(r);
    return exchange->status;
  }
  if (!context->transport.stream) observe(r, exchange->stage, exchange->round, false);
  if (exchange->stage == STAGE_REPLIES || !has_replies(r)) r->rounds_settled = exchange->round + 1;
  return ROOST_OK;
}
