/* The MPI transports: on the back end's memory as it is, or staged from a GPU through the host. */
#include <stdlib.h>

#include "context.h"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

typedef struct {
  char *stage;
  int64_t stage_bytes;
  MPI_Request requests[];
} mpi_state;

static void close_mpi(roost_context *context) {
  mpi_state *state = context->transport.state;
  if (state && !context->transport.abandoned) free(state->stage);
  free(state);
  context->transport.state = NULL;
}

static roost_status open_mpi(roost_context *context) {
  size_t requests = (size_t)context->ranks * MESSAGES_PER_PEER;
  context->transport.state = calloc(1, sizeof(mpi_state) + requests * sizeof(MPI_Request));
  return agree(context,
               context->transport.state ? ROOST_OK : fail(ROOST_ERR_MEMORY, "out of host memory"),
               NULL);
}

#if defined(OMPI_HAVE_MPI_EXT_CUDA) && OMPI_HAVE_MPI_EXT_CUDA
/* Open MPI withdraws the variables of the components that it did not start. */
static bool runs_component(const char *variable) {
  int index = 0;
  return MPI_T_cvar_get_index(variable, &index) == MPI_SUCCESS;
}

/* Its ob1 layer drops smcuda if MPI_Init found no CUDA context. It still claims to support CUDA,
   and then hands device addresses to memcpy. */
static bool lacks_smcuda(void) {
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
#else
static roost_status check_cuda_support(const roost_context *context) {
  (void)context;
  return fail(ROOST_ERR_UNAVAILABLE, "this MPI does not say that it is CUDA-aware");
}
#endif

static roost_status open_cuda_aware(roost_context *context) {
  roost_status status = agree(context, check_cuda_support(context), NULL);
  return status == ROOST_OK ? open_mpi(context) : status;
}

/* With a stage, the messages lie end to end in it. */
static roost_status post_and_wait(roost_context *context, const transfer *messages, int count,
                                  char *stage) {
  mpi_state *state = context->transport.state;
  /* MPI knows nothing of streams. */
  roost_status status = context->backend->ops->wait(context->backend);
  for (int i = 0; i < count && status == ROOST_OK; i++) {
    const transfer *m = &messages[i];
    char *data = stage ? stage : m->data;
    status = check_mpi(m->outgoing ? MPI_Isend(data, (int)m->bytes, MPI_BYTE, m->peer, TAG_RECORDS,
                                               context->comm, &state->requests[i])
                                   : MPI_Irecv(data, (int)m->bytes, MPI_BYTE, m->peer, TAG_RECORDS,
                                               context->comm, &state->requests[i]));
    if (stage) stage += m->bytes;
  }
  if (status == ROOST_OK) status = wait_for_requests(context, count, state->requests);
  context->transport.abandoned = status != ROOST_OK;
  return status;
}

static roost_status exchange_in_place(roost_context *context, const transfer *messages, int count) {
  return post_and_wait(context, messages, count, NULL);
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

static roost_status exchange_staged(roost_context *context, const transfer *messages, int count) {
  char *stage = ((mpi_state *)context->transport.state)->stage;
  copy_staged(context->backend, messages, count, stage, true);
  roost_status status = post_and_wait(context, messages, count, stage);
  if (status == ROOST_OK) copy_staged(context->backend, messages, count, stage, false);
  return status;
}

const transport_ops mpi_device_transport = {.id = ROOST_TRANSPORT_MPI_DEVICE,
                                            .open = open_cuda_aware,
                                            .exchange = exchange_in_place,
                                            .close = close_mpi};

const transport_ops mpi_staged_transport = {.id = ROOST_TRANSPORT_MPI_HOST,
                                            .open = open_mpi,
                                            .prepare = prepare_stage,
                                            .exchange = exchange_staged,
                                            .close = close_mpi};

const transport_ops mpi_host_transport = {.id = ROOST_TRANSPORT_MPI_HOST,
                                          .open = open_mpi,
                                          .exchange = exchange_in_place,
                                          .close = close_mpi};
