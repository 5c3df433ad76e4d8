# The manual's samples in compiled languages. bindings/python runs those in Python.

find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND OR NOT BUILD_SHARED_LIBS)
  return()
endif()

set(samples ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/samples.py)
set(link_roost -L$<TARGET_FILE_DIR:roost> -Wl,-rpath,$<TARGET_FILE_DIR:roost> -lroost)
separate_arguments(c_flags UNIX_COMMAND "${CMAKE_C_FLAGS}")
roost_add_test(NAME docs.c BACKEND host LABELS docs
               COMMAND ${samples} c ${MPI_C_COMPILER} ${c_flags} -std=c23 -Wall -Wextra -Werror
                       -I${PROJECT_SOURCE_DIR}/include ${link_roost} -lm)
if(ROOST_CUDA)
  list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_includes)
  roost_add_test(NAME docs.cuda LABELS docs
                 COMMAND ${samples} cuda ${CMAKE_CUDA_COMPILER} -std=c++17 -DOMPI_SKIP_MPICXX
                         -I${PROJECT_SOURCE_DIR}/include ${mpi_includes})
endif()
if(TARGET roost_fortran)
  roost_add_test(NAME docs.fortran BACKEND host LABELS docs fortran
                 COMMAND ${samples} fortran ${MPI_Fortran_COMPILER}
                         -I$<TARGET_PROPERTY:roost_fortran,Fortran_MODULE_DIRECTORY>
                         $<TARGET_FILE:roost_fortran> ${link_roost})
endif()
