# Cases that fill a large GPU. On the host, and below --scale full, they run in a small version.
add_executable(roost_stress loads.c test_paths.c test_scale.c test_soak.c work.c)
target_include_directories(roost_stress PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(roost_stress PRIVATE harness)
if(ROOST_CUDA)
  target_sources(roost_stress PRIVATE work_kernel.cu)
endif()

foreach(ranks 1 2)
  roost_add_test(NAME stress.host.${ranks} BACKEND host RANKS ${ranks} LABELS stress
                 COMMAND $<TARGET_FILE:roost_stress>)
endforeach()
