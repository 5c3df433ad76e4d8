#include "model.h"

#include <stdlib.h>
#include <string.h>

#include "values.h"

void *model_key(const model *m, int64_t id) { return element(m->keys, id, m->key_size); }

void *model_value(const model *m, int64_t id) { return element(m->values, id, m->value_size); }

static int64_t *chain_of(const model *m, const void *key) {
  uint64_t hash = 0;
  for (int i = 0; i < m->key_size / 4; i++) hash = scramble(hash + load_bits(key, i, 4), 8);
  return &m->chain_start[hash % (uint64_t)m->room];
}

static void link_key(model *m, int64_t id) {
  int64_t *chain = chain_of(m, model_key(m, id));
  m->chain_next[id] = *chain;
  *chain = id + 1;
}

static void *enlarged(void *array, int64_t used, int64_t room, int size) {
  void *larger = zeroed(room, (size_t)size);
  if (array) memcpy(larger, array, (size_t)(used * size));
  free(array);
  return larger;
}

static void set_room(model *m, int64_t room) {
  m->room = room;
  m->present = enlarged(m->present, m->ids, room, sizeof(bool));
  m->keys = enlarged(m->keys, m->ids, room, m->key_size);
  m->values = enlarged(m->values, m->ids, room, m->value_size);
  m->chain_start = enlarged(m->chain_start, 0, room, sizeof(int64_t));
  m->chain_next = enlarged(m->chain_next, 0, room, sizeof(int64_t));
  for (int64_t id = 0; id < m->ids; id++) link_key(m, id);
}

model model_create(roost_table_options options) {
  model m = {.key_size = options.key_size,
             .value_size = options.value_size,
             .value_type = options.value_type};
  set_room(&m, 1024);
  return m;
}

void model_destroy(model *m) {
  free(m->present);
  free(m->keys);
  free(m->values);
  free(m->chain_start);
  free(m->chain_next);
}

int64_t model_id(model *m, const void *key) {
  for (int64_t link = *chain_of(m, key); link; link = m->chain_next[link - 1]) {
    if (memcmp(model_key(m, link - 1), key, (size_t)m->key_size) == 0) return link - 1;
  }
  if (m->ids == m->room) set_room(m, 2 * m->room);
  const int64_t id = m->ids++;
  memcpy(model_key(m, id), key, (size_t)m->key_size);
  link_key(m, id);
  return id;
}

uint8_t model_apply(model *m, batch_call call, roost_op op, int64_t id, const void *value) {
  const bool was_present = m->present[id];
  if (call != FIND) m->present[id] = call != ERASE;
  m->entries += m->present[id] - was_present;
  if (call == ASSIGN || (offers_values(call) && !was_present)) {
    memcpy(model_value(m, id), value, (size_t)m->value_size);
  } else if (call == ACCUMULATE) {
    fold_value(m->value_type, m->value_size, op, model_value(m, id), value);
  }
  return was_present ? ROOST_PRESENT : ROOST_ABSENT;
}

void model_clear(model *m) {
  memset(m->present, 0, (size_t)m->ids * sizeof(bool));
  m->entries = 0;
}
