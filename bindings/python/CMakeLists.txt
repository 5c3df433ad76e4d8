# The Python package. pip builds it through pyproject.toml; other builds only test it.

# An interpreter can load neither an archive nor a sanitized library.
if(NOT (SKBUILD OR ROOST_TESTS) OR NOT BUILD_SHARED_LIBS OR CMAKE_C_FLAGS MATCHES "-fsanitize")
  return()
endif()

find_package(Python3 3.10 COMPONENTS Interpreter Development.Module)
if(NOT Python3_FOUND AND SKBUILD)
  message(FATAL_ERROR "Roost needs Python's headers; Debian has them in python3-dev")
elseif(NOT Python3_FOUND)
  message(STATUS "Roost: no Python tests; they need Python 3.10 or later, with its headers")
  return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/roost)
add_library(roost_python MODULE
  extension/arrays.c extension/batch.c extension/module.c extension/objects.c
  extension/signature.c)
target_compile_definitions(roost_python PRIVATE Py_LIMITED_API=0x030A0000)
# A call is mostly calls into Python, so their cost shows beside a GPU's find.
target_compile_options(roost_python PRIVATE -fno-plt)
set_property(TARGET roost_python PROPERTY INTERPROCEDURAL_OPTIMIZATION ON)
target_link_libraries(roost_python PRIVATE roost Python3::Module)
set_target_properties(roost_python PROPERTIES
  PREFIX "" OUTPUT_NAME _batch SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)

if(SKBUILD)
  # A wheel holds no links, so the library gets one plain name.
  set_property(TARGET roost PROPERTY VERSION)
  set_property(TARGET roost PROPERTY SOVERSION)
  # A process has one NCCL, and PyTorch fails to load after an older one than pip installed for it.
  set_property(TARGET roost PROPERTY INSTALL_RPATH $ORIGIN/../nvidia/nccl/lib)
  install(TARGETS roost roost_python LIBRARY DESTINATION roost COMPONENT python)
  return()
endif()

execute_process(COMMAND ${Python3_EXECUTABLE} -c "import mpi4py, numpy, pytest"
                RESULT_VARIABLE modules_missing ERROR_QUIET)
if(modules_missing)
  message(STATUS "Roost: no Python tests; they need a Python3_EXECUTABLE with mpi4py, numpy, pytest")
  return()
endif()

# The rest of the package as pip lays it out, in links.
file(GLOB sources CONFIGURE_DEPENDS roost/*.py)
file(MAKE_DIRECTORY ${package})
foreach(file ${sources} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libroost.so)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

set(python ${CMAKE_COMMAND} -E env PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR} ${Python3_EXECUTABLE})
foreach(backend host cuda)
  foreach(ranks 1 3)
    roost_add_test(NAME python.${backend}.${ranks} BACKEND ${backend} RANKS ${ranks} LABELS python
                   COMMAND ${python} -m pytest -qx -rs -p no:cacheprovider
                           ${CMAKE_CURRENT_SOURCE_DIR}/tests)
  endforeach()
endforeach()
roost_add_test(NAME python.timing BACKEND host RANKS 1 LABELS python
               COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/bench/timing.py
                       --keys 1000 --repeats 3)
roost_add_test(NAME docs.python BACKEND host LABELS docs python
               COMMAND ${python} ${PROJECT_SOURCE_DIR}/tests/docs/samples.py python)
