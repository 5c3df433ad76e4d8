/* The launchers of all kernels. Each queues work and returns; a failure is kept in the queue. */
#ifndef ROOST_KERNELS_H
#define ROOST_KERNELS_H

#include <cuda_runtime_api.h>

#include "core/rows.h"
#include "core/steps.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  cudaStream_t stream;
  int processors;    /* streaming multiprocessors */
  int shared_bytes;  /* the most that a block can get */
  int cache_bytes;   /* second-level */
  bool starts_early; /* whether the kernels were compiled for launch_early */
  cudaError_t error; /* the first */
} gpu_queue;

static inline void note_result(gpu_queue *queue, cudaError_t result) {
  if (queue->error == cudaSuccess) queue->error = result;
}

/* Each file of kernels announces one of them at start-up. */
void register_module(const void *kernel);

void launch_step(gpu_queue *queue, step_id step, const void *arguments, int64_t n);
void launch_row_copy(gpu_queue *queue, const row_copy *rows);
/* Moves the counts to pinned memory, and zeroes them. */
void launch_publish(gpu_queue *queue, tally *counts, tally *published);

size_t sort_workspace_size(gpu_queue *queue, int64_t n);
void launch_sort(gpu_queue *queue, label_sort *sort);
void launch_pair_sort(gpu_queue *queue, pair_sort *sort);
void launch_prefix_sum(gpu_queue *queue, uint32_t *numbers, int64_t n, void *workspace);
void launch_long_prefix_sum(gpu_queue *queue, int64_t *numbers, int64_t n, void *workspace);

size_t partition_workspace_size(gpu_queue *queue, int64_t n, int owners);
void launch_partition(gpu_queue *queue, const partition *given);

void launch_rebuild(gpu_queue *queue, const layout *from, const layout *to, int segment_index,
                    tally *counts);
void launch_export(gpu_queue *queue, const export_arguments *range);

/* ---- The streamed path: sort a batch by hash, then walk the table once ---- */

/* A record is an input in the form of a slot, tagged with its hash. A batch's records lie in one
   array: in sets of bins, and in a spill list for what a bin or a page could not take. */
typedef struct {
  slot_shape shape;
  char *records;
  uint32_t *origins; /* optional: each record's place in the batch */
  uint32_t spill_first;
  int64_t *spilled;
} record_arena;

/* Bins of one size, with slack, because exact sizes would cost a counting pass. */
typedef struct {
  uint32_t first, room; /* in records */
  uint32_t bins;
  uint32_t *offered; /* records that came for each bin; zero at first */
  uint32_t *taken;   /* how many of them it took, where that was not all */
  bool end_to_end;   /* they have been counted after all, and `offered` begins with their starts */
} bin_set;

enum { SPLIT_BITS = 9, SPLIT_WAYS = 1 << SPLIT_BITS, LEAST_TRAIL_TILE = 4096 };

/* What undoes a split of a batch. Each tile was put in order of bins, and then written as runs. */
typedef struct {
  uint32_t end;   /* in the ordered tile */
  uint32_t shift; /* from there to the run's place in the arena */
} tile_run;

typedef struct {
  uint16_t *places; /* of each input in its ordered tile */
  tile_run *runs;   /* for each tile, one a bin */
} split_trail;

/* Sends each record to bin (scale(position, parts) - first_part) >> shift, and drops it if there is
   no such bin. */
typedef struct {
  layout table;
  operation op;
  record_arena arena;
  batch inputs; /* the source, if `from` has no bins */
  bin_set from, to;
  uint32_t parts, first_part, shift;
  bool discards_spill; /* it is only counted */
  uint32_t ways;       /* bins of `to` for each bin of `from`; at most SPLIT_WAYS */
  split_trail trail;   /* optional */
} split_pass;

void launch_split(gpu_queue *queue, const split_pass *pass);
/* Brings an array that lies beside the split's records back into the order of the batch. Its items
   have 1 byte or the records' size, and are cut to restored_size. */
void launch_unsplit(gpu_queue *queue, const split_pass *pass, const void *sorted, int sorted_size,
                    void *restored, int restored_size);

/* Applies each page's bin in shared memory. A page that meets any difficulty stays as it was, and
   its records are spilled. */
typedef struct {
  layout table;
  operation op;
  record_arena arena;
  bin_set pages;
  uint32_t first_page;
  bool pages_are_empty;
  bool houses;      /* homeless entries go to the overflow area, and are no difficulty */
  bool counts_only; /* no page is written */
  int64_t room;     /* new keys that may be added; below 0 if the batch cannot exceed that */
  /* Optional: a bit for each input, set if its outcome is not the usual one. Outcomes scatter all
     over the batch, and bits, unlike bytes, stay in the cache. */
  uint32_t *unusual;
  bool usually_absent;
  tally *counts;
} merge_pass;

void launch_merge(gpu_queue *queue, const merge_pass *pass);
void launch_outcomes(gpu_queue *queue, const merge_pass *pass, uint8_t *outcome, int64_t n);

/* Looks up records that are binned by region, a region at a time so that it stays in the cache. */
typedef struct {
  layout table;
  operation op;
  batch queries;
  record_arena arena; /* each answer replaces its record */
  bin_set regions;
  bool prefetches; /* the next region */
  uint8_t *found;  /* beside each record, if the queries want outcomes */
  split_trail trail;
} region_lookup;

void launch_region_lookup(gpu_queue *queue, const region_lookup *pass);

/* Adds to pass->to.offered what a split of the inputs would, with a bin for each part. */
void launch_bin_count(gpu_queue *queue, const split_pass *pass);
/* Counts as waiting the bins that lack room, given the starts of the fine ones and their end. A
   coarse bin is 2^shift fine ones. */
void launch_bin_check(gpu_queue *queue, bin_set fine, bin_set coarse, int shift, tally *counts);

/* Records in a bin: on average, the most that can be kept in order, and the most at all. */
enum { GROUPED_BIN = 2048, LONGEST_ORDERED_BIN = 3072, LONGEST_GROUPED_BIN = 1 << 19 };

/* Groups the records of two or more bins that lie end to end, as backend_ops.group_pairs does, and
   in order if they have origins. The upper half of counts->count counts the groups. A bin with too
   many keys makes counts->waiting non-zero. */
typedef struct {
  pair_sort pairs;
  record_arena arena;
  bin_set bins;
  uint32_t *sorted_groups, *starts;
  tally *counts;
} group_pass;

void launch_grouping(gpu_queue *queue, const group_pass *pass);

/* Merges many of a batch's repeats of its hot keys, and counts the inputs that remain. */
void launch_combine(gpu_queue *queue, const layout *table, const operation *op, batch inputs,
                    char *keys, char *values, tally *counts);

/* ---- The direct path: go to each key's buckets where they are ---- */

void launch_lookup(gpu_queue *queue, const layout *table, const operation *op, batch queries);

/* Applies the inputs whose keys are present, and adds one input of each absent key. */
typedef struct {
  layout table;
  operation op;
  batch inputs;
  const char *records;     /* if given, these stand in for the keys and values... */
  const uint32_t *origins; /* ...and these say where their outcomes go */
  bool first_pass;
  int64_t room;
  uint8_t *waits;  /* for each input */
  uint32_t *list;  /* the inputs that are left for the second kernel */
  uint32_t *cells; /* for their election: two for each input, and two more */
  tally *counts;
} direct_pass;

void launch_direct(gpu_queue *queue, const direct_pass *pass);

#ifdef __cplusplus
}
#endif

#endif
