file(GLOB harness_sources CONFIGURE_DEPENDS harness/*.c)
add_library(harness OBJECT ${harness_sources})
target_link_libraries(harness PUBLIC roost MPI::MPI_C m ${CMAKE_DL_LIBS})
set_source_files_properties(harness/fingerprints.c harness/mishaps.c harness/placement.c
  harness/routing.c harness/watch.c PROPERTIES
  INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/src)

# One program holds every case, because starting a process on a GPU takes seconds.
file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
add_executable(roost_tests ${test_sources})
target_link_libraries(roost_tests PRIVATE harness)
if(ROOST_CUDA)
  target_sources(roost_tests PRIVATE view_kernels.cu)
  target_link_libraries(harness PUBLIC CUDA::cudart_static)
endif()
if(ROOST_NCCL)
  target_include_directories(harness SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
endif()

foreach(ranks 1 2 3 4)
  roost_add_test(NAME library.host.${ranks} BACKEND host RANKS ${ranks} LABELS library
                 COMMAND $<TARGET_FILE:roost_tests>)
endforeach()
foreach(transport nccl mpi-device mpi-host)
  foreach(ranks 1 2 4)
    roost_add_test(NAME library.cuda.${transport}.${ranks} BACKEND cuda TRANSPORT ${transport}
                   RANKS ${ranks} LABELS library COMMAND $<TARGET_FILE:roost_tests>)
  endforeach()
endforeach()

# A hash that is even over 2 or 4 owners may still be uneven over 6 or 8.
foreach(ranks 6 8)
  roost_add_test(NAME library.host.${ranks}.skew BACKEND host RANKS ${ranks} LABELS library
                 COMMAND $<TARGET_FILE:roost_tests> skew --exclude skew.all_ranks_count_one_key)
endforeach()

# What the shared library does not export is tested on the same objects.
add_executable(gpu_ids internal/gpu_ids.c)
target_link_libraries(gpu_ids PRIVATE roost_internal)
roost_add_test(NAME library.gpu_ids LABELS library host COMMAND $<TARGET_FILE:gpu_ids>)

add_executable(killed_save killed_save/save.c)
target_link_libraries(killed_save PRIVATE roost)
roost_add_test(NAME library.killed_save BACKEND host LABELS library
               COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/killed_save/check.sh $<TARGET_FILE:killed_save>)

add_subdirectory(fuzz)
add_subdirectory(stress)

# Cases that are quick even with many more ranks than cores.
roost_add_test(NAME library.host.64 BACKEND host RANKS 64 LABELS library
               COMMAND $<TARGET_FILE:roost_tests> --scale tiny route.overlapping* route.a_short*
                       rounds.an_ordered* rounds.a_crowded* route.find_all_sends*
                       number.ordered_batches*
                       reports.only_the_payload* skew.all_ranks_count_one_key)
