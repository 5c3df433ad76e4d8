/* Groups a batch's equal keys, so that each key can be resolved once and its inputs taken in order.
 *
 * Hashing leaves the inputs where they are, and suits a batch that fits the cache. Sorting moves
 * them until equal keys are neighbours, and is for long batches with keys of 4 or 8 bytes. The back
 * end does that in bins with group_pairs, or if that declines, by the radix sort of sort_pairs. */
#ifndef ROOST_GROUPS_H
#define ROOST_GROUPS_H

#include "backend.h"

enum { SORTED_FROM = 1 << 19 }; /* inputs */

typedef struct {
  grouping groups;
  void *workspace; /* for prefix sums */
  label_sort labels;

  /* For sorting alone. */
  bool sorts;
  pair_sort pairs;
  uint32_t *places;     /* 0, 1, 2...: sorted in place of values that are not to move */
  bool likely_distinct; /* the caller expects each input to be a group, and has places */
  bool binned;          /* then no key is hot */
  char *group_keys;     /* if they came for free; the inputs' keys are then not sorted along */
} group_plan;

/* These two lay out the arrays for up to n inputs. With a moving_value_size of 4 or 8, the values
   are sorted along, and the groups speak of the sorted arrays. With 0 they speak of the inputs. */
group_plan carve_groups(backend *processor, carver *block, int64_t n);
group_plan carve_sorted_groups(backend *processor, carver *block, int64_t n, int key_size,
                               int moving_value_size);

/* By hashing: fills in each input's group, and the groups' count and leaders. */
roost_status find_groups(backend *processor, group_plan *plan, const char *keys, int key_size,
                         int64_t n, uint64_t seed);
/* In the plan's way. Sorting may give the members of each group in place of the group of each
   input, and points *inputs at the arrays that it moves. */
roost_status group_batch(backend *processor, group_plan *plan, batch *inputs, int key_size,
                         uint64_t seed);
/* Then fills in the members of each group, unless sorting has. */
void sort_members(backend *processor, group_plan *plan);
/* Sorts the members, and gives each group's value what fold_members makes of them. */
void fold_runs(backend *processor, group_plan *plan, group_update *update);
/* Writes each group's key, and for INSERT and ASSIGN the value that a loop over its members leaves.
 */
void merge_groups(backend *processor, group_plan *plan, group_update *update, char *keys);

#endif
