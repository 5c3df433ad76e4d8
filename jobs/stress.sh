#!/usr/bin/env bash
# Runs what CI cannot: tests that need a large GPU, or a long time.
#
#   jobs/stress.sh [STEP]...        all steps by default; one that fails does not stop the rest
#
#   scale      one rank: past 2^31 keys and 2^32 slots, a full GPU, a large checkpoint, the soak
#   ranks      over NCCL: a transfer past 2 GiB, the soak on four ranks, and NCCL that fails
#   thorough   one rank: every variant of the cases that a GPU otherwise takes a sample of
#   faults     three ranks on the host: every allocation of every call fails in turn
#   memcheck, initcheck, synccheck, racecheck        under compute-sanitizer
#   sm75, sm80 the code for older GPUs, built as PTX and run on this one
#   fuzz       ten minutes for each reader
#
# Each step builds what it needs. To use programs that were built elsewhere, name their build folder
# in ROOST_BUILT, or for sm75 and sm80 in ROOST_BUILT_75 and ROOST_BUILT_80. The checkpoint takes
# 5 GB in the working directory.
# shellcheck disable=SC2317 # the steps are called by their names
set -euo pipefail
jobs=$(cd "$(dirname "$0")" && pwd)
all_steps=(scale ranks thorough faults memcheck initcheck synccheck racecheck sm75 sm80 fuzz)
export ROOST_BACKEND=${ROOST_BACKEND:-cuda}

# find_programs GIVEN_FOLDER OWN_FOLDER [CMAKE_OPTION]... sets bin.
find_programs() {
  bin=$1/bin
  [[ -z $1 ]] || return 0
  # shellcheck source=jobs/setup.sh
  source "$jobs/setup.sh"
  bin=$ROOST_ROOT/$2/bin
  configure "${bin%/bin}" -DROOST_TESTS=ON "${@:3}" >/dev/null
  build "${bin%/bin}" --target roost_tests roost_stress
}

usual_programs() { find_programs "${ROOST_BUILT:-}" build; }

# on RANKS COMMAND... notes a failure and goes on, since each run has its own findings to give.
on() {
  "$jobs/launch.sh" "$@" || {
    local result=$?
    ((status == 1)) || status=$((result == 77 ? 77 : 1))
  }
}

step_scale() {
  usual_programs
  on 1 "$bin/roost_stress" --timeout 600
}

step_ranks() {
  usual_programs
  [[ $ROOST_BACKEND == host ]] || export ROOST_TRANSPORT=${ROOST_TRANSPORT:-nccl}
  on 2 "$bin/roost_stress" 'scale.one_rank_sends*'
  on 4 "$bin/roost_stress" soak
  on 2 "$bin/roost_tests" --timeout 30 hangs
}

step_thorough() {
  usual_programs
  on 1 "$bin/roost_tests" --thorough --timeout 600 crowding faults hot_keys memory model
}

step_faults() {
  usual_programs
  ROOST_BACKEND=host ROOST_TRANSPORT=mpi-host on 3 "$bin/roost_tests" --thorough --timeout 0 faults memory
}

# Some cases make CUDA calls fail on purpose, which is no finding.
sanitize() {
  usual_programs
  local tool=(compute-sanitizer --tool "$1" --error-exitcode 1 --report-api-errors no --print-limit 20)
  on 1 "${tool[@]}" "$bin/roost_stress" --scale tiny --timeout 900 paths
  on 1 "${tool[@]}" "$bin/roost_tests" --scale tiny --timeout 900 "${@:2}"
}

step_memcheck() { sanitize memcheck --exclude streams; }
step_initcheck() { sanitize initcheck --exclude streams; }
step_synccheck() { sanitize synccheck --exclude streams; }
step_racecheck() { sanitize racecheck answers equal_keys 'model.*_ones'; }

older_gpu() {
  local given=ROOST_BUILT_$1
  find_programs "${!given:-}" "build-sm$1" "-DCMAKE_CUDA_ARCHITECTURES=$1-virtual"
  on 1 "$bin/roost_stress" --timeout 600 paths
  on 1 "$bin/roost_tests" --timeout 600
}

step_sm75() { older_gpu 75; }
step_sm80() { older_gpu 80; }
step_fuzz() { "$jobs/fuzz.sh" 600; }

(($#)) || set -- "${all_steps[@]}"
for step in "$@"; do
  [[ " ${all_steps[*]} " == *" $step "* ]] && continue
  echo "usage: $0 [STEP]..., where a step is one of: ${all_steps[*]}" >&2
  exit 2
done

summary=() failed=0
for step in "$@"; do
  echo "==== $step"
  start=$SECONDS
  # Not in a condition, where bash would let the step go on after a failed build.
  set +e
  (
    set -e
    status=0
    "step_$step"
    exit $status
  )
  case $? in
    0) verdict=passed ;;
    77) verdict=skipped ;;
    *) verdict=FAILED failed=1 ;;
  esac
  set -e
  summary+=("$step: $verdict, $((SECONDS - start)) s")
done
printf '%s\n' "==== summary" "${summary[@]}"
exit $failed
