# Programs to copy from. This folder also builds by itself, against an installed Roost:
#
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX
#   cmake --build build-examples && ctest --test-dir build-examples

if(NOT TARGET roost::roost)
  cmake_minimum_required(VERSION 4.4)
  project(roost_examples LANGUAGES C)
  set(CMAKE_C_STANDARD 23)
  find_package(roost REQUIRED)
  enable_testing()

  # Only a program with kernels of its own needs CUDA.
  include(CheckLanguage)
  if(roost_CUDA)
    check_language(CUDA)
  endif()
  if(CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_STANDARD 20)
    set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "GPU architectures")
    enable_language(CUDA)
  endif()

  if(roost_FORTRAN)
    check_language(Fortran)
  endif()
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
    find_package(roost REQUIRED) # now with roost::fortran
  endif()
endif()

# add_example(SOURCE [CUDA_ONLY])
function(add_example source)
  cmake_path(GET source STEM example)
  add_executable(${example} ${source})
  target_link_libraries(${example} PRIVATE roost::roost m)
  set(program $<TARGET_FILE:${example}>)
  set(check ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${example})

  if(PROJECT_NAME STREQUAL "roost_examples")
    add_test(NAME ${example} COMMAND ${check}
             ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 ${MPIEXEC_PREFLAGS} ${program})
    set_tests_properties(${example} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
    if(ARGN)
      set_tests_properties(${example} PROPERTIES ENVIRONMENT ROOST_BACKEND=cuda)
    endif()
    return()
  endif()

  # Roost's own build tries each back end on several rank counts.
  set(backends host host host cuda)
  set(rank_counts 1 3 4 3)
  if(ARGN)
    set(backends cuda cuda)
    set(rank_counts 1 3)
  endif()
  foreach(backend ranks IN ZIP_LISTS backends rank_counts)
    set(name example.${example}.${backend}.${ranks})
    roost_add_test(NAME ${name} BACKEND ${backend} LABELS example
                   COMMAND ${check} ${ROOST_LAUNCH} ${ranks} ${program})
    set_tests_properties(${name} PROPERTIES PROCESSORS ${ranks})
  endforeach()
endfunction()

add_example(count_kmers.c)
add_example(match_faces.c)
add_example(resume_tally.c)
add_example(voxel_neighbours.c)
if(CMAKE_CUDA_COMPILER_LOADED)
  add_example(follow_particles.cu CUDA_ONLY)
endif()
if(TARGET roost::fortran)
  add_example(number_edges.f90)
  target_link_libraries(number_edges PRIVATE roost::fortran)
endif()
