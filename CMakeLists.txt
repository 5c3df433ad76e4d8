cmake_minimum_required(VERSION 3.22)

file(STRINGS include/roost.h version_lines REGEX "^#define ROOST_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts . version)
project(roost VERSION ${version} LANGUAGES C
        DESCRIPTION "A hash table spread over a cluster's GPUs")

option(BUILD_SHARED_LIBS "Build libroost as a shared library" ON)
option(ROOST_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(ROOST_WERROR "Treat compiler warnings as errors" OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
find_package(MPI REQUIRED COMPONENTS C)
include(cmake/gpu.cmake)
include(cmake/flags.cmake)

if(ROOST_TESTS)
  enable_testing()
  include(cmake/testing.cmake OPTIONAL)
endif()

add_subdirectory(src)
foreach(part src/bench src/cli tests tests/cli examples)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt AND (ROOST_TESTS OR part MATCHES "^src"))
    add_subdirectory(${part})
  endif()
endforeach()
