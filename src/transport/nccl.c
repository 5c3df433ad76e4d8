/* The NCCL transport. Its communicator does not block, so that every wait can be given up, and its
 * exchanges have a stream of their own, so that they run beside the back end's kernels. */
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
  return fail(failure, "NCCL failed: %s. %s", ncclGetErrorString(result),
              ncclGetLastError(nullptr));
}

static roost_status check_cuda(cudaError_t result, roost_status failure) {
  return result == cudaSuccess ? ROOST_OK
                               : fail(failure, "CUDA failed: %s", cudaGetErrorString(result));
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
  cudaError_t result = cudaStreamQuery(context->transport.stream);
  *done = result != cudaErrorNotReady;
  if (*done) return check_cuda(result, ROOST_ERR_FATAL);
  return check_nccl(progress_of(((nccl_state *)context->transport.state)->comm), ROOST_ERR_FATAL);
}

/* The highest priority, or an exchange would wait for all blocks of a long kernel to have begun. */
static roost_status create_stream(roost_context *context) {
  int lowest = 0;
  int highest = 0;
  cudaStream_t stream = nullptr;
  cudaError_t result = cudaDeviceGetStreamPriorityRange(&lowest, &highest);
  if (result == cudaSuccess)
    result = cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, highest);
  if (result == cudaSuccess) context->transport.stream = stream;
  return check_cuda(result, ROOST_ERR_UNAVAILABLE);
}

static roost_status check_version() {
  int version = 0;
  ncclGetVersion(&version);
  if (version >= NCCL_VERSION(2, 14, 0)) return ROOST_OK;
  return fail(ROOST_ERR_UNAVAILABLE,
              "NCCL is older than 2.14, which brought communicators that do not block");
}

static roost_status share_id(roost_context *context, nccl_state *state) {
  roost_status status = state ? check_version() : out_of_host_memory();
  if (status == ROOST_OK) status = create_stream(context);
  if (state && status == ROOST_OK && context->rank == 0) {
    status = check_nccl(ncclGetUniqueId(&state->id), ROOST_ERR_UNAVAILABLE);
  }
  status = agree(context, status, nullptr);
  if (status != ROOST_OK || !state) return status;
  MPI_Request request = MPI_REQUEST_NULL;
  status =
      check_mpi(MPI_Ibcast(&state->id, sizeof state->id, MPI_BYTE, 0, context->comm, &request));
  if (status == ROOST_OK) status = wait_for_requests(context, 1, &request);
  context->transport.abandoned = status != ROOST_OK;
  /* No rank may go into NCCL while another still needs its part in the broadcast. */
  return agree(context, status, nullptr);
}

typedef struct {
  roost_context *context;
  roost_status status;
} start_up;

/* Ranks whose peer failed to start would wait for it forever, so they keep asking each other. */
static roost_status poll_start_up(void *subject, bool *done) {
  start_up *start = subject;
  nccl_state *state = start->context->transport.state;
  totals starting = {};
  if (start->status == ROOST_OK) {
    ncclResult_t progress = progress_of(state->comm);
    start->status = check_nccl(progress, ROOST_ERR_UNAVAILABLE);
    starting.sum = progress == ncclInProgress;
  }
  roost_status status = agree(start->context, start->status, &starting);
  *done = starting.sum == 0;
  if (!*done) nanosleep(&(struct timespec){.tv_nsec = 1000000}, nullptr);
  return status;
}

/* Only an abort gets NCCL's kernel off the stream, and its buffers may be freed only after that. */
static void abort_nccl(roost_context *context) {
  nccl_state *state = context->transport.state;
  if (!state->comm) return;
  ncclCommAbort(state->comm);
  state->comm = nullptr;
  cudaStreamSynchronize(context->transport.stream);
}

/* It returns once the exchange is on the stream. */
static roost_status start_nccl(roost_context *context, const transfer *messages, int count) {
  nccl_state *state = context->transport.state;
  cudaStream_t stream = context->transport.stream;
  if (count == 0) return ROOST_OK;
  roost_status status = check_nccl(ncclGroupStart(), ROOST_ERR_FATAL);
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
  return status == ROOST_OK ? wait_until(context, poll_host_side, state) : status;
}

static roost_status finish_nccl(roost_context *context) {
  return wait_until(context, poll_stream, context);
}

/* NCCL connects to a peer, and allocates for it, on first use. That is now, rather than when a
   table may have filled the GPU. */
static roost_status greet_peers(roost_context *context) {
  enum { GREETING = 16 };
  backend *gpu = context->backend;
  transfer *messages = calloc(2 * (size_t)context->ranks, sizeof *messages);
  char *bytes = gpu->ops->allocate(gpu, 2 * (size_t)GREETING);
  if (bytes) gpu->ops->fill(gpu, bytes, 0, GREETING);
  roost_status status = messages && bytes
                            ? gpu->ops->wait(gpu)
                            : fail(ROOST_ERR_MEMORY, "no memory for NCCL's first exchange");
  status = agree(context, status, nullptr);
  int count = 0;
  for (int peer = 0; messages && bytes && peer < context->ranks; peer++) {
    if (peer == context->rank) continue;
    messages[count++] = (transfer){peer, true, bytes, GREETING};
    messages[count++] = (transfer){peer, false, bytes + GREETING, GREETING};
  }
  if (status == ROOST_OK) status = start_nccl(context, messages, count);
  if (status == ROOST_OK) status = finish_nccl(context);
  if (status == ROOST_ERR_FATAL) {
    break_context(context);
    abort_nccl(context);
  }
  if (bytes) gpu->ops->release(gpu, bytes);
  free(messages);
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
  if (status == ROOST_OK) status = greet_peers(context);
  state->started = status == ROOST_OK;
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
    abort_nccl(context);
  }
  if (context->transport.stream) cudaStreamDestroy(context->transport.stream);
  context->transport.stream = nullptr;
  if (!context->transport.abandoned) free(state);
  context->transport.state = nullptr;
}

const transport_ops nccl_transport = {.id = ROOST_TRANSPORT_NCCL,
                                      .open = open_nccl,
                                      .start = start_nccl,
                                      .finish = finish_nccl,
                                      .abandon = abort_nccl,
                                      .close = close_nccl};
