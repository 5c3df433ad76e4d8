#include "blocks.h"

enum {
  LEAST_GROWTH = 16 << 10, /* bytes */
  GROWTH_SHARE = 3         /* a third more each time reaches a terabyte within MOST_BLOCKS */
};

/* Far beyond any memory, and small enough that its bytes do not overflow. */
static const int64_t most_items = (int64_t)1 << 48;

int64_t blocks_lack(const block_array *array, int64_t items) {
  return most(0, least(items, most_items) - array->room) * array->size;
}

// NOLINTBEGIN(clang-analyzer-security.ArrayBound): an array with any room has a block.
static int64_t last_first(const block_array *array) {
  return array->blocks[array->count - 1].first;
}

static void drop_last(roost_table *t, block_array *array) {
  int64_t first = last_first(array);
  budget_give_back(&t->budget, t->context->backend, array->blocks[--array->count].base,
                   (array->room - first) * array->size);
  array->room = first;
}

/* Makes the items from `first` up to `room` a block: a further one, or in place of the last. */
static roost_status end_with_block(roost_table *t, block_array *array, int64_t first,
                                   int64_t room) {
  backend *processor = t->context->backend;
  int64_t bytes = (least(room, most_items) - first) * array->size;
  char *base = nullptr;
  roost_status status = budget_take(&t->budget, processor, bytes, &base);
  if (status != ROOST_OK) return status;
  /* A row's padding moves with it, so it must not be undefined. */
  const row_layout *rows = &t->store.rows;
  if (array == &rows->array && rows->value_offset > rows->key_size) {
    processor->ops->fill(processor, base, 0, (size_t)bytes);
  }
  if (first < array->room) {
    processor->ops->copy(processor, base, array->blocks[array->count - 1].base,
                         (size_t)((least(room, array->room) - first) * array->size));
    drop_last(t, array);
  }
  array->blocks[array->count].base = base;
  array->blocks[array->count++].first = first;
  array->room = room;
  return ROOST_OK;
}
// NOLINTEND(clang-analyzer-security.ArrayBound)

roost_status blocks_reserve(roost_table *t, block_array *array, int64_t items) {
  if (items <= array->room) return ROOST_OK;
  return end_with_block(t, array, array->count < MOST_BLOCKS ? array->room : last_first(array),
                        items);
}

roost_status blocks_grow(roost_table *t, block_array *array, int64_t items) {
  if (items <= array->room) return ROOST_OK;
  /* Near the limit, half of what is left stays for the table's other parts. */
  int64_t bytes = least(most(array->room * array->size / GROWTH_SHARE, LEAST_GROWTH),
                        (t->budget.limit - t->budget.held) / 2);
  for (;; bytes /= 2) {
    int64_t room = most(items, array->room + bytes / array->size);
    roost_status status = blocks_reserve(t, array, room);
    if (status != ROOST_ERR_MEMORY || room == items) return status;
  }
}

roost_status blocks_shrink(roost_table *t, block_array *array, int64_t items) {
  while (array->count > 0 && last_first(array) >= items) drop_last(t, array);
  return items < array->room ? end_with_block(t, array, last_first(array), items) : ROOST_OK;
}

void blocks_write(roost_table *t, const block_array *array, int64_t first, int64_t n,
                  const char *items) {
  backend *processor = t->context->backend;
  for (int block = array->count - 1; n > 0; block--) {
    int64_t start = most(first, array->blocks[block].first);
    if (start >= first + n) continue;
    char *to = item_at(array, start);
    size_t bytes = (size_t)((first + n - start) * array->size);
    n = start - first;
    if (items) {
      processor->ops->copy(processor, to, items + n * array->size, bytes);
    } else {
      processor->ops->fill(processor, to, 0xff, bytes);
    }
  }
}
