# shellcheck shell=bash
# What the end-to-end tests share. Each is run as: SCRIPT PROGRAM_FOLDER RANKS
set -euo pipefail

launch=$(realpath "$(dirname "$0")/../../jobs/launch.sh")
programs=$(realpath "$1")
ranks=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Open MPI otherwise waits for seconds after a rank has failed.
export OMPI_MCA_odls_base_sigkill_timeout=0

fail() {
  echo "FAILED at line ${BASH_LINENO[-2]}: $*" >&2
  cat err >&2
  exit 1
}

# exits STATUS COMMAND... leaves the command's output in `out` and `err`.
exits() {
  local status=0
  "${@:2}" >out 2>err </dev/null || status=$?
  if ((status != $1)) && [[ ${ROOST_BACKEND:-} == cuda ]] &&
    ! "$launch" "$ranks" "$programs/roost" info >/dev/null; then
    echo "skipped: this back end or transport cannot be had here"
    exit 77
  fi
  ((status == $1)) || fail "${*:2} exited with $status, not $1"
}

roost() { exits 0 "$launch" "$ranks" "$programs/roost" "$@"; }

# says TEXT: the last command's standard error has it, and only once however many ranks ran.
says() { [[ $(grep -cF -- "$1" err) == 1 ]] || fail "expected one message with: $1"; }

# refuses TEXT ARGUMENT...
refuses() {
  exits 1 "$launch" "$ranks" "$programs/roost" "${@:2}"
  says "$1"
}

# prints LINE...: the whole of the last command's standard output, with spaces for its tabs.
prints() { printf '%s\n' "$@" | tr ' ' '\t' | diff - out || fail "other output"; }

# shows LINE: it is one of the lines of the last command's standard output.
shows() { grep -qxF -- "$1" out || fail "expected the line: $1"; }
