#!/usr/bin/env bash
# Starts several ranks of a program, also where they outnumber the cores or the GPUs.
#
#   [ROOST_BACKEND=...] [ROOST_TRANSPORT=...] jobs/launch.sh RANKS PROGRAM [ARGUMENT]...
#
# MPIEXEC_EXECUTABLE (mpirun), MPIEXEC_NUMPROC_FLAG (-n) and MPIEXEC_PREFLAGS choose the launcher.
# Without a batch system all ranks are on this machine, and their traffic stays on it.
set -euo pipefail

if (($# < 2)) || [[ ! $1 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 RANKS PROGRAM [ARGUMENT]..." >&2
  exit 2
fi
ranks=$1
shift
launcher=${MPIEXEC_EXECUTABLE:-mpirun}
read -ra flags <<<"${MPIEXEC_PREFLAGS:-}"

# Open MPI's settings go through the environment, where other MPI libraries ignore them and the
# caller's own take precedence.
default() { export "$1=${!1:-$2}"; }

default OMPI_ALLOW_RUN_AS_ROOT 1
default OMPI_ALLOW_RUN_AS_ROOT_CONFIRM 1
if [[ ${ROOST_TRANSPORT:-} == mpi-device ]]; then
  # Some builds have CUDA support but leave it off. One that lacks it crashes when asked for it.
  info=$("$(dirname "$(command -v "$launcher")")/ompi_info" --parsable --all 2>/dev/null || true)
  if [[ $info == *built_with_cuda_support:value:true* ]]; then
    default OMPI_MCA_opal_cuda_support 1
  fi
fi

if [[ -z ${SLURM_JOB_ID:-}${PBS_JOBID:-}${LSB_JOBID:-} && ${launcher##*/} != srun ]]; then
  default OMPI_MCA_rmaps_base_oversubscribe 1                  # Open MPI 4
  default PRTE_MCA_rmaps_default_mapping_policy :oversubscribe # Open MPI 5
  default OMPI_MCA_hwloc_base_binding_policy none
  default PRTE_MCA_hwloc_default_binding_policy none
  default OMPI_MCA_mpi_yield_when_idle 1
  default OMPI_MCA_oob_tcp_if_include lo
  default OMPI_MCA_pml ob1
  # Naming what to leave out keeps shared memory under each of its names: vader, sm and smcuda.
  default OMPI_MCA_btl ^tcp,openib,ofi,uct,usnic
  default OMP_NUM_THREADS $(($(nproc) > ranks ? $(nproc) / ranks : 1))

  gpus=$(nvidia-smi --list-gpus 2>/dev/null | grep -c '^GPU' || true)
  if [[ ${ROOST_TRANSPORT:-} == nccl ]] && ((ranks > gpus)); then
    # NCCL refuses two ranks on one GPU of one host, so each rank poses as a host of its own.
    default NCCL_SOCKET_IFNAME lo
    default NCCL_IB_DISABLE 1
    # shellcheck disable=SC2016 # each rank expands it
    set -- sh -c 'NCCL_HOSTID=roost-$$ exec "$@"' sh "$@"
  fi
fi

exec "$launcher" "${MPIEXEC_NUMPROC_FLAG:--n}" "$ranks" "${flags[@]}" "$@"
