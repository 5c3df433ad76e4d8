/* The host back end's work on a shard. */
#ifndef ROOST_HOST_H
#define ROOST_HOST_H

#include "backend.h"
#include "threads.h"

/* Calls a function with the slot shape as a constant, so that each shape gets its own loop. */
#define WITH_SHAPE(shape, function, ...)                           \
  ((shape).size == 4   ? function((slot_shape){4, 4}, __VA_ARGS__) \
   : (shape).word == 4 ? function((slot_shape){4, 8}, __VA_ARGS__) \
   : (shape).size == 8 ? function((slot_shape){8, 8}, __VA_ARGS__) \
                       : function((slot_shape){8, 16}, __VA_ARGS__))

/* Without a branch, for a condition that is chance. */
ROOST_INLINE void store_entry_if(slot_shape shape, char *slot, entry stored, bool wanted) {
  entry discarded;
  char *const places[] = {(char *)&discarded, slot};
  store_entry(shape, places[wanted], stored);
}

size_t host_partition_workspace_size(backend *self, int64_t n, int owners);
void host_partition(backend *self, const partition *piece);

void host_lookup(backend *self, const layout *table, const operation *op, batch queries);
roost_status host_plan_update(backend *self, const layout *table, update_job *job);
roost_status host_update(backend *self, const layout *table, const update_job *job, tally *counts);
void host_rebuild(backend *self, const layout *from, const layout *to, int segment_index);
void host_export_slots(backend *self, const export_arguments *range);

typedef struct {
  backend base;
  tally counts;
  int threads;
  int64_t applied; /* inputs of the job in progress */
} host_backend;

/* How many threads to give n items, if a thread repays its start with least_each of them. */
static inline int threads_for(const backend *self, int64_t n, int64_t least_each) {
  return (int)most(1, least(((const host_backend *)self)->threads, n / least_each));
}

#endif
