# Registers tests that run on several ranks. They start through jobs/launch.sh, which takes its
# launcher from MPIEXEC_EXECUTABLE, MPIEXEC_NUMPROC_FLAG and MPIEXEC_PREFLAGS; srun will do.

enable_testing()

set(ROOST_LAUNCH ${PROJECT_SOURCE_DIR}/jobs/launch.sh)
list(JOIN MPIEXEC_PREFLAGS " " launcher_flags)
set(ROOST_LAUNCH_ENVIRONMENT
    "MPIEXEC_EXECUTABLE=${MPIEXEC_EXECUTABLE}"
    "MPIEXEC_NUMPROC_FLAG=${MPIEXEC_NUMPROC_FLAG}"
    "MPIEXEC_PREFLAGS=${launcher_flags}")

# roost_add_test(NAME name [BACKEND host|cuda] [TRANSPORT nccl|mpi-device|mpi-host] [RANKS n]
#                [TIMEOUT seconds] [LABELS label...] COMMAND program argument...)
# With RANKS the command is started on that many ranks. Without, it runs once, and may itself call
# ${ROOST_LAUNCH} N PROGRAM. Exit status 77 means skipped.
function(roost_add_test)
  cmake_parse_arguments(PARSE_ARGN test "" "NAME;BACKEND;TRANSPORT;RANKS;TIMEOUT" "LABELS;COMMAND")
  if(test_RANKS)
    list(PREPEND test_COMMAND ${ROOST_LAUNCH} ${test_RANKS})
  endif()
  if(NOT test_TIMEOUT)
    set(test_TIMEOUT 300)
  endif()
  set(environment ${ROOST_LAUNCH_ENVIRONMENT}
      ROOST_BACKEND=${test_BACKEND} ROOST_TRANSPORT=${test_TRANSPORT})
  list(FILTER environment EXCLUDE REGEX "^ROOST_.*=$")
  list(APPEND test_LABELS ${test_BACKEND} ${test_TRANSPORT})

  add_test(NAME ${test_NAME} COMMAND ${test_COMMAND})
  set_tests_properties(${test_NAME} PROPERTIES
    ENVIRONMENT "${environment}" LABELS "${test_LABELS}" TIMEOUT ${test_TIMEOUT} SKIP_RETURN_CODE 77)
  if(test_RANKS)
    set_tests_properties(${test_NAME} PROPERTIES PROCESSORS ${test_RANKS})
  endif()
  if(test_BACKEND STREQUAL "cuda")
    set_tests_properties(${test_NAME} PROPERTIES RESOURCE_LOCK gpu)
  endif()
endfunction()
