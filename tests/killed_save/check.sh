#!/usr/bin/env bash
# Kills a save on two ranks at each step of either rank. The file must stay whole, earlier or new.
#
#   check.sh KILLED_SAVE
set -euo pipefail
program=$1
launch=$(dirname "$0")/../../jobs/launch.sh
folder=$(mktemp -d "$PWD/killed-XXXXXX")
trap 'rm -rf "$folder"' EXIT
export OMPI_MCA_odls_base_sigkill_timeout=0

fail() {
  cat "$folder/errors" >&2
  echo "$0: $*" >&2
  exit 1
}

version=0 earlier=0 kills=0 replaced=0 status=0
# save [RANK STEP] also checks what the run before it left.
save() {
  local was_killed=$((status != 0)) found
  status=0
  found=$("$launch" 2 "$program" "$folder/table" $((version + 1)) "$@" 2>"$folder/errors") || status=$?
  found=${found%%$'\n'*}
  [[ $found == "$version" || ($was_killed == 1 && $found == "$earlier") ]] ||
    fail "version $version was saved over $earlier, and the file gives: $found"
  [[ $status == 0 || $status == 137 ]] || fail "exit status $status"
  replaced=$((replaced + (was_killed && found == version)))
  kills=$((kills + (status != 0)))
  earlier=$found version=$((version + 1))
}

save
for rank in 0 1; do
  step=0
  until save $rank $((step++)) && ((status == 0)); do :; done
done
save
# Only the sync of the folder comes after the new file has its name.
((kills > 10 && replaced == 1)) || fail "$kills saves were killed, $replaced after the renaming"
echo "$kills saves were killed, and each left a whole file."
