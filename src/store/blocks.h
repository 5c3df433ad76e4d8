/* The memory of a block_array. A failure leaves its items as they were. */
#ifndef ROOST_STORE_BLOCKS_H
#define ROOST_STORE_BLOCKS_H

#include "table.h"

/* The bytes that room for this many items takes beyond what the array has. */
int64_t blocks_lack(const block_array *array, int64_t items);
/* Makes room for exactly this many items, unless the array has it. */
roost_status blocks_reserve(roost_table *t, block_array *array, int64_t items);
/* The same, with some to spare if that can be had. */
roost_status blocks_grow(roost_table *t, block_array *array, int64_t items);
/* Gives back the room after this many items. With 0 it cannot fail. */
roost_status blocks_shrink(roost_table *t, block_array *array, int64_t items);
/* Copies n items to their places from `first` on. Null stands for items of all ones. */
void blocks_write(roost_table *t, const block_array *array, int64_t first, int64_t n,
                  const char *items);

#endif
