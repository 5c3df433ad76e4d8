#!/usr/bin/env bash
# The command line, and how the program was launched.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"

misused() {
  exits 2 "$launch" "$ranks" "$programs/roost" "${@:2}"
  says "$1"
  [[ ! -s out ]] || fail "wrong usage wrote to standard output"
}
has_line() { [[ $(grep -cE -- "$1" out) == 1 ]] || fail "expected one line like: $1"; }

misused "Usage: roost COMMAND"
misused 'no command "biuld"' biuld
misused "build needs -o TABLE" build in.txt
misused 'not "mean"' build in.txt -o t --keep mean
misused '--key takes column numbers from 1 to 4096, not "0"' query t in.txt --key 0
misused "need a value" build in.txt -o t --keep all --value none
misused "--key takes at most 8 columns" build in.txt -o t --key 1,2,3,4,5,6,7,8,9
misused "dump has no option --keep" dump t --keep sum
misused "--unsorted takes no argument" dump t --unsorted=yes
misused "-o needs an argument" dump t -o
misused "unknown option '-x'" bench -xy
misused "unknown option '-c'" bench --csv -cy
misused "unknown option '--cvs'" bench --cvs

roost --version
has_line '^roost [0-9]+\.[0-9]+\.[0-9]+$'
roost --help
has_line '^  bench '
roost build --help
has_line '^ +--keep RULE'

roost info
has_line "^back end: +${ROOST_BACKEND:-(host|cuda)}$"
has_line "^transport: +${ROOST_TRANSPORT:-[a-z-]+}$"
for ((rank = 0; rank < ranks; rank++)); do has_line "^rank $rank: +[^ ]+, (CPU|GPU)"; done
has_line '^exchange: +[0-9.]*[1-9][0-9.]* GB/s .*; data checked$'

# Without a launcher, as a task of srun with the wrong --mpi is, and as a batch script runs it.
if [[ -z ${SLURM_JOB_ID:-} ]]; then
  exits 1 env SLURM_STEP_NUM_TASKS=4 "$programs/roost" info
  says "--mpi=pmix"
  exits 0 env SLURM_NTASKS=4 "$programs/roost" info
  SLURM_STEP_NUM_TASKS=4 ranks=1 roost info
fi
