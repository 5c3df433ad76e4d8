# libroost. roost_internal is the same code with its private headers and symbols, for the tests.

add_library(roost_internal OBJECT
  agree.c budget.c calls.c checks.c choice.c context.c groups.c inline.c local.c ordered.c
  rebuild.c sample.c scratch.c shard.c spans.c status.c table.c trace.c
  find_all.c index_of.c number.c view.c
  checkpoint/format.c checkpoint/load.c checkpoint/piece.c checkpoint/save.c
  host/backend.c host/lookup.c host/pages.c host/partition.c host/threads.c host/update.c
  route/combine.c route/exchange.c route/fetch.c route/ledger.c route/negotiate.c route/pieces.c
  route/plan.c route/ranges.c route/rounds.c route/route.c route/timetable.c
  store/blocks.c store/erase.c store/read.c store/rows.c store/runs.c store/store.c store/write.c
  transport/mpi.c)
target_include_directories(roost_internal PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_compile_definitions(roost_internal PRIVATE ROOST_VERSION="${PROJECT_VERSION}")
set(dependencies m pthread)
set(runtime "")

option(ROOST_OPENMP "Let the host back end use threads, if the compiler has OpenMP" ON)
set_property(SOURCE host/threads.c PROPERTY COMPILE_DEFINITIONS _GNU_SOURCE)
if(ROOST_OPENMP)
  find_package(OpenMP COMPONENTS C)
endif()
if(ROOST_OPENMP AND OpenMP_C_FOUND)
  set_property(SOURCE host/threads.c PROPERTY COMPILE_FLAGS ${OpenMP_C_FLAGS})
  list(APPEND dependencies ${OpenMP_C_LIBRARIES})
endif()

if(ROOST_CUDA)
  set(kernels ${PROJECT_SOURCE_DIR}/kernels)
  target_sources(roost_internal PRIVATE
    cuda/backend.c cuda/device.c cuda/group.c cuda/lookup.c cuda/update.c
    ${kernels}/bin_sizes.cu ${kernels}/combine.cu ${kernels}/direct.cu ${kernels}/export.cu
    ${kernels}/group.cu ${kernels}/lookup.cu ${kernels}/merge.cu ${kernels}/pair_sort.cu
    ${kernels}/partition.cu ${kernels}/rebuild.cu ${kernels}/sort.cu ${kernels}/split.cu
    ${kernels}/steps.cu)
  target_include_directories(roost_internal PRIVATE ${kernels})
  # objcopy cannot make g++'s "unique" symbols local.
  target_compile_options(roost_internal PRIVATE
    $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<CXX_COMPILER_ID:GNU>>:-Xcompiler=-fno-gnu-unique>)
  set(runtime CUDA::cudart_static)
  list(APPEND dependencies stdc++ dl rt)
endif()
if(ROOST_NCCL)
  target_sources(roost_internal PRIVATE transport/nccl.c)
  target_include_directories(roost_internal SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  list(APPEND dependencies ${NCCL_LIBRARY})
endif()
target_link_libraries(roost_internal PUBLIC MPI::MPI_C ${runtime} ${dependencies})

# Both forms hold a private CUDA runtime and show no name without the prefix roost_, so a program
# needs no CUDA Toolkit to link, and none of its own names can clash.
set(objects $<TARGET_OBJECTS:roost_internal>)
if(BUILD_SHARED_LIBS)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  add_library(roost SHARED ${objects})
  target_link_libraries(roost PRIVATE ${runtime})
  target_link_options(roost PRIVATE -Xlinker --version-script=${exports})
  set_target_properties(roost PROPERTIES
    LINK_DEPENDS ${exports}
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}
    INSTALL_RPATH_USE_LINK_PATH ON)
else()
  # Beside Clang, CMake picks any lld that it finds, and older ones cannot dissolve section groups.
  if(CMAKE_LINKER MATCHES "lld[^/]*$")
    find_program(gnu_ld ld.bfd REQUIRED NO_CACHE)
  else()
    set(gnu_ld ${CMAKE_LINKER})
  endif()
  # An archive cannot hide what its members share, so it gets a single member.
  add_custom_command(OUTPUT roost.o
    COMMAND ${gnu_ld} -r --force-group-allocation -o roost.o ${objects}
            $<$<BOOL:${runtime}>:$<TARGET_FILE:${runtime}>>
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=roost_* roost.o
    DEPENDS roost_internal ${objects} COMMAND_EXPAND_LISTS VERBATIM)
  add_library(roost STATIC ${CMAKE_CURRENT_BINARY_DIR}/roost.o)
  set_target_properties(roost PROPERTIES LINKER_LANGUAGE C)
endif()
add_library(roost::roost ALIAS roost)
target_include_directories(roost PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# In C++, mpi.h would otherwise bring in bindings that MPI 3 removed, and that need another library.
target_compile_definitions(roost INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(roost PUBLIC MPI::MPI_C PRIVATE ${dependencies})
set(ROOST_DEPENDENCIES ${dependencies} PARENT_SCOPE)
