#!/usr/bin/env bash
# Runs a command beside a throw-away Slurm: one node of 8 CPUs and 4 made-up GPUs. All of it lives
# in a network namespace with nothing but loopback, so it can reach no real cluster.
#
#   cluster.sh COMMAND [ARGUMENT]...
set -euo pipefail
PATH+=:/usr/sbin

if [[ $1 != --isolated ]]; then
  if ! hash slurmctld slurmd sbatch munged ip || ! unshare --net --uts true; then
    echo "skipped: this needs Slurm's daemons, munge, iproute2, and root for a network namespace"
    exit 77
  fi
  exec unshare --net --uts "$0" --isolated "$@"
fi
shift
# Open MPI 5 needs the node to have the machine's name, and MPICH needs that name to resolve.
hostname localhost
ip link set lo up
# The resolver answers only once there is an address besides 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

unset "${!SLURM_@}" "${!SBATCH_@}" "${!SRUN_@}"
home=$(mktemp -d)
chmod 755 "$home"
mkdir "$home/state" "$home/spool"
export SLURM_CONF=$home/slurm.conf TMPDIR=$home
export OMPI_MCA_btl=^tcp,openib,ofi,uct,usnic OMPI_MCA_pml=ob1 OMPI_MCA_oob_tcp_if_include=lo \
  OMPI_MCA_btl_vader_backing_directory=$home OMPI_MCA_hwloc_base_binding_policy=none \
  PRTE_MCA_hwloc_default_binding_policy=none \
  OMPI_MCA_mpi_yield_when_idle=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# A requeued job waits for cred_expire and then for the scheduler: minutes, by default.
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$home/munge.socket,cred_expire=5
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MailProg=/bin/true
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
TmpFS=$home
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
GresTypes=gpu
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=4000 Gres=gpu:4
PartitionName=all Nodes=ALL Default=YES
END
for gpu in 0 1 2 3; do ln -s /dev/null "$home/gpu$gpu"; done
echo "Name=gpu File=$home/gpu[0-3]" >"$home/gres.conf"

# shellcheck source=tests/slurm/waiting.sh
source "$(dirname "$0")/waiting.sh"
node_is_idle() { [[ $(sinfo --noheader --format=%t) == idle ]]; }

daemons=()
stop_cluster() {
  local status=$? daemon
  set +e
  ((status == 0)) || tail -n 20 "$home"/slurm*.log
  scancel --partition=all && wait_until queue_is_empty
  for daemon in "${daemons[@]}"; do kill "$daemon" && wait "$daemon"; done
  rm -rf "$home"
  exit $status
}
trap stop_cluster EXIT

# They stop in the reverse order.
start_daemon() {
  "$@" >"$home/$1.log" 2>&1 &
  daemons=($! "${daemons[@]}")
}

mungekey --create --keyfile="$home/munge.key"
start_daemon munged --foreground --key-file="$home/munge.key" --socket="$home/munge.socket" \
  --pid-file="$home/munged.pid" --seed-file="$home/munge.seed"
wait_until test -S "$home/munge.socket"
start_daemon slurmctld -D
start_daemon slurmd -D -N localhost
wait_until node_is_idle

"$@"
