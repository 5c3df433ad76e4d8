# shellcheck shell=bash
# What the tests of packaging share. Each is run as: SCRIPT CMAKE MPI_C_COMPILER [ARGUMENT]...
set -euo pipefail

PATH=$(dirname "$1"):$PATH
# shellcheck disable=SC2034 # for the scripts that source this one
mpicc=$2
here=$(cd "$(dirname "$0")" && pwd)
root=$here/../..
launch=$root/jobs/launch.sh
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# need_tool COMMAND skips the test without it.
need_tool() {
  command -v "$1" >/dev/null && return
  echo "skipped: there is no $1"
  exit 77
}

# run_user_project LANGUAGE CMAKE_OPTION...
run_user_project() {
  cmake -S "$here/user_project" -B "user-$1" -DLANGUAGE="$1" "${@:2}"
  cmake --build "user-$1"
  "$launch" 2 "user-$1/user_program"
}

# check_exports FOLDER: the libroost in it, shared or static, shows only names with its prefix.
check_exports() {
  if [[ -e $1/libroost.so ]]; then
    nm --defined-only --dynamic "$1/libroost.so"
  else
    nm --defined-only --extern-only "$1/libroost.a"
  fi | awk 'NF == 3 { print $3 }' >symbols.txt
  grep -qx roost_insert symbols.txt
  if grep -v '^roost_' symbols.txt; then
    echo "libroost exports the symbols above, which lack its prefix" >&2
    exit 1
  fi
}
