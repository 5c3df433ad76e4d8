/* Which back end, GPU and transport a context gets. Every rank reaches the same choice. */
#include <stdio.h>
#include <stdlib.h>

#include "context.h"
#include "cuda/gpu.h"
#include "host/threads.h"

static const char *const backend_names[] = {"auto", "cuda", "host"};
static const char *const transport_names[] = {"auto", "nccl", "mpi-device", "mpi-host"};

const char *roost_backend_string(roost_backend choice) {
  return (unsigned)choice <= ROOST_BACKEND_HOST ? backend_names[choice] : "unknown";
}

const char *roost_transport_string(roost_transport choice) {
  return (unsigned)choice <= ROOST_TRANSPORT_MPI_HOST ? transport_names[choice] : "unknown";
}

static roost_status read_variable(const char *variable, const char *const *names, int count,
                                  const char *choices, int *choice) {
  const char *text = getenv(variable);
  if (*choice != 0 || !text || !*text) return ROOST_OK;
  for (int i = 0; i < count; i++) {
    if (strcmp(text, names[i]) != 0) continue;
    *choice = i;
    return ROOST_OK;
  }
  return fail(ROOST_ERR_ARGUMENT, "%s is '%s'; it must be %s", variable, text, choices);
}

roost_status read_environment(roost_context_options *options) {
  int backend_id = (int)options->backend;
  int transport_id = (int)options->transport;
  /* A program that asks for the host back end has chosen its transport with it. */
  bool host_asked = backend_id == ROOST_BACKEND_HOST;
  roost_status status =
      read_variable("ROOST_BACKEND", backend_names, 3, "cuda or host", &backend_id);
  options->backend = (roost_backend)backend_id;
  if (status == ROOST_OK && !host_asked) {
    status = read_variable("ROOST_TRANSPORT", transport_names, 4, "nccl, mpi-device or mpi-host",
                           &transport_id);
  }
  options->transport = (roost_transport)transport_id;
  return status;
}

/* Adds the last message to the context's reasons. */
static void note_fallback(roost_context *context, const char *passed_over) {
  size_t used = strlen(context->fallback);
  blame_rank(context->rank);
  (void)snprintf(context->fallback + used, MESSAGE_SIZE - used, "%snot %s (%s)", used ? "; " : "",
                 passed_over, roost_last_error());
}

bool shares_gpu(const gpu_id *ids, int count, int mine) {
  for (int i = 0; i < count; i++) {
    if (i != mine && memcmp(&ids[i], &ids[mine], sizeof(gpu_id)) == 0) return true;
  }
  return false;
}

#if ROOST_WITH_CUDA
static roost_status start_and_compare_gpus(roost_context *context, MPI_Comm node, gpu_id *ids) {
  int local_rank = 0;
  int local_ranks = 0;
  MPI_Comm_rank(node, &local_rank);
  MPI_Comm_size(node, &local_ranks);
  roost_status status = ids ? cuda_backend_create(local_rank, &ids[local_rank], &context->backend)
                            : out_of_host_memory();
  status = agree(context, status, nullptr);
  if (status != ROOST_OK || !ids) return status;
  MPI_Request request = MPI_REQUEST_NULL;
  status = check_mpi(MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, ids, sizeof *ids, MPI_BYTE,
                                    node, &request));
  if (status == ROOST_OK) status = wait_for_requests(context, 1, &request);
  totals sharing = {.sum = status == ROOST_OK && shares_gpu(ids, local_ranks, local_rank)};
  status = agree(context, status, &sharing);
  context->transport.ranks_share_gpu = sharing.sum > 0;
  return status;
}

/* MPI has no split that does not block. But every rank has just agreed to come here. */
static roost_status start_gpu(roost_context *context) {
  MPI_Comm node = MPI_COMM_NULL;
  roost_status status =
      check_mpi(MPI_Comm_split_type(context->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  if (status != ROOST_OK) return status;
  int local_ranks = 0;
  MPI_Comm_size(node, &local_ranks);
  gpu_id *ids = calloc((size_t)local_ranks, sizeof *ids);
  status = start_and_compare_gpus(context, node, ids);
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): MPI cannot cancel a collective, and may write them.
  if (status == ROOST_ERR_FATAL) return status;
  free(ids);
  MPI_Comm_free(&node);
  return status;
}
#else
roost_status gpu_check() {
  return fail(ROOST_ERR_UNAVAILABLE, "Roost was built without the CUDA Toolkit");
}

static roost_status start_gpu(roost_context *context) {
  return agree(context, gpu_check(), nullptr);
}
#endif

static roost_status start_host(roost_context *context) {
  int threads = 1;
  roost_status status = check_mpi(count_threads(context->comm, &threads));
  if (status == ROOST_OK) status = host_backend_create(threads, &context->backend);
  return agree(context, status, nullptr);
}

roost_status choose_backend(roost_context *context, roost_backend wanted) {
  if (wanted != ROOST_BACKEND_HOST) {
    roost_status status = gpu_check();
    totals with_gpu = {.sum = status == ROOST_OK, .most = status == ROOST_OK ? context->rank : 0};
    status = agree(context, status, &with_gpu);
    if (status == ROOST_OK) return start_gpu(context);
    if (status != ROOST_ERR_UNAVAILABLE || wanted == ROOST_BACKEND_CUDA) return status;
    if (with_gpu.sum > 0) {
      return fail(status,
                  "%s, but %lld of the %d ranks have one, such as rank %lld; give every rank a "
                  "GPU, or set ROOST_BACKEND=host",
                  roost_last_error(), (long long)with_gpu.sum, context->ranks,
                  (long long)with_gpu.most);
    }
    note_fallback(context, "cuda");
  }
  return start_host(context);
}

/* The transport of this kind for the context's back end, if one is worth trying. */
static roost_status find_transport(const roost_context *context, roost_transport id, bool asked_for,
                                   const transport_ops **ops) {
  bool on_gpu = context->backend->ops->id == ROOST_BACKEND_CUDA;
  *ops = on_gpu ? &mpi_staged_transport : &mpi_host_transport;
  if (id == ROOST_TRANSPORT_MPI_HOST) return ROOST_OK;
  if (!on_gpu)
    return fail(ROOST_ERR_UNAVAILABLE, "the host back end has no transport but mpi-host");
  *ops = &mpi_device_transport;
  if (id == ROOST_TRANSPORT_MPI_DEVICE) return ROOST_OK;
  if (context->transport.ranks_share_gpu && !asked_for) {
    return fail(ROOST_ERR_UNAVAILABLE, "ranks share a GPU");
  }
#if ROOST_WITH_NCCL
  *ops = &nccl_transport;
  return ROOST_OK;
#else
  return fail(ROOST_ERR_UNAVAILABLE, "Roost was built without NCCL");
#endif
}

static roost_status try_transport(roost_context *context, roost_transport id, bool asked_for) {
  const transport_ops *ops = nullptr;
  roost_status status = agree(context, find_transport(context, id, asked_for, &ops), nullptr);
  if (status != ROOST_OK) return status;
  status = ops->open(context);
  if (status == ROOST_OK) {
    context->transport.ops = ops;
  } else {
    ops->close(context);
  }
  return status;
}

roost_status choose_transport(roost_context *context, roost_transport wanted) {
  if (wanted != ROOST_TRANSPORT_AUTO) return try_transport(context, wanted, true);
  if (context->backend->ops->id == ROOST_BACKEND_CUDA) {
    for (roost_transport id = ROOST_TRANSPORT_NCCL; id < ROOST_TRANSPORT_MPI_HOST; id++) {
      roost_status status = try_transport(context, id, false);
      if (status != ROOST_ERR_UNAVAILABLE) return status;
      note_fallback(context, transport_names[id]);
    }
  }
  return try_transport(context, ROOST_TRANSPORT_MPI_HOST, false);
}
