# libroost. roost_internal is the same code with its private headers and symbols, for the tests.

add_library(roost_internal OBJECT
  agree.c budget.c calls.c choice.c context.c groups.c inline.c local.c ordered.c rebuild.c route.c
  sample.c scratch.c shard.c spans.c status.c table.c
  find_all.c index_of.c number.c view.c
  checkpoint/format.c checkpoint/load.c checkpoint/piece.c checkpoint/save.c
  host/backend.c host/pages.c host/partition.c
  store/blocks.c store/erase.c store/read.c store/runs.c store/store.c store/write.c
  transport/mpi.c)
target_include_directories(roost_internal PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_compile_definitions(roost_internal PRIVATE ROOST_VERSION="${PROJECT_VERSION}")
set(dependencies m)

if(ROOST_CUDA)
  set(kernels ${PROJECT_SOURCE_DIR}/kernels)
  target_sources(roost_internal PRIVATE
    cuda/backend.c cuda/device.c cuda/lookup.c cuda/update.c
    ${kernels}/combine.cu ${kernels}/direct.cu ${kernels}/export.cu ${kernels}/lookup.cu ${kernels}/merge.cu
    ${kernels}/partition.cu ${kernels}/rebuild.cu ${kernels}/sort.cu ${kernels}/split.cu ${kernels}/steps.cu)
  target_include_directories(roost_internal PRIVATE ${kernels})
  list(APPEND dependencies CUDA::cudart_static)
endif()
if(ROOST_NCCL)
  target_sources(roost_internal PRIVATE transport/nccl.c)
  target_include_directories(roost_internal SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  list(APPEND dependencies ${NCCL_LIBRARY})
endif()
target_link_libraries(roost_internal PUBLIC MPI::MPI_C ${dependencies})

add_library(roost $<TARGET_OBJECTS:roost_internal>)
add_library(roost::roost ALIAS roost)
target_include_directories(roost PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(roost PUBLIC MPI::MPI_C PRIVATE ${dependencies})
set_target_properties(roost PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS roost)
install(FILES ${PROJECT_SOURCE_DIR}/include/roost.h TYPE INCLUDE)
if(ROOST_CUDA)
  # Users' kernels compile the lookup from these. In the source tree include/roost/core links here.
  install(FILES ${PROJECT_SOURCE_DIR}/include/roost_device.cuh TYPE INCLUDE)
  install(DIRECTORY core DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/roost
          PATTERN *steps.h EXCLUDE)
endif()
