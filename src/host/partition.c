/* The stable partition of a piece by owner, as a counting sort. */
#include "host.h"

size_t host_partition_workspace_size(backend *self, int64_t n, int owners) {
  (void)self, (void)n;
  return (size_t)owners * sizeof(uint32_t);
}

/* Leaves each row's owner in its place. */
ROOST_INLINE void count_owners(partition piece, int key_size, uint32_t *counts) {
  for (int64_t i = 0; i < piece.n; i++) {
    int owner = owner_of_key(piece.keys + i * key_size, key_size, piece.owners);
    piece.places[i] = (uint32_t)owner;
    counts[owner]++;
  }
}

void host_partition(backend *self, const partition *piece) {
  uint32_t *places = piece->places;
  memset(piece->starts, 0, ((size_t)piece->owners + 1) * sizeof(uint32_t));
  if (piece->key_size == 4) {
    count_owners(*piece, 4, piece->starts);
  } else if (piece->key_size == 8) {
    count_owners(*piece, 8, piece->starts);
  } else {
    count_owners(*piece, piece->key_size, piece->starts);
  }
  self->ops->prefix_sum(self, piece->starts, (int64_t)piece->owners + 1, NULL);

  uint32_t *next = piece->workspace;
  memcpy(next, piece->starts, (size_t)piece->owners * sizeof *next);
  for (int64_t i = 0; i < piece->n; i++) places[i] = next[places[i]]++;
  scatter_rows(self, piece->split_keys, places, piece->keys, piece->n, piece->key_size);
  if (piece->values) {
    scatter_rows(self, piece->split_values, places, piece->values, piece->n, piece->value_size);
  }
}
