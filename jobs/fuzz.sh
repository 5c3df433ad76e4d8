#!/usr/bin/env bash
# Fuzzes the readers with libFuzzer, under AddressSanitizer and UndefinedBehaviorSanitizer.
#
#   jobs/fuzz.sh SECONDS [text|npy|checkpoint]...       SECONDS of processor time for each
#
# Inputs that reach new code are kept in build-fuzz/corpus for the next run. One that fails is left
# in build-fuzz; give its name to build-fuzz/bin/fuzz_READER to see the failure again.
# ROOST_FUZZ_DIR names another folder.
# shellcheck source=jobs/setup.sh
source "$(dirname "$0")/setup.sh"

[[ ${1:-} =~ ^[1-9][0-9]*$ ]] || die "usage: SECONDS [text|npy|checkpoint]..."
seconds=$1
shift
(($#)) || set -- text npy checkpoint
folder=${ROOST_FUZZ_DIR:-$ROOST_ROOT/build-fuzz}

need clang-22:clang-22
[[ -n $(find "$(clang-22 -print-resource-dir)" -name 'libclang_rt.fuzzer*') ]] ||
  install_packages libclang-rt-22-dev || die "clang lacks libFuzzer"
configure "$folder" -DROOST_CUDA=OFF -DCMAKE_C_COMPILER=clang-22 -DCMAKE_BUILD_TYPE=None \
  "-DCMAKE_C_FLAGS=$SANITIZER_FLAGS -fsanitize=fuzzer-no-link" >/dev/null
build "$folder" --target "${@/#/fuzz_}" >/dev/null

# The last four bytes of an input stand for the command line.
seed_text() {
  printf '1 10\n-2 2.5\n3\t1e-3\n\0\0\0\0' >plain
  printf '\357\273\277Title\r\nid,"weight\n(kg)"\r\n"1","2,5"\r\n# no\r\n-7,nan,x\0\0\0\0' >saved
  printf 'sep=;\n1;2,5;3;4\n\n18446744073709551615;-inf;0x10;1d3\n\6\0\0\0' >semicolons
  printf '%%%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 .5\n\5\0\0\0' >matrix
}

seed_npy() {
  local type order
  for type in '|i1' '<u2' '>i4' '<u8' '<f2' '>f4' '<f8' '<f16'; do
    for order in True False; do
      printf "{'descr': '%s', 'fortran_order': $order, 'shape': (%d, 2), }\n%064d\0\0\0\0" \
        "$type" $((32 / ${type:2})) 0 >"${type:1}$order"
    done
  done
  printf "\223NUMPY\1\0\67\0{'descr': '<i2', 'fortran_order': False, 'shape': (1,)}ab\2\0\0\0" >whole
}

seed_checkpoint() { cp "$ROOST_ROOT"/tests/saved/*.roost .; }

# Open MPI never frees some of its memory. The checkpoint target counts the library's itself.
export OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self
for reader in "$@"; do
  corpus=$folder/corpus/$reader log=$folder/$reader.log leaks=1
  [[ $reader != checkpoint ]] || leaks=0
  mkdir -p "$corpus"
  (cd "$corpus" && "seed_$reader")
  # libFuzzer's own limit counts the clock's time, which says little on a busy machine.
  ASAN_OPTIONS=detect_leaks=$leaks ROOST_FUZZ_SECONDS=$seconds "$folder/bin/fuzz_$reader" "$corpus" \
    -max_len=8192 -timeout=600 -artifact_prefix="$folder/$reader-" -print_final_stats=1 2>"$log" ||
    { tail -n 60 "$log" && die "fuzzing the $reader reader found a fault"; }
  echo "$reader: $(sed -n 's/^stat::number_of_executed_units: *//p' "$log") inputs in $seconds s, no fault"
done
