/* The MPI transports: on the back end's memory as it is, or staged from a GPU through the host. */
#include <stdlib.h>

#include "context.h"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

typedef struct {
  char *stage;
  int64_t stage_bytes;
  const transfer *messages; /* of the exchange in flight */
  int count;
  bool unfinished;
  MPI_Request requests[];
} mpi_state;

static void close_mpi(roost_context *context) {
  mpi_state *state = context->transport.state;
  if (state && !context->transport.abandoned) free(state->stage);
  free(state);
  context->transport.state = nullptr;
}

static roost_status open_mpi(roost_context *context) {
  size_t requests = most_messages(context->ranks);
  context->transport.state = calloc(1, sizeof(mpi_state) + requests * sizeof(MPI_Request));
  return agree(context, context->transport.state ? ROOST_OK : out_of_host_memory(), nullptr);
}

#if defined(OMPI_HAVE_MPI_EXT_CUDA) && OMPI_HAVE_MPI_EXT_CUDA
/* Open MPI withdraws the variables of the components that it did not start. */
static bool runs_component(const char *variable) {
  int index = 0;
  return MPI_T_cvar_get_index(variable, &index) == MPI_SUCCESS;
}

/* Its ob1 layer drops smcuda if MPI_Init found no CUDA context. It still claims to support CUDA,
   and then hands device addresses to memcpy. */
static bool lacks_smcuda() {
  int threading = 0;
  MPI_Query_thread(&threading);
  if (MPI_T_init_thread(threading, &threading) != MPI_SUCCESS) return true;
  bool lacks = runs_component("pml_ob1_priority") && !runs_component("btl_smcuda_exclusivity");
  MPI_T_finalize();
  return lacks;
}

static roost_status check_cuda_support(const roost_context *context) {
  if (MPIX_Query_cuda_support() != 1)
    return fail(ROOST_ERR_UNAVAILABLE, "this MPI is not CUDA-aware");
  if (context->ranks == 1 || !lacks_smcuda()) return ROOST_OK;
  return fail(ROOST_ERR_UNAVAILABLE,
              "Open MPI runs without smcuda, which needs the GPU chosen before MPI_Init");
}
#elif defined(MPIX_GPU_SUPPORT_CUDA) /* MPICH and its kin declare the query along with this */
static roost_status check_cuda_support(const roost_context *) {
  if (MPIX_Query_cuda_support() == 1) return ROOST_OK;
  return fail(ROOST_ERR_UNAVAILABLE, "this MPI is not CUDA-aware");
}
#else
static roost_status check_cuda_support(const roost_context *) {
  return fail(ROOST_ERR_UNAVAILABLE, "this MPI does not say that it is CUDA-aware");
}
#endif

static roost_status open_cuda_aware(roost_context *context) {
  roost_status status = agree(context, check_cuda_support(context), nullptr);
  context->backend->scratch.mpi_maps_route = status == ROOST_OK && context->ranks > 1;
  return status == ROOST_OK ? open_mpi(context) : status;
}

/* With a stage, the messages lie end to end in it. */
static roost_status post_messages(roost_context *context, const transfer *messages, int count) {
  mpi_state *state = context->transport.state;
  char *stage = state->stage;
  state->messages = messages;
  state->count = count;
  state->unfinished = true;
  roost_status status = ROOST_OK;
  for (int i = 0; i < count && status == ROOST_OK; i++) {
    const transfer *m = &messages[i];
    char *data = stage ? stage : m->data;
    status = check_mpi(m->outgoing ? MPI_Isend(data, (int)m->bytes, MPI_BYTE, m->peer, TAG_RECORDS,
                                               context->comm, &state->requests[i])
                                   : MPI_Irecv(data, (int)m->bytes, MPI_BYTE, m->peer, TAG_RECORDS,
                                               context->comm, &state->requests[i]));
    if (stage) stage += m->bytes;
  }
  return status;
}

static roost_status wait_for_messages(roost_context *context) {
  mpi_state *state = context->transport.state;
  roost_status status = wait_for_requests(context, state->count, state->requests);
  state->unfinished = status != ROOST_OK;
  return status;
}

static void abandon_messages(roost_context *context) {
  context->transport.abandoned = ((mpi_state *)context->transport.state)->unfinished;
}

/* The stage is not pinned, because freeing pinned memory waits for the whole device. */
static roost_status prepare_stage(roost_context *context, int64_t bytes) {
  mpi_state *state = context->transport.state;
  if (bytes <= state->stage_bytes) return ROOST_OK;
  free(state->stage);
  state->stage = malloc((size_t)bytes);
  state->stage_bytes = state->stage ? bytes : 0;
  if (state->stage) return ROOST_OK;
  return fail(ROOST_ERR_MEMORY, "could not allocate %s of host memory for MPI",
              bytes_text((double)bytes).text);
}

static void copy_staged(backend *gpu, const transfer *messages, int count, char *stage,
                        bool outgoing) {
  for (int i = 0; i < count; stage += messages[i++].bytes) {
    const transfer *m = &messages[i];
    if (m->outgoing != outgoing) continue;
    gpu->ops->copy(gpu, outgoing ? stage : m->data, outgoing ? m->data : stage, (size_t)m->bytes);
  }
}

static roost_status start_staged(roost_context *context, const transfer *messages, int count) {
  copy_staged(context->backend, messages, count, ((mpi_state *)context->transport.state)->stage,
              true);
  roost_status status = context->backend->ops->wait(context->backend);
  return status == ROOST_OK ? post_messages(context, messages, count) : status;
}

static roost_status finish_staged(roost_context *context) {
  const mpi_state *state = context->transport.state;
  roost_status status = wait_for_messages(context);
  if (status == ROOST_OK)
    copy_staged(context->backend, state->messages, state->count, state->stage, false);
  return status;
}

const transport_ops mpi_device_transport = {.id = ROOST_TRANSPORT_MPI_DEVICE,
                                            .open = open_cuda_aware,
                                            .start = post_messages,
                                            .finish = wait_for_messages,
                                            .abandon = abandon_messages,
                                            .close = close_mpi};

const transport_ops mpi_staged_transport = {.id = ROOST_TRANSPORT_MPI_HOST,
                                            .open = open_mpi,
                                            .prepare = prepare_stage,
                                            .start = start_staged,
                                            .finish = finish_staged,
                                            .abandon = abandon_messages,
                                            .close = close_mpi};

const transport_ops mpi_host_transport = {.id = ROOST_TRANSPORT_MPI_HOST,
                                          .open = open_mpi,
                                          .start = post_messages,
                                          .finish = wait_for_messages,
                                          .abandon = abandon_messages,
                                          .close = close_mpi};
