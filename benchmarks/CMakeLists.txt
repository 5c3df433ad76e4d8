# The host back end beside its peers. Debian: libboost1.81-dev and libtrilinos-zoltan-dev.

enable_language(CXX)
find_path(BOOST_INCLUDE_DIR boost/unordered/unordered_flat_map.hpp REQUIRED)
find_path(ZOLTAN_INCLUDE_DIR zoltan.h PATH_SUFFIXES trilinos REQUIRED)
find_library(ZOLTAN_LIBRARY NAMES trilinos_zoltan zoltan REQUIRED)

add_library(race OBJECT race.c)
target_include_directories(race PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(race PUBLIC roost)

add_executable(race_boost boost.cpp)
target_include_directories(race_boost SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
target_link_libraries(race_boost PRIVATE race)

add_executable(race_zoltan zoltan.c)
target_include_directories(race_zoltan SYSTEM PRIVATE ${ZOLTAN_INCLUDE_DIR})
target_link_libraries(race_zoltan PRIVATE race ${ZOLTAN_LIBRARY})
