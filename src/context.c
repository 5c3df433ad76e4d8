/* The life of a context. */
#include "context.h"

#include <stdlib.h>

#include "checks.h"
#include "route/route.h"
#include "trace.h"

enum { LEAST_SCRATCH_LIMIT = 64 << 10 };

static roost_status check_timeout(double seconds) {
  if (seconds >= 0) return ROOST_OK;
  return fail(ROOST_ERR_ARGUMENT, "timeout is %g; it must be 0 or more", seconds);
}

static roost_status read_options(const roost_context_options *given,
                                 roost_context_options *options) {
  if (given) {
    roost_status status = read_sized(given, options, sizeof *options, "ROOST_CONTEXT_OPTIONS_INIT");
    if (status != ROOST_OK) return status;
  }
  if ((unsigned)options->backend > ROOST_BACKEND_HOST) {
    return fail(ROOST_ERR_ARGUMENT, "backend is %d, which is no back end", options->backend);
  }
  if ((unsigned)options->transport > ROOST_TRANSPORT_MPI_HOST) {
    return fail(ROOST_ERR_ARGUMENT, "transport is %d, which is no transport", options->transport);
  }
  if (options->scratch_limit != 0 && options->scratch_limit < LEAST_SCRATCH_LIMIT) {
    return fail(ROOST_ERR_ARGUMENT, "scratch_limit is %lld; it must be 0 or at least %d",
                (long long)options->scratch_limit, LEAST_SCRATCH_LIMIT);
  }
  if (check_timeout(options->timeout) != ROOST_OK) return ROOST_ERR_ARGUMENT;
  if (!options->allocate != !options->release) {
    return fail(ROOST_ERR_ARGUMENT, "allocate and release must be given together");
  }
  return read_environment(options);
}

static bool mpi_is_running() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started && !ended;
}

/* These faults leave no way to reach the other ranks. */
static roost_status check_communicator(MPI_Comm comm) {
  int two_groups = 0;
  if (!mpi_is_running()) {
    return fail(ROOST_ERR_ARGUMENT,
                "roost_context_create belongs between MPI_Init and MPI_Finalize");
  }
  if (comm == MPI_COMM_NULL) return fail(ROOST_ERR_ARGUMENT, "the communicator is MPI_COMM_NULL");
  MPI_Comm_test_inter(comm, &two_groups);
  return two_groups ? fail(ROOST_ERR_ARGUMENT, "the communicator is an intercommunicator")
                    : ROOST_OK;
}

static roost_status join_ranks(roost_context *context, MPI_Comm comm) {
  /* Not on the stack: after a timeout MPI may still write it. */
  static thread_local MPI_Comm duplicate;
  MPI_Request request = MPI_REQUEST_NULL;
  context->comm = MPI_COMM_NULL;
  MPI_Comm_rank(comm, &context->rank);
  MPI_Comm_size(comm, &context->ranks);
  roost_status status = check_mpi(MPI_Comm_idup(comm, &duplicate, &request));
  if (status == ROOST_OK) status = wait_for_requests(context, 1, &request);
  if (status != ROOST_OK) return status;
  context->comm = duplicate;
  MPI_Comm_set_errhandler(context->comm, MPI_ERRORS_RETURN);
  return agreement_open(&context->agreement);
}

static roost_status equip(roost_context *context, const roost_context_options *options) {
  roost_status status = choose_backend(context, options->backend);
  if (status != ROOST_OK) return status;
  backend *processor = context->backend;
  processor->allocate = options->allocate;
  processor->release = options->release;
  processor->user = options->user;
  if (options->scratch_limit) processor->scratch.limit = options->scratch_limit;
  status = choose_transport(context, options->transport);
  return status == ROOST_OK ? route_open(context) : status;
}

/* Ends the open call, and with it the context. */
static void dismantle(roost_context *context) {
  backend *processor = context->backend;
  if (context->transport.ops) context->transport.ops->close(context);
  if (processor) {
    if (!context->transport.abandoned) scratch_unclaim(processor, SCRATCH_ROUTE);
    scratch_trim(processor);
    processor->ops->destroy(processor);
  }
  trace_end();
  /* MPI cannot cancel a collective, so a broken context leaves it the few buffers that it had. */
  if (context->broken) return;
  route_close(context);
  agreement_close(&context->agreement);
  if (!is_cut_off(context)) MPI_Comm_free(&context->comm);
  free(context);
}

roost_status roost_context_create(MPI_Comm comm, const roost_context_options *options,
                                  roost_context **context) {
  if (context) *context = nullptr;
  roost_status status = check_communicator(comm);
  if (status != ROOST_OK) return status;
  roost_context *made = calloc(1, sizeof *made);
  if (!made) return fail(ROOST_ERR_FATAL, "out of host memory");

  roost_context_options chosen = ROOST_CONTEXT_OPTIONS_INIT;
  status = read_options(options, &chosen);
  if (!context) status = fail(ROOST_ERR_ARGUMENT, "the place for the context is null");
  made->timeout = chosen.timeout;
  roost_status joined = join_ranks(made, comm);
  call_identity call = {"roost_context_create", 0, chosen.backend * 16U + chosen.transport,
                        "the back end or the transport"};
  status = call_begin(made, call, joined == ROOST_OK ? status : joined, nullptr);
  if (status == ROOST_OK) status = equip(made, &chosen);
  if (status == ROOST_OK && context) {
    *context = made;
    return call_end(made, status);
  }
  blame_rank(made->rank);
  if (status == ROOST_ERR_FATAL) break_context(made);
  dismantle(made);
  return status;
}

roost_status roost_context_create_f(MPI_Fint comm, const roost_context_options *options,
                                    roost_context **context) {
  return roost_context_create(mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL, options,
                              context);
}

roost_status roost_context_destroy(roost_context **context) {
  if (!context || !*context) return ROOST_OK;
  roost_context *ending = *context;
  roost_status status = ROOST_OK;
  if (ending->tables > 0) {
    status = fail(ROOST_ERR_ARGUMENT, "the context still has %lld table(s); destroy them first",
                  (long long)ending->tables);
  }
  status = call_begin_destroy(ending, (call_identity){.name = "roost_context_destroy"}, status);
  if (status != ROOST_OK) return call_end(ending, status);
  dismantle(ending);
  *context = nullptr;
  return ROOST_OK;
}

roost_status roost_context_set_stream(roost_context *context, void *cuda_stream) {
  if (!context) return null_context();
  context->backend->stream = cuda_stream;
  return ROOST_OK;
}

roost_status roost_context_set_timeout(roost_context *context, double seconds) {
  if (!context) return null_context();
  roost_status status = check_timeout(seconds);
  if (status == ROOST_OK) context->timeout = seconds;
  return status;
}

roost_backend roost_context_backend(const roost_context *context) {
  return context ? context->backend->ops->id : ROOST_BACKEND_HOST;
}

roost_transport roost_context_transport(const roost_context *context) {
  return context ? context->transport.ops->id : ROOST_TRANSPORT_MPI_HOST;
}

const char *roost_context_device(const roost_context *context) {
  return context ? context->backend->device : "";
}

const char *roost_context_fallback(const roost_context *context) {
  return context ? context->fallback : "";
}
