#!/usr/bin/env bash
# Builds Roost and runs its tests. Those that need a GPU are skipped where there is none.
#
#   jobs/test.sh [-DCMAKE_OPTION=VALUE]... [CTEST_OPTION]...      for example: -L host
#
# ROOST_BUILD_DIR names the build folder; by default it is build/ in the repository.
# shellcheck source=jobs/setup.sh
source "$(dirname "$0")/setup.sh"

folder=${ROOST_BUILD_DIR:-$ROOST_ROOT/build}
cmake_options=()
while [[ ${1:-} == -D*=* ]]; do
  cmake_options+=("$1")
  shift
done

configure "$folder" -DROOST_TESTS=ON "${cmake_options[@]}"
build "$folder"
ctest --test-dir "$folder" --output-on-failure --no-tests=error "$@"
