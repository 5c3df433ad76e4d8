# The readers need neither MPI nor the library, so tests and fuzzers can link them alone.
add_library(roost_formats STATIC formats/cells.c formats/npy.c formats/number.c formats/problem.c
            formats/rows.c formats/text_head.c formats/text_rows.c)
target_include_directories(roost_formats INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(roost_formats PUBLIC m)

add_executable(roost_cli build.c census.c dump.c forecast.c info.c input.c job.c main.c options.c
               output.c progress.c query.c relay.c scan.c schema.c session.c sums.c)
target_include_directories(roost_cli PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(roost_cli PRIVATE roost roost_bench roost_formats MPI::MPI_C)

file(RELATIVE_PATH library_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(roost_cli PROPERTIES OUTPUT_NAME roost INSTALL_RPATH_USE_LINK_PATH ON)
set_property(TARGET roost_cli APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${library_from_program}")
install(TARGETS roost_cli)
