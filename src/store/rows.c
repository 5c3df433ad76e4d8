/* Copies between consecutive rows and the caller's arrays. */
#include "store.h"

void copy_entries(roost_table *t, step_id step, int64_t first, int64_t n, const char *keys,
                  const char *values) {
  backend *processor = t->context->backend;
  const row_layout *rows = &t->store.rows;
  row_field field = {rows->array, first, 0, slices_of(processor, rows->key_size), (char *)keys};
  if (keys) backend_run(processor, step, &field, n * field.cut.count);
  field.field_offset = rows->value_offset;
  field.cut = slices_of(processor, t->options.value_size);
  field.items = (char *)values;
  if (values) backend_run(processor, step, &field, n * field.cut.count);
}

/* A position is a row. */
roost_status store_export(roost_table *t, int64_t *position, char *keys, char *values, int64_t *n) {
  *n = most(0, least(*n, t->shard.entries - *position));
  copy_entries(t, export_row_step, *position, *n, keys, values);
  *position += *n;
  return ROOST_OK;
}
