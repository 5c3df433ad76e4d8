add_library(roost_bench STATIC arrays.c bench.c ceilings.c cpu.c exchange.c files.c lines.c
            measure.c multi.c numbering.c options.c partition.c report.c run.c sweeps.c targets.c
            timeline.c trial.c)
target_link_libraries(roost_bench PUBLIC roost PRIVATE m)
target_include_directories(roost_bench PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(roost_bench PRIVATE ROOST_VERSION="${PROJECT_VERSION}")
if(ROOST_CUDA)
  target_sources(roost_bench PRIVATE ${PROJECT_SOURCE_DIR}/kernels/bench/gpu.cu
                 ${PROJECT_SOURCE_DIR}/kernels/bench/view.cu)
  target_link_libraries(roost_bench PRIVATE CUDA::cudart_static)
endif()

# The benchmark checks its own answers; no time is asserted.
if(ROOST_TESTS)
  set(every_line $<TARGET_FILE:roost_cli> bench --all --repeats 1 --folder .)
  roost_add_test(NAME bench.default RANKS 1 LABELS bench COMMAND ${every_line} --keys 30000)
  set_tests_properties(bench.default PROPERTIES RESOURCE_LOCK gpu)
  roost_add_test(NAME bench.host.3 BACKEND host RANKS 3 LABELS bench
                 COMMAND ${every_line} --keys 3000 --outcome --shape packed --csv)
  roost_add_test(NAME bench.timeline.host.2 BACKEND host RANKS 2 LABELS bench
                 COMMAND $<TARGET_FILE:roost_cli> bench --repeats 1 --keys 300000 --timeline)
  set(every_sweep $<TARGET_FILE:roost_cli> bench --sweep all --repeats 1)
  roost_add_test(NAME bench.sweeps RANKS 1 LABELS bench COMMAND ${every_sweep} --keys 10000)
  set_tests_properties(bench.sweeps PROPERTIES RESOURCE_LOCK gpu)
  roost_add_test(NAME bench.sweeps.host.2 BACKEND host RANKS 2 LABELS bench
                 COMMAND ${every_sweep} --keys 1000 --outcome --csv)
endif()
