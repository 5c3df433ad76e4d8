# A user's project in one language. It finds an installed Roost, or fetches the one at ROOST_URL.
cmake_minimum_required(VERSION 4.4)
project(user LANGUAGES ${LANGUAGE})

if(ROOST_URL)
  include(FetchContent)
  FetchContent_Declare(roost GIT_REPOSITORY ${ROOST_URL} GIT_TAG main)
  FetchContent_MakeAvailable(roost)
else()
  find_package(roost 0.1 REQUIRED)
endif()

add_executable(user_program user_program.c)
set_source_files_properties(user_program.c PROPERTIES LANGUAGE ${LANGUAGE})
target_link_libraries(user_program PRIVATE roost::roost)
