#include "agree.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "context.h"
#include "trace.h"

enum { NOBODY = INT_MAX };

/* It stands in for any call, so its name differs from none. */
static const char refusal[] = "roost_refuse";

typedef struct {
  int rank;
  char name[28];
  int64_t table;
  uint64_t arguments;
} claim;

/* One reduction carries it all, the message included, so a failure needs no second step. */
typedef struct ballot {
  claim first;   /* the lowest rank's */
  claim dissent; /* the lowest rank's that differs from it */
  totals shared;
  int failed_rank;
  roost_status status;
  char message[MESSAGE_SIZE];
} ballot;

static bool same_claim(const claim *a, const claim *b) {
  return strcmp(a->name, b->name) == 0 && a->table == b->table && a->arguments == b->arguments;
}

static void merge_ballot(const ballot *from, ballot *into) {
  const claim claims[] = {from->first, from->dissent, into->first, into->dissent};
  if (from->first.rank < into->first.rank) into->first = from->first;
  into->dissent.rank = NOBODY;
  for (int i = 0; i < 4; i++) {
    if (claims[i].rank < into->dissent.rank && !same_claim(&claims[i], &into->first)) {
      into->dissent = claims[i];
    }
  }
  /* Unsigned, because the numbers of a refused call may be anything. */
  into->shared.sum = (int64_t)((uint64_t)into->shared.sum + (uint64_t)from->shared.sum);
  into->shared.most = most(into->shared.most, from->shared.most);
  into->shared.flags |= from->shared.flags;
  if (from->failed_rank < into->failed_rank) {
    into->failed_rank = from->failed_rank;
    into->status = from->status;
    memcpy(into->message, from->message, MESSAGE_SIZE);
  }
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature.
static void merge_ballots(void *from, void *into, int *count, MPI_Datatype *) {
  for (int i = 0; i < *count; i++) merge_ballot((const ballot *)from + i, (ballot *)into + i);
}

roost_status agreement_open(agreement *state) {
  state->ballot = calloc(1, sizeof(ballot));
  if (!state->ballot) return fail(ROOST_ERR_FATAL, "out of host memory");
  roost_status status = check_mpi(MPI_Type_contiguous(sizeof(ballot), MPI_BYTE, &state->type));
  if (status == ROOST_OK) status = check_mpi(MPI_Type_commit(&state->type));
  if (status == ROOST_OK) status = check_mpi(MPI_Op_create(merge_ballots, 1, &state->merge));
  return status;
}

static bool mpi_has_ended() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended;
}

void agreement_close(agreement *state) {
  free(state->ballot);
  if (mpi_has_ended()) return;
  MPI_Type_free(&state->type);
  MPI_Op_free(&state->merge);
}

roost_status check_mpi(int result) {
  if (result == MPI_SUCCESS) return ROOST_OK;
  char text[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  MPI_Error_string(result, text, &length);
  return fail(ROOST_ERR_FATAL, "MPI failed: %s", text);
}

bool is_cut_off(const roost_context *context) { return context->broken || mpi_has_ended(); }

/* Each rank that learns of a fatal error tells those 1, 2, 4... places on, so all soon know. */
void break_context(roost_context *context) {
  if (context->broken) return;
  context->broken = true;
  blame_rank(context->rank);
  (void)snprintf(context->breakage, MESSAGE_SIZE, "%s", roost_last_error());
  if (context->comm == MPI_COMM_NULL || mpi_has_ended()) return;
  for (int64_t step = 1; step < context->ranks; step *= 2) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (MPI_Isend(context->breakage, (int)strlen(context->breakage) + 1, MPI_CHAR,
                  (int)((context->rank + step) % context->ranks), TAG_BREAKAGE, context->comm,
                  &request) == MPI_SUCCESS) {
      MPI_Request_free(&request);
    }
  }
}

/* The probe also drives MPI's progress, which the caller's own pending messages may need. */
static roost_status hear_of_breakage(roost_context *context) {
  if (context->comm == MPI_COMM_NULL) return ROOST_OK;
  int arrived = 0;
  MPI_Status from;
  roost_status status =
      check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, TAG_BREAKAGE, context->comm, &arrived, &from));
  if (status != ROOST_OK || !arrived) return status;
  char message[MESSAGE_SIZE] = "";
  MPI_Recv(message, MESSAGE_SIZE, MPI_CHAR, from.MPI_SOURCE, TAG_BREAKAGE, context->comm,
           MPI_STATUS_IGNORE);
  return fail(ROOST_ERR_FATAL, "%s", message);
}

roost_status wait_until(roost_context *context, wait_poll *poll, void *subject) {
  for (double start = MPI_Wtime();; sched_yield()) {
    bool done = false;
    roost_status status = hear_of_breakage(context);
    if (status == ROOST_OK) status = poll(subject, &done);
    if (status != ROOST_OK || done) return status;
    if (context->timeout > 0 && MPI_Wtime() - start > context->timeout) {
      return fail(ROOST_ERR_FATAL, "the other ranks did not answer within the timeout of %g s",
                  context->timeout);
    }
  }
}

typedef struct {
  int count;
  MPI_Request *requests;
} request_list;

static roost_status poll_requests(void *subject, bool *done) {
  request_list *list = subject;
  int all = 0;
  /* Volatile, or GCC takes MPICH's value for this constant for an array that is too short. */
  MPI_Status *volatile no_statuses = MPI_STATUSES_IGNORE;
  int result = MPI_Testall(list->count, list->requests, &all, no_statuses);
  *done = all;
  return check_mpi(result);
}

roost_status wait_for_requests(roost_context *context, int count, MPI_Request *requests) {
  return wait_until(context, poll_requests, &(request_list){count, requests});
}

static roost_status read_verdict(const ballot *votes, const char *subject) {
  const claim *first = &votes->first;
  const claim *other = &votes->dissent;
  bool refused = strcmp(first->name, refusal) == 0 || strcmp(other->name, refusal) == 0;
  if (other->rank != NOBODY && !refused && strcmp(other->name, first->name) != 0) {
    return fail(ROOST_ERR_ARGUMENT, "rank %d: called %s while rank %d called %s", other->rank,
                other->name, first->rank, first->name);
  }
  if (votes->failed_rank != NOBODY) return fail(votes->status, "%s", votes->message);
  if (other->rank == NOBODY) return ROOST_OK;
  return fail(ROOST_ERR_ARGUMENT, "rank %d: disagrees with rank %d on %s in %s", other->rank,
              first->rank, other->table != first->table ? "the table" : subject, first->name);
}

static roost_status vote(roost_context *context, call_identity call, roost_status status,
                         totals *shared) {
  if (context->ranks == 1 || status == ROOST_ERR_FATAL) return status;
  ballot *votes = context->agreement.ballot;
  *votes = (ballot){.first = {context->rank, "", call.table, call.arguments},
                    .dissent = {.rank = NOBODY},
                    .failed_rank = status == ROOST_OK ? NOBODY : context->rank,
                    .status = status};
  (void)snprintf(votes->first.name, sizeof votes->first.name, "%s", call.name);
  if (shared) votes->shared = *shared;
  if (status != ROOST_OK) {
    blame_rank(context->rank);
    (void)snprintf(votes->message, MESSAGE_SIZE, "%s", roost_last_error());
  }
  MPI_Request request = MPI_REQUEST_NULL;
  status = check_mpi(MPI_Iallreduce(MPI_IN_PLACE, votes, 1, context->agreement.type,
                                    context->agreement.merge, context->comm, &request));
  if (status == ROOST_OK) status = wait_for_requests(context, 1, &request);
  if (status != ROOST_OK) return status;
  if (shared) *shared = votes->shared;
  return read_verdict(votes, call.subject ? call.subject : "the arguments");
}

roost_status agree(roost_context *context, roost_status status, totals *shared) {
  return vote(context, (call_identity){.name = ""}, status, shared);
}

roost_status sum_before(roost_context *context, int64_t mine, int64_t *sum) {
  *sum = 0;
  if (context->ranks == 1) return ROOST_OK;
  int64_t *running = &context->agreement.ballot->shared.sum;
  *running = mine;
  MPI_Request request = MPI_REQUEST_NULL;
  roost_status status =
      check_mpi(MPI_Iscan(MPI_IN_PLACE, running, 1, MPI_INT64_T, MPI_SUM, context->comm, &request));
  if (status == ROOST_OK) status = wait_for_requests(context, 1, &request);
  if (status == ROOST_OK) *sum = *running - mine;
  return status;
}

static roost_status enter_call(roost_context *context, const char *name) {
  trace_begin(name);
  if (context->open_calls++ > 0 || !context->backend) return ROOST_OK;
  return context->backend->ops->enter(context->backend);
}

roost_status call_begin_local(roost_context *context, const char *name) {
  roost_status status = enter_call(context, name);
  return context->broken ? fail(ROOST_ERR_FATAL, "%s", context->breakage) : status;
}

roost_status call_begin(roost_context *context, call_identity call, roost_status status,
                        totals *shared) {
  roost_status entered = call_begin_local(context, call.name);
  if (entered != ROOST_OK) status = entered;
  if (mpi_has_ended()) status = fail(ROOST_ERR_FATAL, "%s came after MPI_Finalize", call.name);
  return vote(context, call, status, shared);
}

roost_status call_begin_destroy(roost_context *context, call_identity call, roost_status status) {
  roost_status entered = enter_call(context, call.name);
  if (is_cut_off(context)) return status;
  if (entered == ROOST_ERR_ARGUMENT) status = entered;
  roost_status agreed = vote(context, call, status, nullptr);
  if (agreed != ROOST_ERR_FATAL) return agreed;
  break_context(context);
  return status;
}

roost_status call_end(roost_context *context, roost_status status) {
  if (--context->open_calls == 0 && context->backend)
    context->backend->ops->leave(context->backend);
  if (status != ROOST_OK) blame_rank(context->rank);
  if (status == ROOST_ERR_FATAL) break_context(context);
  trace_end();
  return status;
}

roost_status roost_refuse(roost_context *context, const char *reason) {
  if (!context) return null_context();
  if (!reason) reason = "refused the call";
  char kept[MESSAGE_SIZE]; /* the reason may be roost_last_error() */
  (void)snprintf(kept, sizeof kept, "%s", reason);
  roost_status status = call_begin(context, (call_identity){.name = refusal},
                                   fail(ROOST_ERR_ARGUMENT, "%s", kept), nullptr);
  if (status == ROOST_ERR_FATAL && !context->broken) {
    fail(status, "%s; then %s", kept, roost_last_error());
  }
  return call_end(context, status);
}

roost_status roost_context_abandon(roost_context *context, const char *reason) {
  if (!context) return null_context();
  fail(ROOST_ERR_FATAL, "%s", reason ? reason : "abandoned the context");
  break_context(context);
  return ROOST_ERR_FATAL;
}

uint64_t hash_text(const char *text) {
  uint64_t hash = 0;
  for (; text && *text; text++) hash = scramble(hash + (unsigned char)*text);
  return hash;
}
