# The Fortran module, as the target roost::fortran. It is always an archive: its few procedures
# belong to one compiler, as its .mod file does.

add_library(roost_fortran STATIC roost.f90)
add_library(roost::fortran ALIAS roost_fortran)
set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
set(installed_modules ${CMAKE_INSTALL_INCLUDEDIR}/roost/fortran)
set_target_properties(roost_fortran PROPERTIES
  EXPORT_NAME fortran Fortran_MODULE_DIRECTORY ${modules})
target_include_directories(roost_fortran PUBLIC
  $<BUILD_INTERFACE:${modules}> $<INSTALL_INTERFACE:${installed_modules}>)
target_link_libraries(roost_fortran PUBLIC roost MPI::MPI_Fortran)
if(CMAKE_Fortran_COMPILER_ID STREQUAL "GNU")
  target_compile_options(roost_fortran PRIVATE -std=f2018 -Wall -Wextra)
endif()

install(TARGETS roost_fortran EXPORT roost-fortran)
install(FILES ${modules}/roost.mod DESTINATION ${installed_modules})
install(EXPORT roost-fortran NAMESPACE roost:: FILE roost-fortran-targets.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/roost)

if(NOT ROOST_TESTS)
  return()
endif()

# Apart, because MPICH's Fortran flags would reach the C compiler too.
add_library(fortran_c_side OBJECT tests/c_side.c)
target_link_libraries(fortran_c_side PRIVATE roost)
add_library(fortran_support STATIC tests/support.f90 $<TARGET_OBJECTS:fortran_c_side>)
target_link_libraries(fortran_support PUBLIC roost_fortran)
target_include_directories(fortran_support PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
if(ROOST_CUDA)
  target_link_libraries(fortran_c_side PRIVATE CUDA::cudart_static)
  target_link_libraries(fortran_support PRIVATE CUDA::cudart_static)
endif()
add_executable(fortran_tests tests/test_calls.f90)
add_executable(fortran_timing bench/timing.f90)
foreach(program fortran_tests fortran_timing)
  target_link_libraries(${program} PRIVATE fortran_support)
  set_target_properties(${program} PROPERTIES LINKER_LANGUAGE Fortran)
endforeach()

foreach(backend host cuda)
  foreach(ranks 1 3)
    roost_add_test(NAME fortran.${backend}.${ranks} BACKEND ${backend} RANKS ${ranks} LABELS fortran
                   COMMAND $<TARGET_FILE:fortran_tests> ${backend}-${ranks}.roost)
  endforeach()
endforeach()
roost_add_test(NAME fortran.timing BACKEND host RANKS 1 LABELS fortran
               COMMAND $<TARGET_FILE:fortran_timing> 1000)
