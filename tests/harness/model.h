/* A table in plain serial C, for keys and values of any width: what the library is compared with.
 */
#ifndef ROOST_TESTS_MODEL_H
#define ROOST_TESTS_MODEL_H

#include "calls.h"

/* Each key that was ever named keeps an id, counted from 0, whether or not it is present. */
typedef struct {
  int key_size, value_size;
  roost_type value_type;
  int64_t entries; /* keys present */
  int64_t ids, room;
  bool *present;
  void *keys, *values;
  int64_t *chain_start, *chain_next; /* id + 1, or 0 at the end */
} model;

model model_create(roost_table_options options);
void model_destroy(model *m);
int64_t model_id(model *m, const void *key);
void *model_key(const model *m, int64_t id);
void *model_value(const model *m, int64_t id);
/* Applies one input, and returns its outcome. */
uint8_t model_apply(model *m, batch_call call, roost_op op, int64_t id, const void *value);
void model_clear(model *m);

#endif
