/* The host back end's work on a shard. */
#ifndef ROOST_HOST_H
#define ROOST_HOST_H

#include "backend.h"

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
  int64_t applied; /* inputs of the job in progress */
} host_backend;

#endif
