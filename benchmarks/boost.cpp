/* Roost beside boost::unordered_flat_map. */
#include <boost/unordered/unordered_flat_map.hpp>

#include "race.h"

using flat_map = boost::unordered_flat_map<uint64_t, uint64_t>;

/* Filling it once takes the page faults out of the timing, as Roost's are. */
static void *create(int64_t entries) {
  auto *map = new flat_map;
  map->reserve(static_cast<size_t>(entries));
  for (int64_t i = 0; i < entries; i++) map->try_emplace(static_cast<uint64_t>(i), 0);
  map->clear();
  return map;
}

static bool insert(void *table, int64_t n, const uint64_t *keys, const uint64_t *values) {
  flat_map &map = *static_cast<flat_map *>(table);
  for (int64_t i = 0; i < n; i++) map.try_emplace(keys[i], values[i]);
  return true;
}

static bool find(void *table, int64_t n, const uint64_t *keys, uint64_t *values) {
  const flat_map &map = *static_cast<const flat_map *>(table);
  for (int64_t i = 0; i < n; i++) {
    auto found = map.find(keys[i]);
    values[i] = found == map.end() ? 0 : found->second;
  }
  return true;
}

static void destroy(void *table) { delete static_cast<flat_map *>(table); }

int main(int argc, char **argv) {
  const contender peer = {"Boost", false, create, insert, find, destroy};
  return race(argc, argv, &peer);
}
