#!/usr/bin/env bash
# Installs a build into a scratch folder, and uses it as a user would.
#
#   check.sh CMAKE BUILD_FOLDER LIBDIR MPI_C_COMPILER [CUDA_COMPILER FLAG...]
set -euo pipefail

cmake=$1 build=$2 libdir=$3 mpicc=$4
here=$(cd "$(dirname "$0")" && pwd)
launch=$here/../../jobs/launch.sh
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
set -x

# The installed tree must work wherever it is put.
"$cmake" --install "$build" --prefix "$scratch/first place"
prefix="$scratch/second place"
mv "$scratch/first place" "$prefix"
cd "$scratch"

printf '5\n9\n5\n' >keys.txt
"$launch" 2 "$prefix/bin/roost" build keys.txt -o counts.roost --keep count
"$launch" 1 "$prefix/bin/roost" query counts.roost keys.txt >answers.txt
printf '5\t2\n9\t1\n5\t2\n' | diff - answers.txt

for language in "c -std=c11" "c++ -std=c++11"; do
  read -ra flags <<<"-x $language -Wall -Wextra -Wpedantic -Werror -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX"
  "$mpicc" "${flags[@]}" -I"$prefix/include" "$here/user_program.c" -o user_program \
    -L"$prefix/$libdir" -lroost -Wl,-rpath,"$prefix/$libdir"
  "$launch" 2 ./user_program
done

if (($# > 4)); then
  "${@:5}" -std=c++17 -I"$prefix/include" -c "$here/../view_kernels.cu"
fi

nm --dynamic --defined-only "$prefix/$libdir/libroost.so" >symbols.txt
if grep -v ' roost_' symbols.txt; then
  echo "libroost exports the symbols above, which lack its prefix" >&2
  exit 1
fi
