/* The stable partition of a piece by owner, as a counting sort. Each thread counts and places one
 * stretch of the rows. */
#include "host.h"

enum { ROWS_A_THREAD = 1 << 14, COUNTS_A_LINE = 16 };

/* Threads' counts lie in cache lines of their own. */
static size_t counts_a_thread(int owners) { return (size_t)owners + COUNTS_A_LINE; }

size_t host_partition_workspace_size(backend *self, int64_t n, int owners) {
  return (size_t)threads_for(self, n, ROWS_A_THREAD) * counts_a_thread(owners) * sizeof(uint32_t);
}

static uint32_t *counts_of(const partition *piece, int thread) {
  return (uint32_t *)piece->workspace + (size_t)thread * counts_a_thread(piece->owners);
}

/* Leaves each row's owner in its place. */
ROOST_INLINE void count_owners(partition piece, share mine, int key_size) {
  uint32_t *counts = counts_of(&piece, mine.index);
  memset(counts, 0, (size_t)piece.owners * sizeof *counts);
  for (int64_t i = mine.first; i < mine.end; i++) {
    int owner = owner_of_key(piece.keys + i * key_size, key_size, piece.owners);
    piece.places[i] = (uint32_t)owner;
    counts[owner]++;
  }
}

static void count_share(void *work, share mine) {
  const partition *piece = work;
  if (piece->key_size == 4) {
    count_owners(*piece, mine, 4);
  } else if (piece->key_size == 8) {
    count_owners(*piece, mine, 8);
  } else {
    count_owners(*piece, mine, piece->key_size);
  }
}

/* Turns each count into the place of that thread's first row for that owner. */
static void find_starts(const partition *piece, int threads) {
  uint32_t place = 0;
  for (int owner = 0; owner < piece->owners; owner++) {
    piece->starts[owner] = place;
    for (int thread = 0; thread < threads; thread++) {
      uint32_t *count = counts_of(piece, thread) + owner;
      place += *count;
      *count = place - *count;
    }
  }
  piece->starts[piece->owners] = place;
}

static void place_share(void *work, share mine) {
  const partition *piece = work;
  uint32_t *places = piece->places;
  uint32_t *next = counts_of(piece, mine.index);
  for (int64_t i = mine.first; i < mine.end; i++) places[i] = next[places[i]]++;
}

void host_partition(backend *self, const partition *piece) {
  int threads = threads_for(self, piece->n, ROWS_A_THREAD);
  spread(threads, piece->n, count_share, (void *)piece);
  find_starts(piece, threads);
  spread(threads, piece->n, place_share, (void *)piece);
  scatter_rows(self, piece->split_keys, piece->places, piece->keys, piece->n, piece->key_size);
  if (piece->values) {
    scatter_rows(self, piece->split_values, piece->places, piece->values, piece->n,
                 piece->value_size);
  }
}
