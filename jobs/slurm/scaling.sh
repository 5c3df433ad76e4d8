#!/usr/bin/env bash
# Runs roost bench on 1, 2, 4... GPUs, up to the job's all, and writes the rows as one CSV file.
# In weak scaling each rank brings KEYS keys; in strong scaling the ranks divide that many.
#
#   sbatch [OPTION]... scaling.sh KEYS CSV [BENCH_OPTION]...
#   plot_scaling.py CSV -o scaling.svg
#
# roost must be on the path. LAUNCHER is srun by default; "srun --mpi=pmix" and mpirun also do.
#SBATCH --job-name=roost-scaling
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --gpu-bind=none
#SBATCH --time=60
set -euo pipefail

usage="usage: sbatch scaling.sh KEYS CSV [BENCH_OPTION]..."
keys=$(LC_ALL=C printf %.0f "${1:?$usage}") csv=${2:?$usage}
# 4-byte keys would run out on many ranks.
bench=(roost bench --csv --key-size 8 "${@:3}")
read -ra launcher <<<"${LAUNCHER:-srun}"
per_node=$SLURM_NTASKS_PER_NODE

# Prints 1, 2, 4... and last the limit itself.
doubling_to() {
  local count
  for ((count = 1; count < $1; count *= 2)); do echo $count; done
  echo "$1"
}

# measure SCALING NODES RANKS_A_NODE adds a run's rows, each with the kind of scaling in front.
measure() {
  local ranks=$(($2 * $3)) share=$keys placement=()
  [[ $1 == weak ]] || share=$((keys / ranks))
  # mpirun fills one node after another, where srun would spread the ranks over all.
  [[ ${launcher[0]##*/} != srun ]] || placement=(--nodes="$2" --ntasks-per-node="$3")
  local heading='1s/^/scaling,/'
  [[ ! -s $csv ]] || heading=1d
  "${launcher[@]}" -n $ranks "${placement[@]}" "${bench[@]}" --keys "$share" |
    sed -e "$heading" -e "1!s/^/$1,/" >>"$csv"
}

: >"$csv"
for scaling in weak strong; do
  for ranks in $(doubling_to "$per_node"); do measure $scaling 1 "$ranks"; done
  for nodes in $(doubling_to "$SLURM_JOB_NUM_NODES" | tail -n +2); do
    measure $scaling "$nodes" "$per_node"
  done
done
