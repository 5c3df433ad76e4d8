/* Roost beside Zoltan's distributed directory, which keeps the value as a key's user data. */
#include <zoltan.h>

#include "race.h"

/* A chain for each entry, and no local ids or parts to carry. */
static void *create(int64_t entries) {
  int ranks = 0;
  float version = 0;
  Zoltan_DD_Directory *directory = nullptr;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (Zoltan_Initialize(0, nullptr, &version) != ZOLTAN_OK) return nullptr;
  int status =
      Zoltan_DD_Create(&directory, MPI_COMM_WORLD, sizeof(uint64_t) / sizeof(ZOLTAN_ID_TYPE), 0,
                       sizeof(uint64_t), (int)(entries / ranks), 0);
  return status == ZOLTAN_OK ? directory : nullptr;
}

static bool insert(void *table, int64_t n, const uint64_t *keys, const uint64_t *values) {
  return Zoltan_DD_Update(table, (ZOLTAN_ID_PTR)keys, nullptr, (char *)values, nullptr, (int)n) ==
         ZOLTAN_OK;
}

/* An absent key is a warning. */
static bool find(void *table, int64_t n, const uint64_t *keys, uint64_t *values) {
  int status =
      Zoltan_DD_Find(table, (ZOLTAN_ID_PTR)keys, nullptr, (char *)values, nullptr, (int)n, nullptr);
  return status == ZOLTAN_OK || status == ZOLTAN_WARN;
}

static void destroy(void *table) { Zoltan_DD_Destroy(&(Zoltan_DD_Directory *){table}); }

int main(int argc, char **argv) {
  const struct contender peer = {"Zoltan", true, create, insert, find, destroy};
  return race(argc, argv, &peer);
}
