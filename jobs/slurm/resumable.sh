#!/usr/bin/env bash
# Runs a program for longer than the time limit. Five minutes before the limit the program is told
# to save, and the job goes back into the queue, to resume on however many nodes it then gets.
#
#   sbatch [OPTION]... resumable.sh PROGRAM [ARGUMENT]...
#
# The program gets one more argument: the name of a file. When that file appears, it is to save its
# tables and exit with status 75. examples/resume_tally.c does so. A file reaches the program under
# any launcher and at any moment of its start, which a signal does not.
#
# LAUNCHER is srun by default; "srun --mpi=pmix" and mpirun also do.
#SBATCH --job-name=roost-resumable
#SBATCH --nodes=1-4
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --gpu-bind=none
#SBATCH --time=4:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

: "${1:?usage: sbatch resumable.sh PROGRAM [ARGUMENT]...}"
unfinished=75
stop_file=$PWD/stop-$SLURM_JOB_ID-${SLURM_RESTART_COUNT:-0}
trap 'touch "$stop_file"' USR1
trap 'rm -f "$stop_file"' EXIT
# The environment is that of the submission, but scontrol update may have changed the job since.
read -r SLURM_NTASKS_PER_NODE < <(squeue --noheader --jobs="$SLURM_JOB_ID" --Format=NTPerNode)
read -ra launcher <<<"${LAUNCHER:-srun} -n $((SLURM_JOB_NUM_NODES * SLURM_NTASKS_PER_NODE))"

# The shell takes a signal only while it is in `wait`, which then returns before the program ends.
"${launcher[@]}" "$@" "$stop_file" &
program=$!
while kill -0 $program 2>/dev/null; do wait $program || true; done
status=0
wait $program || status=$?

((status == unfinished)) || exit $status
rm -f "$stop_file"
scontrol requeue "$SLURM_JOB_ID"
