# Language standards and warnings, for every target of this project.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_compile_definitions(
  $<$<COMPILE_LANGUAGE:C>:_DEFAULT_SOURCE>
  OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX
  ROOST_WITH_CUDA=$<BOOL:${ROOST_CUDA}>
  ROOST_WITH_NCCL=$<BOOL:${ROOST_NCCL}>)
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wstrict-prototypes>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>"
  $<$<COMPILE_LANGUAGE:CUDA>:--threads=0>) # a file's architectures compile side by side
if(ROOST_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-Werror>
                      $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
endif()
