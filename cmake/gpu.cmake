# Finds the CUDA Toolkit and NCCL. Sets ROOST_CUDA and ROOST_NCCL to whether each is built in.

set(oldest_cuda 13.0)

include(CheckLanguage)
if(NOT DEFINED ROOST_CUDA)
  check_language(CUDA)
  find_program(nvcc nvcc NO_CACHE)
  if(nvcc AND NOT CMAKE_CUDA_COMPILER)
    unset(CMAKE_CUDA_COMPILER CACHE) # so that the next run looks again
    message(FATAL_ERROR "${nvcc} cannot build a program. Before CUDA 13.4 it refuses GCC 16: name an "
                        "older g++ in CUDAHOSTCXX, or build without GPUs by -DROOST_CUDA=OFF.")
  endif()
endif()
if(CMAKE_CUDA_COMPILER AND NOT DEFINED ROOST_CUDA)
  # CMake learns the version only in enable_language, which cannot be undone.
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE cuda_banner ERROR_QUIET)
  if(cuda_banner MATCHES "release ([0-9]+\\.[0-9]+)" AND CMAKE_MATCH_1 VERSION_LESS oldest_cuda)
    message(WARNING "Roost: building the host back end only. ${CMAKE_CUDA_COMPILER} is of CUDA "
                    "${CMAKE_MATCH_1}, and the CUDA back end needs ${oldest_cuda} or later.")
  else()
    set(cuda_found ON)
  endif()
endif()
option(ROOST_CUDA "Build the CUDA back end" ${cuda_found})

if(ROOST_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Later GPUs compile the PTX that comes with 90.
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90 CACHE STRING "GPU architectures")
    message(STATUS "Roost: building for every GPU. Naming yours is faster: "
                   "-DCMAKE_CUDA_ARCHITECTURES=90")
  endif()
  enable_language(CXX CUDA)
  find_package(CUDAToolkit ${oldest_cuda} REQUIRED)

  set(nccl_hints ${NCCL_ROOT} $ENV{NCCL_ROOT} ${CUDAToolkit_LIBRARY_ROOT} ${CUDAToolkit_TARGET_DIR})
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${nccl_hints} PATH_SUFFIXES include)
  find_library(NCCL_LIBRARY nccl HINTS ${nccl_hints} PATH_SUFFIXES lib lib64)
endif()

option(ROOST_NCCL "Build the NCCL transport if NCCL is found" ON)
if(NOT (ROOST_CUDA AND NCCL_INCLUDE_DIR AND NCCL_LIBRARY))
  set(ROOST_NCCL OFF)
endif()
message(STATUS "Roost: CUDA back end ${ROOST_CUDA}, NCCL transport ${ROOST_NCCL}")
