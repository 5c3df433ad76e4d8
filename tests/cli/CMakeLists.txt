add_executable(roost_format_tests check.c test_npy.c test_numbers.c test_text.c)
target_link_libraries(roost_format_tests PRIVATE roost_formats)
roost_add_test(NAME program.formats LABELS program COMMAND $<TARGET_FILE:roost_format_tests>)

add_executable(save_plain_tables save_plain_tables.c)
target_link_libraries(save_plain_tables PRIVATE roost)

# These take ROOST_BACKEND and ROOST_TRANSPORT from CTest's environment.
function(add_program_test script)
  foreach(ranks ${ARGN})
    roost_add_test(NAME program.${script}.${ranks} LABELS program COMMAND
                   ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh $<TARGET_FILE_DIR:roost_cli> ${ranks})
    set_tests_properties(program.${script}.${ranks} PROPERTIES PROCESSORS ${ranks} RESOURCE_LOCK gpu)
  endforeach()
endfunction()
add_program_test(answers 1 2 3 4)
add_program_test(columns 1 2 3 4)
add_program_test(keep_all 1 2 3 4)
add_program_test(types 3)
add_program_test(files 3)
add_program_test(usage 2)

find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_FOUND)
  roost_add_test(NAME program.slow_relay BACKEND host LABELS program COMMAND ${Python3_EXECUTABLE}
                 ${CMAKE_CURRENT_SOURCE_DIR}/slow_relay.py $<TARGET_FILE:roost_cli>)
endif()
