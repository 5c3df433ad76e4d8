#!/usr/bin/env bash
# A C project takes Roost in with FetchContent, from a git repository made of these sources.
# It gets a static library, without CUDA so that the test is short.
#
#   fetched.sh CMAKE MPI_C_COMPILER
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
need_tool git
set -x

git init --quiet --initial-branch=main origin
git -C "$root" --git-dir="$scratch/origin/.git" --work-tree=. add .
git -C origin -c user.name=test -c user.email=test@localhost commit --quiet --message Sources

run_user_project C -DROOST_URL="file://$scratch/origin" -DROOST_CUDA=OFF -DMPI_C_COMPILER="$mpicc"
check_exports user-C/_deps/roost-build/src
