#!/usr/bin/env bash
# Packs a build, unpacks it elsewhere, and uses it in each way that a user would.
#
#   archive.sh CMAKE MPI_C_COMPILER BUILD_FOLDER LIBDIR [CUDA_COMPILER FLAG...]
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
need_tool pkg-config
prefix="$scratch/some place"
libraries=$prefix/$4
set -x

cpack --config "$3/CPackConfig.cmake" -B packed
mkdir "$prefix"
tar -xf packed/roost-*.tar.gz -C "$prefix" --strip-components=1
rm -r packed
check_exports "$libraries"

printf '5\n9\n5\n' >keys.txt
"$launch" 2 "$prefix/bin/roost" build keys.txt -o counts.roost --keep count
"$launch" 1 "$prefix/bin/roost" query counts.roost keys.txt >answers.txt
printf '5\t2\n9\t1\n5\t2\n' | diff - answers.txt

# shellcheck disable=SC2162 # pkg-config escapes spaces with backslashes
read -a roost_flags <<<"$(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --cflags --libs roost)"
for language in "c -std=c11" "c++ -std=c++11"; do
  read -ra flags <<<"-x $language -Wall -Wextra -Wpedantic -Werror -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX"
  "$mpicc" "${flags[@]}" "$here/user_project/user_program.c" -x none -o user_program \
    "${roost_flags[@]}" -Wl,-rpath,"$libraries"
  "$launch" 2 ./user_program
done

run_user_project C -DCMAKE_PREFIX_PATH="$prefix"
run_user_project CXX -DCMAKE_PREFIX_PATH="$prefix"

cmake -S "$prefix/share/roost/examples" -B examples -DCMAKE_PREFIX_PATH="$prefix" \
  -DMPIEXEC_EXECUTABLE="$launch" -DMPIEXEC_NUMPROC_FLAG=
cmake --build examples
ctest --test-dir examples --output-on-failure --no-tests=error

if (($# > 4)); then
  "${@:5}" -std=c++17 -I"$prefix/include" -c "$root/tests/view_kernels.cu"
fi
