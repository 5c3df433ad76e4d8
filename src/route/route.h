/* The way of a batch to its owners, and of their answers back. */
#ifndef ROOST_ROUTE_H
#define ROOST_ROUTE_H

#include "table.h"

/* Collective; the status is agreed. */
roost_status route_open(roost_context *context);
void route_close(roost_context *context);

/* The flags of a call's totals. What any rank needs carried, all ranks carry. */
enum { CARRY_VALUES = 1, CARRY_ANSWERS = 2, CARRY_OUTCOME = 4, KEEP_LEDGER = 8 };

/* What a rank brings to the call's first agreement. */
totals route_totals(batch inputs);
/* Runs a call that the ranks have agreed on, with the combined totals. The status is agreed. */
roost_status route_batch(roost_table *t, const operation *op, batch inputs, totals all);

typedef struct {
  int first, end;
} rank_span;

static inline rank_span all_ranks(const roost_context *context) {
  return (rank_span){0, context->ranks};
}

/* Alike on all ranks. Until it is set again, only these ranks have inputs. That spares the others
   the all-to-alls of a call. */
void route_set_senders(roost_context *context, rank_span senders);

typedef enum { STAGE_SPLIT, STAGE_RECORDS, STAGE_TABLE, STAGE_REPLIES, STAGE_RESTORE } route_stage;

/* Hears when each stage of a piece or a round begins and ends, in the order of the stream that does
   the work: the back end's, or for an exchange the transport's, if it has one. */
typedef struct route_observer {
  void (*note)(struct route_observer *self, route_stage stage, int64_t number, bool begins);
} route_observer;

#endif
