/* How ranks stay in step: the frame of a public call, agreement on its status, and waiting.
 *
 * Every collective call starts with the same reduction, so ranks that make different calls still
 * meet, and can be told so. Between two collective steps a rank holds its status and never returns
 * early. ROOST_ERR_FATAL is the exception: it warns the other ranks, whose waits then end. */
#ifndef ROOST_AGREE_H
#define ROOST_AGREE_H

#include "status.h"

/* What must be the same on every rank. */
typedef struct {
  const char *name;
  int64_t table;       /* its number in the context, or 0 */
  uint64_t arguments;  /* a hash of the arguments that must match... */
  const char *subject; /* ...and what to call them in a message */
} call_identity;

/* Numbers that an agreement combines over the ranks on the way. */
typedef struct {
  int64_t sum, most;
  int64_t flags; /* ORed */
} totals;

/* Starts a collective call, given the status of this rank's checks, and returns the agreed status.
   call_end must follow either way. shared may be null. */
roost_status call_begin(roost_context *context, call_identity call, roost_status status,
                        totals *shared);
/* Starts a destroy call, which goes ahead locally once the ranks are cut off from each other. */
roost_status call_begin_destroy(roost_context *context, call_identity call, roost_status status);
/* Starts a local call. */
roost_status call_begin_local(roost_context *context, const char *name);
/* Ends any kind. It returns the status it is given, and agrees on nothing. */
roost_status call_end(roost_context *context, roost_status status);

/* Gives every rank the status and message of the first rank that failed. shared may be null. */
roost_status agree(roost_context *context, roost_status status, totals *shared);

/* Sums a number over the ranks before this one. It fails with ROOST_ERR_FATAL only. */
roost_status sum_before(roost_context *context, int64_t mine, int64_t *sum);

/* Hashes text for call_identity.arguments. */
uint64_t hash_text(const char *text);

/* Polls until *done, a failure, another rank's ROOST_ERR_FATAL or the timeout. */
typedef roost_status wait_poll(void *subject, bool *done);
roost_status wait_until(roost_context *context, wait_poll *poll, void *subject);
/* After a failure MPI may still use the requests' buffers, so they must not be on the stack. */
roost_status wait_for_requests(roost_context *context, int count, MPI_Request *requests);
/* Turns MPI's result into a status. */
roost_status check_mpi(int result);

/* Records ROOST_ERR_FATAL and warns the other ranks. call_end does so by itself. */
void break_context(roost_context *context);
/* Whether the other ranks are out of reach, because of ROOST_ERR_FATAL or MPI_Finalize. */
bool is_cut_off(const roost_context *context);

/* A context's share of all this. */
typedef struct {
  MPI_Datatype type;
  MPI_Op merge;
  struct ballot *ballot;
} agreement;

roost_status agreement_open(agreement *state);
void agreement_close(agreement *state);

#endif
