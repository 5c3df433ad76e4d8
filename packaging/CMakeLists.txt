# What an installation holds, how other builds find it, and the archive made of it.

include(CMakePackageConfigHelpers)

install(TARGETS roost EXPORT roost INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ../include/roost.h TYPE INCLUDE)
install(FILES ../bindings/fortran/roost.f90 DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/roost/fortran)
if(ROOST_CUDA)
  # Users' kernels compile the lookup from these.
  install(FILES ../include/roost_device.cuh TYPE INCLUDE)
  install(DIRECTORY ../src/core DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/roost
          PATTERN *steps.h EXCLUDE)
endif()
if(ROOST_PROGRAM)
  set(data ${CMAKE_INSTALL_DATADIR}/roost)
  install(FILES ../README.md DESTINATION ${data}) # the manual's index
  install(DIRECTORY ../examples ../docs DESTINATION ${data} USE_SOURCE_PERMISSIONS)
  install(DIRECTORY ../jobs/slurm DESTINATION ${data}/jobs USE_SOURCE_PERMISSIONS)
  install(PROGRAMS ../jobs/plot_scaling.py ../jobs/plot_sweeps.py DESTINATION ${data}/jobs)
  install(FILES ../jobs/plotting.py DESTINATION ${data}/jobs)
endif()

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/roost)
install(EXPORT roost NAMESPACE roost:: FILE roost-targets.cmake DESTINATION ${cmake_folder})
configure_file(roost-config.cmake.in roost-config.cmake @ONLY)
write_basic_package_version_file(roost-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/roost-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/roost-config-version.cmake DESTINATION ${cmake_folder})

file(RELATIVE_PATH headers_from_libraries
     ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(archive_needs "")
if(NOT BUILD_SHARED_LIBS)
  # In Libs rather than Libs.private, since there is no shared library to choose instead.
  list(TRANSFORM ROOST_DEPENDENCIES REPLACE "^([^/].*)" "-l\\1" OUTPUT_VARIABLE archive_needs)
  list(TRANSFORM archive_needs REPLACE " " "\\\\ ")
  list(JOIN archive_needs " " archive_needs)
endif()
configure_file(roost.pc.in roost.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/roost.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME roost-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES /\\.git ${PROJECT_SOURCE_DIR}/build ${PROJECT_BINARY_DIR}/)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
