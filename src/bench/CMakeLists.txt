add_library(roost_bench STATIC bench.c ceilings.c cpu.c lines.c measure.c options.c report.c run.c)
target_link_libraries(roost_bench PUBLIC roost PRIVATE m)
if(ROOST_CUDA)
  target_sources(roost_bench PRIVATE ${PROJECT_SOURCE_DIR}/kernels/bench/gpu.cu)
  target_include_directories(roost_bench PRIVATE ${PROJECT_SOURCE_DIR}/src)
endif()

# The benchmark checks its own answers; no time is asserted.
if(ROOST_TESTS)
  set(every_line $<TARGET_FILE:roost_cli> bench --all --repeats 1)
  roost_add_test(NAME bench.default RANKS 1 LABELS bench COMMAND ${every_line} --keys 30000)
  set_tests_properties(bench.default PROPERTIES RESOURCE_LOCK gpu)
  roost_add_test(NAME bench.host.3 BACKEND host RANKS 3 LABELS bench
                 COMMAND ${every_line} --keys 3000 --outcome --shape packed --csv)
endif()
