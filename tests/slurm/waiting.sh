# shellcheck shell=bash

# wait_until COMMAND... fails if the command has not succeeded within a minute.
wait_until() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    if ((SECONDS > deadline)); then
      echo "gave up waiting for: $*" >&2
      return 1
    fi
    sleep 0.1
  done
}

queue_is_empty() { [[ -z $(squeue --noheader) ]]; }
