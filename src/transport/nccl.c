/* The NCCL transport. Its communicator does not block, so that every wait can be given up. */
#include <cuda_runtime_api.h>
#include <nccl.h>
#include <stdlib.h>
#include <time.h>

#include "context.h"

typedef struct {
  ncclUniqueId id;
  ncclComm_t comm;
  bool started;
} nccl_state;

/* ncclInProgress is no error. */
static roost_status check_nccl(ncclResult_t result, roost_status failure) {
  if (result == ncclSuccess || result == ncclInProgress) return ROOST_OK;
  return fail(failure, "NCCL failed: %s. %s", ncclGetErrorString(result), ncclGetLastError(NULL));
}

static ncclResult_t progress_of(ncclComm_t comm) {
  ncclResult_t progress = ncclSuccess;
  ncclResult_t result = ncclCommGetAsyncError(comm, &progress);
  return result == ncclSuccess ? progress : result;
}

static roost_status poll_host_side(void *subject, bool *done) {
  ncclResult_t progress = progress_of(((nccl_state *)subject)->comm);
  *done = progress == ncclSuccess;
  return check_nccl(progress, ROOST_ERR_FATAL);
}

/* A failed transfer never leaves the stream, so watch the communicator too. */
static roost_status poll_stream(void *subject, bool *done) {
  roost_context *context = subject;
  *done = cudaStreamQuery(context->backend->stream) != cudaErrorNotReady;
  if (*done) return context->backend->ops->wait(context->backend);
  return check_nccl(progress_of(((nccl_state *)context->transport.state)->comm), ROOST_ERR_FATAL);
}

static roost_status share_id(roost_context *context, nccl_state *state) {
  roost_status status = state ? ROOST_OK : fail(ROOST_ERR_MEMORY, "out of host memory");
  if (state && context->rank == 0) {
    status = check_nccl(ncclGetUniqueId(&state->id), ROOST_ERR_UNAVAILABLE);
  }
  status = agree(context, status, NULL);
  if (status != ROOST_OK || !state) return status;
  MPI_Request request = MPI_REQUEST_NULL;
  status =
      check_mpi(MPI_Ibcast(&state->id, sizeof state->id, MPI_BYTE, 0, context->comm, &request));
  if (status == ROOST_OK) status = wait_for_requests(context, 1, &request);
  context->transport.abandoned = status != ROOST_OK;
  /* No rank may go into NCCL while another still needs its part in the broadcast. */
  return agree(context, status, NULL);
}

typedef struct {
  roost_context *context;
  roost_status status;
} start_up;

/* Ranks whose peer failed to start would wait for it forever, so they keep asking each other. */
static roost_status poll_start_up(void *subject, bool *done) {
  start_up *start = subject;
  nccl_state *state = start->context->transport.state;
  totals starting = {0};
  if (start->status == ROOST_OK) {
    ncclResult_t progress = progress_of(state->comm);
    start->status = check_nccl(progress, ROOST_ERR_UNAVAILABLE);
    starting.sum = progress == ncclInProgress;
  }
  roost_status status = agree(start->context, start->status, &starting);
  *done = starting.sum == 0;
  if (!*done) nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
  return status;
}

static roost_status open_nccl(roost_context *context) {
  if (context->ranks == 1) return ROOST_OK; /* a lone rank sends nothing */
  nccl_state *state = calloc(1, sizeof *state);
  context->transport.state = state;
  roost_status status = share_id(context, state);
  if (status != ROOST_OK || !state) return status;
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  ncclResult_t result =
      ncclCommInitRankConfig(&state->comm, context->ranks, state->id, context->rank, &config);
  start_up start = {context, check_nccl(result, ROOST_ERR_UNAVAILABLE)};
  status = wait_until(context, poll_start_up, &start);
  state->started = status == ROOST_OK;
  return status;
}

static void abort_nccl(nccl_state *state) {
  if (state->comm) ncclCommAbort(state->comm);
  state->comm = NULL;
}

static roost_status exchange_nccl(roost_context *context, const transfer *messages, int count) {
  nccl_state *state = context->transport.state;
  cudaStream_t stream = context->backend->stream;
  /* The timeout is for other ranks, not for this one's earlier kernels. */
  roost_status status = context->backend->ops->wait(context->backend);
  if (status != ROOST_OK || count == 0) return status;
  status = check_nccl(ncclGroupStart(), ROOST_ERR_FATAL);
  for (int i = 0; i < count && status == ROOST_OK; i++) {
    const transfer *m = &messages[i];
    size_t bytes = (size_t)m->bytes;
    status =
        check_nccl(m->outgoing ? ncclSend(m->data, bytes, ncclUint8, m->peer, state->comm, stream)
                               : ncclRecv(m->data, bytes, ncclUint8, m->peer, state->comm, stream),
                   ROOST_ERR_FATAL);
  }
  ncclResult_t ended = ncclGroupEnd();
  if (status == ROOST_OK) status = check_nccl(ended, ROOST_ERR_FATAL);
  if (status == ROOST_OK) status = wait_until(context, poll_host_side, state);
  if (status == ROOST_OK) status = wait_until(context, poll_stream, context);
  /* Only an abort gets NCCL's kernel off the caller's stream. */
  if (status != ROOST_OK) abort_nccl(state);
  return status;
}

static void close_nccl(roost_context *context) {
  nccl_state *state = context->transport.state;
  if (!state) return;
  if (state->started && !is_cut_off(context) &&
      check_nccl(ncclCommFinalize(state->comm), ROOST_ERR_FATAL) == ROOST_OK &&
      wait_until(context, poll_host_side, state) == ROOST_OK) {
    ncclCommDestroy(state->comm);
  } else {
    abort_nccl(state);
  }
  if (!context->transport.abandoned) free(state);
  context->transport.state = NULL;
}

const transport_ops nccl_transport = {
    .id = ROOST_TRANSPORT_NCCL, .open = open_nccl, .exchange = exchange_nccl, .close = close_nccl};
