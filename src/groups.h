/* Groups a batch's equal keys, so that each key can be resolved once and its inputs taken in order.
 */
#ifndef ROOST_GROUPS_H
#define ROOST_GROUPS_H

#include "backend.h"

typedef struct {
  grouping groups;
  label_sort sort;
} group_plan;

/* Lays out the arrays for up to n inputs. */
group_plan carve_groups(backend *processor, carver *block, int64_t n);
/* Fills in each input's group, and the groups' count and leaders. */
roost_status find_groups(backend *processor, group_plan *plan, const char *keys, int key_size,
                         int64_t n, uint64_t seed);
/* Then fills in the members of each group. */
void sort_members(backend *processor, group_plan *plan);
/* Sorts the members, and gives each group's value what fold_members makes of them. */
void fold_runs(backend *processor, group_plan *plan, group_update *update);
/* Writes each group's key, and for INSERT and ASSIGN the value that a loop over its members leaves.
 */
void merge_groups(backend *processor, group_plan *plan, group_update *update, char *keys);

/* Grouping by sorting, which moves the inputs, for keys of 4 or 8 bytes on a back end with
   sort_pairs. It gives all of a grouping but each input's group. */
typedef struct {
  grouping groups;
  pair_sort sort;
  uint32_t *places; /* 0, 1, 2...: sorted in place of values that are not to move */
  void *workspace;  /* for prefix sums */
} sorted_group_plan;

/* With a moving_value_size of 4 or 8, the values are sorted along, and the groups speak of the
   sorted arrays. With 0 they speak of the inputs. */
sorted_group_plan carve_sorted_groups(backend *processor, carver *block, int64_t n, int key_size,
                                      int moving_value_size);
roost_status sort_into_groups(backend *processor, sorted_group_plan *plan, const char *keys,
                              const char *values, int64_t n, uint64_t seed);

#endif
