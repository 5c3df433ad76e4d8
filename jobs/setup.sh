#!/usr/bin/env bash
# Gets a machine ready to build Roost. Run it by itself, or source it for its functions.
# On Debian and Ubuntu it installs the packages that are missing; elsewhere it names them.
set -euo pipefail

ROOST_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

have() { command -v "$1" >/dev/null; }

die() {
  echo "$0: $*" >&2
  exit 1
}

# shellcheck disable=SC2034 # for the scripts that source this one
SANITIZER_FLAGS="-O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all"

install_packages() {
  local as_root=()
  have apt-get || return 1
  if ((EUID != 0)); then
    have sudo || return 1
    as_root=(sudo)
  fi
  echo "Installing $*"
  "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "$@"
}

# need COMMAND:PACKAGE... installs the Debian package of each command that is missing. An
# absolute path, such as a header's, may stand for the command.
need() {
  local pair commands=() packages=()
  for pair in "$@"; do
    { have "${pair%%:*}" || [[ $pair == /* && -e ${pair%%:*} ]]; } && continue
    commands+=("${pair%%:*}")
    packages+=("${pair#*:}")
  done
  ((${#packages[@]})) || return 0

  local advice="install or load these, then run this again: ${commands[*]}"
  advice+=" (Debian's packages: ${packages[*]})"
  install_packages "${packages[@]}" || die "$advice"
}

need_build_tools() {
  # Debian's are too old. CMake checks the versions.
  { have "${CC:-cc}" && have cmake; } || die "install or load GCC 16 and CMake 4.4"
  need make:make mpicc:libopenmpi-dev "${MPIEXEC_EXECUTABLE:-mpirun}:openmpi-bin"
  # NVIDIA's installers leave nvcc off the path.
  if ! have nvcc && [[ -x ${CUDA_HOME:-/usr/local/cuda}/bin/nvcc ]]; then
    PATH+=:${CUDA_HOME:-/usr/local/cuda}/bin
  fi
}

# Sets PYTHON_TOOLS to the programs of a virtual environment for the tests and the linters.
need_python_tools() {
  PYTHON_TOOLS=$ROOST_ROOT/build-python/bin
  need python3:python3-venv
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
  need "$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h:python3-dev"
  python3 -m venv "${PYTHON_TOOLS%/bin}"
  "$PYTHON_TOOLS/pip" install --quiet --requirement "$ROOST_ROOT/.ci/requirements.txt"
}

# configure FOLDER [CMAKE_OPTION]...
configure() {
  cmake -S "$ROOST_ROOT" -B "$@" ${MPIEXEC_EXECUTABLE:+"-DMPIEXEC_EXECUTABLE=$MPIEXEC_EXECUTABLE"}
}

# build FOLDER [BUILD_OPTION]...
build() { cmake --build "$@" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"; }

need_build_tools
