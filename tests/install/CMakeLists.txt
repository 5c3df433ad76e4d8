# The tests build this themselves; the target tells editors and linters how.
add_library(user_program OBJECT EXCLUDE_FROM_ALL user_project/user_program.c)
target_link_libraries(user_program PRIVATE roost)

if(ROOST_CUDA)
  list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_includes)
  set(cuda_compile ${CMAKE_CUDA_COMPILER} ${mpi_includes})
endif()
set(tools ${CMAKE_COMMAND} ${MPI_C_COMPILER})
roost_add_test(NAME install.archive BACKEND host LABELS install TIMEOUT 600
               COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/archive.sh ${tools} ${PROJECT_BINARY_DIR}
                       ${CMAKE_INSTALL_LIBDIR} ${cuda_compile})
roost_add_test(NAME install.fetched BACKEND host LABELS install TIMEOUT 600
               COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fetched.sh ${tools})
