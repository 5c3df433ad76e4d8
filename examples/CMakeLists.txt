# Programs to copy from. They use nothing but roost::roost and its installed headers.

foreach(example count_kmers match_faces voxel_neighbours)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE roost::roost m)
endforeach()
if(CMAKE_CUDA_COMPILER_LOADED)
  add_executable(follow_particles follow_particles.cu)
  target_link_libraries(follow_particles PRIVATE roost::roost)
endif()

function(add_example_test example backend)
  foreach(ranks ${ARGN})
    set(name example.${example}.${backend}.${ranks})
    roost_add_test(NAME ${name} BACKEND ${backend} LABELS example COMMAND
                   ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${example}
                   ${ROOST_LAUNCH} ${ranks} $<TARGET_FILE:${example}>)
    set_tests_properties(${name} PROPERTIES PROCESSORS ${ranks})
  endforeach()
endfunction()

foreach(example count_kmers match_faces voxel_neighbours)
  add_example_test(${example} host 1 3 4)
  add_example_test(${example} cuda 3)
endforeach()
if(TARGET follow_particles)
  add_example_test(follow_particles cuda 1 3)
endif()
