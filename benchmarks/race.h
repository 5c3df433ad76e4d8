/* Times Roost's host back end and one peer on the same random 8+8 entries, turn about. */
#ifndef ROOST_BENCHMARKS_RACE_H
#define ROOST_BENCHMARKS_RACE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each call is collective over MPI_COMM_WORLD, and only insert and find are timed. */
struct contender {
  const char *name;
  bool distributed;
  /* An empty table with room for this many entries over all ranks, or null. */
  void *(*create)(int64_t entries);
  bool (*insert)(void *table, int64_t n, const uint64_t *keys, const uint64_t *values);
  /* The values are zero beforehand, and an absent key's must be afterwards. */
  bool (*find)(void *table, int64_t n, const uint64_t *keys, uint64_t *values);
  void (*destroy)(void *table);
};

/* The whole program: PROGRAM [ENTRIES [ROUNDS]]. Returns its exit status. */
int race(int argc, char **argv, const struct contender *peer);

#ifdef __cplusplus
}
#endif

#endif
