# Finds a Fortran compiler and MPI's Fortran modules. Sets ROOST_FORTRAN to whether both are there.

# A project that takes Roost in as a subfolder gets the module if it has enabled Fortran itself.
if(NOT DEFINED ROOST_FORTRAN AND PROJECT_IS_TOP_LEVEL AND NOT CMAKE_C_FLAGS MATCHES "-fsanitize")
  include(CheckLanguage)
  check_language(Fortran)
endif()

if(ROOST_FORTRAN OR (NOT DEFINED ROOST_FORTRAN AND CMAKE_Fortran_COMPILER))
  enable_language(Fortran)
  # Of several MPIs it must be the one that C has.
  string(REGEX REPLACE "mpicc([^/]*)$" "mpifort\\1" sibling "${MPI_C_COMPILER}")
  if(NOT MPI_Fortran_COMPILER AND NOT sibling STREQUAL MPI_C_COMPILER AND EXISTS ${sibling})
    set(MPI_Fortran_COMPILER ${sibling} CACHE FILEPATH "MPI compiler for Fortran" FORCE)
  endif()
  find_package(MPI COMPONENTS Fortran)
  get_filename_component(MPI_Fortran_COMPILER "${MPI_Fortran_COMPILER}" PROGRAM) # as for C
endif()
option(ROOST_FORTRAN "Build the Fortran module" ${MPI_Fortran_HAVE_F08_MODULE})
if(ROOST_FORTRAN AND NOT MPI_Fortran_HAVE_F08_MODULE)
  message(FATAL_ERROR "ROOST_FORTRAN needs an MPI with mpi_f08 for ${CMAKE_Fortran_COMPILER}")
endif()
message(STATUS "Roost: Fortran module ${ROOST_FORTRAN}")
