# These link only with clang, so they are built on request: see jobs/fuzz.sh.
function(add_fuzzer reader library)
  add_executable(fuzz_${reader} EXCLUDE_FROM_ALL ${reader}.c fuzz.c ${ARGN})
  target_link_libraries(fuzz_${reader} PRIVATE ${library})
  target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
endfunction()
add_fuzzer(text roost_formats blocks.c ${PROJECT_SOURCE_DIR}/src/cli/input.c)
add_fuzzer(npy roost_formats blocks.c ${PROJECT_SOURCE_DIR}/src/cli/input.c)
add_fuzzer(checkpoint roost_internal)
