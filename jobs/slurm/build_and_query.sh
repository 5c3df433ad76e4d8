#!/usr/bin/env bash
# Builds a table from a file and looks up the keys of another, on one rank a GPU.
#
#   sbatch [OPTION]... build_and_query.sh INPUT TABLE QUERIES ANSWERS [BUILD_OPTION]...
#
# roost must be on the path. LAUNCHER is srun by default; "srun --mpi=pmix" and mpirun also do.
# Every rank sees all its node's GPUs, because NCCL needs to reach them, and Roost picks its own.
#SBATCH --job-name=roost-build
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --gpu-bind=none
#SBATCH --time=30
set -euo pipefail

usage="usage: sbatch build_and_query.sh INPUT TABLE QUERIES ANSWERS [BUILD_OPTION]..."
input=${1:?$usage} table=${2:?$usage} queries=${3:?$usage} answers=${4:?$usage}
read -ra launcher <<<"${LAUNCHER:-srun} -n $((SLURM_JOB_NUM_NODES * SLURM_NTASKS_PER_NODE))"

"${launcher[@]}" roost info
"${launcher[@]}" roost build "$input" -o "$table" "${@:5}"
"${launcher[@]}" roost query "$table" "$queries" -o "$answers"
