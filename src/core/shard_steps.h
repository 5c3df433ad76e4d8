/* The steps of a shard's upkeep. They are rare or small, so they take the slot shape at run time.
 */
#ifndef ROOST_CORE_SHARD_STEPS_H
#define ROOST_CORE_SHARD_STEPS_H

#include "operation.h"

#define ROOST_SHARD_STEPS(X)               \
  X(count_new_key, census_arguments)       \
  X(link_homeless, layout)                 \
  X(resettle_homeless, resettle_arguments) \
  X(withdraw_key, withdraw_arguments)      \
  X(export_homeless, export_arguments)

typedef struct {
  layout table;
  const char *keys;
  uint32_t sample_end; /* the sample is the keys whose positions lie below this */
  uint32_t *cells;
  uint32_t cell_count;
  tally *counts;
} census_arguments;

/* Counts the distinct keys of the sample that are absent. */
ROOST_INLINE void count_new_key(const census_arguments *a, int64_t i) {
  slot_shape shape = a->table.shape;
  uint64_t hash = input_hash(shape, &a->table, a->keys, i);
  if (position_of(shape, hash) < a->sample_end && arrives_first(a->cells, a->cell_count, hash) &&
      !layout_find(shape, &a->table, hash)) {
    atomic_count(&a->counts->wanted, 1);
  }
}

/* Links the i-th entry that was listed after the used ones. */
ROOST_INLINE void link_homeless(const layout *table, int64_t i) {
  overflow_link(table->shape, &table->overflow, table->overflow.used + (uint32_t)i);
}

typedef struct {
  layout table;
  overflow_area former;
  tally *counts;
} resettle_arguments;

/* Gives the entry of a former overflow area's cell another try at its page. */
ROOST_INLINE void resettle_homeless(const resettle_arguments *a, int64_t cell) {
  slot_shape shape = a->table.shape;
  const char *slot = overflow_slot(shape, &a->former, (uint32_t)cell);
  if (slot) layout_add(shape, &a->table, load_entry(shape, slot), false, &a->counts->homeless);
}

typedef struct {
  layout table;
  const char *keys;
  tally *counts;
} withdraw_arguments;

ROOST_INLINE void withdraw_key(const withdraw_arguments *a, int64_t i) {
  slot_shape shape = a->table.shape;
  const operation erase = {ERASE, ROOST_SUM, ROOST_BYTES, 0, false, READ_VALUE};
  entry input = {input_hash(shape, &a->table, a->keys, i), 0};
  if (layout_update(shape, &a->table, &erase, input, false, &a->counts->unlinked) == KEY_PRESENT) {
    atomic_count(&a->counts->erased, 1);
  }
}

/* A range of slots or cells to export. Entries are counted in counts->count, and those that the
   count puts below room are written. */
typedef struct {
  layout table;
  int64_t first, end;
  char *keys, *values;
  int64_t room;
  tally *counts;
} export_arguments;

ROOST_INLINE void export_homeless(const export_arguments *a, int64_t i) {
  slot_shape shape = a->table.shape;
  const char *slot = overflow_slot(shape, &a->table.overflow, (uint32_t)(a->first + i));
  if (!slot) return;
  int64_t row = atomic_count(&a->counts->count, 1);
  if (row < a->room)
    output_entry(shape, &a->table, load_entry(shape, slot), a->keys, a->values, row);
}

#endif
