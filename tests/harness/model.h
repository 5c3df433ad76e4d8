/* A table in plain serial C, for keys and values of any width, to compare the library with. */
#ifndef ROOST_TESTS_MODEL_H
#define ROOST_TESTS_MODEL_H

#include "calls.h"

typedef struct {
  int64_t count, room;
  void *values;
} value_list;

/* Each key that was ever named keeps an id, counted from 0, whether or not it is present. */
typedef struct {
  int key_size, value_size;
  roost_type value_type;
  bool multi, ordered;
  int64_t max_values;
  int64_t entries; /* keys present, or the values of a multi table */
  int64_t ids, room;
  bool *present;
  void *keys, *values;
  value_list *lists;                 /* in place of values, if multi */
  int64_t *chain_start, *chain_next; /* id + 1, or 0 at the end */
} model;

model model_create(roost_table_options options);
void model_destroy(model *m);
int64_t model_id(model *m, const void *key);
void *model_key(const model *m, int64_t id);
/* The first of the key's values, which lie in a row. */
void *model_value(const model *m, int64_t id);
int64_t model_count(const model *m, int64_t id);
/* Whether these are the key's values: in any order, unless the table is ordered. */
bool model_holds(const model *m, int64_t id, const void *values, int64_t count);
/* Applies one input, and returns its outcome. */
uint8_t model_apply(model *m, batch_call call, roost_op op, int64_t id, const void *value);
void model_clear(model *m);

#endif
