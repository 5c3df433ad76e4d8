#!/usr/bin/env bash
# Builds Roost, counts the edges that leave each node of a made-up graph on 4 ranks, queries the
# counts on 3, and checks them against awk's. Uses the GPU if there is one.
#
# ROOST_BUILD_DIR names the build folder; by default it is build-quickstart/ in the repository.
# shellcheck source=jobs/setup.sh
source "$(dirname "$0")/setup.sh"

folder=${ROOST_BUILD_DIR:-$ROOST_ROOT/build-quickstart}
roost=$folder/bin/roost
data=$folder/quickstart
edges=1000000
nodes=100000
missing=()

step() { printf '\n== %s\n' "$*"; }

# on RANKS ARGUMENT... shows a roost command, then runs it.
on() {
  echo "\$ mpirun -n $1 roost ${*:2}" >&2
  "$ROOST_ROOT/jobs/launch.sh" "$1" "$roost" "${@:2}"
}

# Fills in `missing`, and `architectures` with those of this machine's GPUs, such as "80;90".
inspect_machine() {
  local capabilities release
  if capabilities=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null); then
    architectures=$(tr -d . <<<"$capabilities" | awk '$1 >= 75' | sort -nu | paste -sd ';')
    [[ -n $architectures ]] || missing+=("a GPU of compute capability 7.5 or later")
  elif grep -qsx 0x10de /sys/bus/pci/devices/*/vendor; then
    missing+=("a working NVIDIA driver: there is an NVIDIA device, but nvidia-smi does not see it")
  else
    missing+=("an NVIDIA GPU and its driver")
  fi
  release=$(nvcc --version 2>/dev/null |
    awk -F '[ .,]+' '/ release / { print $5 * 100 + $6 }' || true)
  ((${release:-0} >= 1300)) || missing+=("nvcc, from the CUDA Toolkit 13.0 or later")
}

build_roost() {
  local options=(-DROOST_CUDA=OFF)
  if ((${#missing[@]} == 0)); then
    # A GPU that is newer than the toolkit runs the PTX of the newest one that the toolkit knows.
    local newest
    newest=$(nvcc --list-gpu-arch | tr -dc '0-9\n' | sort -n | tail -n 1)
    ((${architectures##*;} <= newest)) || architectures=$newest
    options=(-DROOST_CUDA=ON "-DCMAKE_CUDA_ARCHITECTURES=$architectures")
  fi
  configure "$folder" -DROOST_TESTS=OFF "${options[@]}" --log-level=WARNING
  build "$folder"
  if grep -q '^NCCL_.*-NOTFOUND$' "$folder/CMakeCache.txt"; then
    missing+=("NCCL (install libnccl-dev, or set NCCL_ROOT); without it, ranks talk through MPI")
  fi
}

# Low nodes get many edges and high ones few or none, as in a real graph.
make_input() {
  awk -v edges=$edges -v nodes=$nodes 'BEGIN {
    print "from\tto"
    for (i = 0; i < edges; i++) printf "%d\t%d\n", nodes * rand() ^ 4, nodes * rand()
  }' >edges.txt
  seq 0 $((nodes - 1)) >nodes.txt
  awk 'NR == FNR { count[$1]++; next } { print $1 "\t" ($1 in count ? count[$1] : "-") }' \
    edges.txt nodes.txt >expected.txt
}

step "Building in $folder"
inspect_machine
build_roost
mkdir -p "$data"
roost=$(realpath "$roost")
cd "$data"

step "Counting the $edges edges of $PWD/edges.txt"
make_input
on 4 build edges.txt -o degrees.roost --keep count
on 3 query degrees.roost nodes.txt -o degrees.txt
head -n 3 degrees.txt
cmp degrees.txt expected.txt || die "the answers in $PWD/degrees.txt differ from expected.txt"

step "What it ran on"
on 4 info | tee info.txt

step "All $nodes answers are right"
if grep -qi '^back end:* *cuda' info.txt; then
  echo "The CUDA back end ran, on the GPU."
else
  echo "The host back end ran, on the CPU; the fallback line above says why."
fi
((${#missing[@]} == 0)) || printf 'Missing for the full GPU path: %s\n' "${missing[@]}"
