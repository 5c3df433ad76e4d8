#!/usr/bin/env bash
# Submits the scripts of jobs/slurm/, unchanged, to the Slurm of cluster.sh.
#
#   cluster.sh jobs.sh PROGRAM_FOLDER srun|mpirun
set -euo pipefail

here=$(realpath "$(dirname "$0")")
jobs=$here/../../jobs
# shellcheck source=tests/slurm/waiting.sh
source "$here/waiting.sh"
PATH=$(realpath "$1"):$PATH
mpi_flag=pmi2
[[ $("$MPIEXEC_EXECUTABLE" --version) != *Open* ]] || mpi_flag=pmix
export LAUNCHER=$MPIEXEC_EXECUTABLE
[[ $2 == mpirun ]] || LAUNCHER="srun --mpi=$mpi_flag"
mkdir "$TMPDIR/some place"
cd "$TMPDIR/some place"
trap '(($? == 0)) || tail -n 40 ./*.out' EXIT

submit() { sbatch --parsable --output="$1.out" "$jobs/slurm/$1.sh" "${@:2}"; }

# ends_as STATE JOB
ends_as() {
  wait_until queue_is_empty
  [[ $(squeue --noheader --states=all --jobs="$2" --format=%T) == "$1" ]]
}

builds_and_queries() {
  printf '5\n9\n5\n' >"my keys.txt"
  local arguments=("my keys.txt" "my table" "my keys.txt" "my answers" --keep count)
  ends_as COMPLETED "$(submit build_and_query "${arguments[@]}")"
  printf '5\t2\n9\t1\n5\t2\n' | diff - "my answers"
  grep -q '^ranks: *4$' build_and_query.out
}

scales() {
  ends_as COMPLETED "$(submit scaling 4e3 "my rows.csv" --only insert --repeats 1)"
  printf '%s\n' scaling,ranks,keys weak,{1,2,4},4000 strong,1,4000 strong,2,2000 strong,4,1000 |
    diff - <(grep -v ,ceiling- "my rows.csv" | cut -d, -f1,5,6)
}

resumes_on_fewer_ranks() {
  local job saved
  # The first run must not end by itself, so each run reads its number of steps from a file.
  echo 1000000000 >steps
  # shellcheck disable=SC2016 # each rank expands it
  job=$(submit resumable sh -c 'exec resume_tally "my tally" "$(cat steps)" "$1"' sh)
  wait_until grep -qs '^starting at step 0 on 4 ranks' resumable.out
  scontrol update PartitionName=all State=DOWN
  # The time limit sends the same signal, but only on a timer of 30 seconds.
  scancel --batch --signal=USR1 "$job"
  wait_until is_pending "$job"
  saved=$(sed -n 's/^saved before step //p' resumable.out)
  echo $((saved + 3)) >steps
  scontrol update JobId="$job" TasksPerNode=3 NumTasks=3 NumCPUs=3 MinCPUsNode=3
  scontrol update PartitionName=all State=UP
  ends_as COMPLETED "$job"

  grep -q "^starting at step $saved on 3 ranks" resumable.out
  "$jobs/launch.sh" 1 resume_tally unbroken $((saved + 3)) never >expected
  grep -E '^(samples|distinct|sum): ' resumable.out | diff expected -
  [[ -z $(compgen -G 'stop-*') ]]
}

is_pending() { [[ $(squeue --noheader --jobs="$1" --format=%T) == PENDING ]]; }

# MPICH gives each task a world of its own, which roost refuses; Open MPI stops by itself.
refuses_the_wrong_mpi_flag() {
  ends_as FAILED "$(LAUNCHER="srun --mpi=none" submit build_and_query "my keys.txt" wrong a b)"
  [[ ! -e wrong ]]
  [[ $mpi_flag == pmix ]] || grep -q -- --mpi=pmi2 build_and_query.out
}

set -x
builds_and_queries
scales
resumes_on_fewer_ranks
[[ $2 == mpirun ]] || refuses_the_wrong_mpi_flag
