#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): for
                     // RTLD_NEXT.
#include "mishaps.h"

#include "cuda/gpu.h"
#include "stand_in.h"

static struct {
  mishap planned;
  bool struck, gpus_differ;
  int communicators;
  int64_t collectives;
} state;

void plan_mishap(mishap planned, bool on_this_rank) {
  MPI_Barrier(MPI_COMM_WORLD);
  state.planned = planned;
  state.struck = false;
  if (!on_this_rank) state.planned.at = 0;
}

bool end_mishap() {
  state.planned.at = 0;
  if (!(state.struck && state.planned.stalls)) MPI_Barrier(MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &state.struck, 1, MPI_C_BOOL, MPI_LOR, MPI_COMM_WORLD);
  return state.struck;
}

/* Whether this call is to fail. */
static bool fails(unsigned call) {
  state.collectives += call == AT_COLLECTIVE;
  if (!(state.planned.at & call) || state.planned.after-- > 0) return false;
  state.planned.at = 0;
  state.struck = true;
  if (state.planned.stalls) MPI_Barrier(MPI_COMM_WORLD);
  return !state.planned.stalls;
}

void pretend_gpus_differ(bool on) { state.gpus_differ = on; }

int nccl_communicators() { return state.communicators; }

int64_t collectives_started() { return state.collectives; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own names.
STANDS_IN int MPI_Isend(const void *data, int count, MPI_Datatype type, int peer, int tag,
                        MPI_Comm comm, MPI_Request *request) {
  return fails(AT_SEND) ? MPI_ERR_OTHER : PMPI_Isend(data, count, type, peer, tag, comm, request);
}

STANDS_IN int MPI_Iallreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                             MPI_Comm comm, MPI_Request *request) {
  if (fails(AT_COLLECTIVE)) return MPI_ERR_OTHER;
  return PMPI_Iallreduce(from, to, count, type, op, comm, request);
}

STANDS_IN int MPI_Ialltoall(const void *from, int sent, MPI_Datatype sent_type, void *to, int count,
                            MPI_Datatype type, MPI_Comm comm, MPI_Request *request) {
  if (fails(AT_COLLECTIVE)) return MPI_ERR_OTHER;
  return PMPI_Ialltoall(from, sent, sent_type, to, count, type, comm, request);
}

STANDS_IN int MPI_Iallgather(const void *from, int sent, MPI_Datatype sent_type, void *to,
                             int count, MPI_Datatype type, MPI_Comm comm, MPI_Request *request) {
  const bool of_gpus = from == MPI_IN_PLACE && type == MPI_BYTE && count == sizeof(gpu_id);
  if (of_gpus && fails(AT_GPU_IDS)) return MPI_ERR_OTHER;
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  if (of_gpus && state.gpus_differ) memcpy((gpu_id *)to + rank, &rank, sizeof rank);
  return PMPI_Iallgather(from, sent, sent_type, to, count, type, comm, request);
}

#if ROOST_WITH_NCCL
#include <dlfcn.h>
#include <nccl.h>

/* Declares `real`, which points to NCCL's own function of this name. */
#define FIND_REAL(name)                          \
  typeof(name) *real = nullptr;                  \
  void *const address = dlsym(RTLD_NEXT, #name); \
  memcpy((void *)&real, (const void *)&address, sizeof real)

STANDS_IN ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int ranks, ncclUniqueId id,
                                              int rank, ncclConfig_t *config) {
  FIND_REAL(ncclCommInitRankConfig);
  if (fails(AT_NCCL_START)) return ncclSystemError;
  state.communicators++;
  return real(comm, ranks, id, rank, config);
}

/* NCCL asks itself for errors as well, but only within the calls of a group. */
static bool in_group;

STANDS_IN ncclResult_t ncclGroupEnd() {
  FIND_REAL(ncclGroupEnd);
  const ncclResult_t result = real();
  in_group = false;
  return result;
}

STANDS_IN ncclResult_t ncclGroupStart() {
  FIND_REAL(ncclGroupStart);
  in_group = true;
  return real();
}

STANDS_IN ncclResult_t ncclSend(const void *data, size_t count, ncclDataType_t type, int peer,
                                ncclComm_t comm, cudaStream_t stream) {
  FIND_REAL(ncclSend);
  return fails(AT_SEND) ? ncclSystemError : real(data, count, type, peer, comm, stream);
}

STANDS_IN ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *progress) {
  FIND_REAL(ncclCommGetAsyncError);
  const ncclResult_t result = real(comm, progress);
  if (!in_group && *progress == ncclSuccess && fails(AT_NCCL_PROGRESS)) *progress = ncclRemoteError;
  return result;
}
#endif
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
