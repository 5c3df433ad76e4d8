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

#endif
