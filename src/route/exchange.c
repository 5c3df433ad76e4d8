/* A round's messages. They are bare rows, and one exchange at a time is in flight. */
#include "state.h"
#include "trace.h"

/* One array of the records: its place in the outbox and in the inbox. */
typedef struct {
  char *outbox, *inbox;
  int size;
} lane;

/* Lists the messages for the runs of a box, after the *count that there are. Returns this rank's
   own run as a message, which stays out of the transport. */
static transfer list_runs(route *r, const run_list *list, transfer box, int size, int *count) {
  transfer own = {};
  for (int i = 0; i < list->count; i++) {
    const run *rows = &list->runs[i];
    transfer whole = {rows->peer, box.outgoing, box.data + rows->first * size, rows->rows * size};
    if (whole.peer == r->context->rank) {
      own = whole;
      continue;
    }
    if (whole.outgoing) r->table->bytes_sent += whole.bytes;
    for (int64_t at = 0; at < whole.bytes; at += LONGEST_MESSAGE) {
      r->context->peers->messages[(*count)++] = (transfer){
          whole.peer, whole.outgoing, whole.data + at, least(whole.bytes - at, LONGEST_MESSAGE)};
    }
  }
  return own;
}

typedef struct {
  char *to;
  const char *from;
  int64_t bytes;
} own_rows;

static own_rows list_messages(route *r, const round_runs *runs, lane l, bool to_owners,
                              int *count) {
  if (!l.inbox) return (own_rows){};
  transfer ours =
      list_runs(r, &runs->sent, (transfer){.outgoing = to_owners, .data = l.outbox}, l.size, count);
  transfer theirs = list_runs(r, &runs->arriving,
                              (transfer){.outgoing = !to_owners, .data = l.inbox}, l.size, count);
  return to_owners ? (own_rows){theirs.data, ours.data, ours.bytes}
                   : (own_rows){ours.data, theirs.data, ours.bytes};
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
  own_rows own[2];
  for (int i = 0; i < 2; i++) {
    own[i] = list_messages(r, &round->runs, to_owners ? records[i] : replies[i], to_owners, &count);
  }
  r->exchange = (exchange_state){true, stage, round->number, ROOST_OK};
  observe(r, stage, round->number, true);
  status = context->transport.ops->start(context, context->peers->messages, count);
  if (status != ROOST_OK) return status;
  if (context->transport.stream) observe(r, stage, round->number, false);
  for (int i = 0; i < 2; i++) {
    if (own[i].bytes) processor->ops->copy(processor, own[i].to, own[i].from, (size_t)own[i].bytes);
  }
  return ROOST_OK;
}

/* NCCL's abort may wait for the node's other ranks to abort too. So the warning goes first, and a
   rank with no exchange in flight takes part as well. */
roost_status leave_rounds(route *r, roost_status status) {
  if (status != ROOST_ERR_FATAL) return status;
  break_context(r->context);
  r->context->transport.ops->abandon(r->context);
  return status;
}

roost_status finish_exchange(route *r) {
  exchange_state *exchange = &r->exchange;
  roost_context *context = r->context;
  if (!exchange->in_flight) return exchange->status;
  exchange->in_flight = false;
  trace_begin("wait for exchange");
  exchange->status = context->transport.ops->finish(context);
  trace_end();
  if (exchange->status != ROOST_OK) return leave_rounds(r, exchange->status);
  if (!context->transport.stream) observe(r, exchange->stage, exchange->round, false);
  if (exchange->stage == STAGE_REPLIES || !has_replies(r)) r->rounds_settled = exchange->round + 1;
  return ROOST_OK;
}
