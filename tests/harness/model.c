#include "model.h"

#include <stdlib.h>
#include <string.h>

#include "values.h"

void *model_key(const model *m, int64_t id) { return element(m->keys, id, m->key_size); }

void *model_value(const model *m, int64_t id) {
  return m->multi && m->present[id] ? m->lists[id].values : element(m->values, id, m->value_size);
}

int64_t model_count(const model *m, int64_t id) {
  return m->multi && m->present[id] ? m->lists[id].count : m->present[id];
}

bool model_holds(const model *m, int64_t id, const void *values, int64_t count) {
  if (count != model_count(m, id)) return false;
  const int size = m->value_size;
  const void *held = model_value(m, id);
  if (memcmp(values, held, (size_t)(count * size)) == 0) return true;
  uint64_t difference = 0;
  for (int64_t i = 0; i < count; i++) {
    difference += digest(element(values, i, size), size) - digest(element(held, i, size), size);
  }
  return !m->ordered && difference == 0;
}

static int64_t *chain_of(const model *m, const void *key) {
  return &m->chain_start[digest(key, m->key_size) % (uint64_t)m->room];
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
  if (m->multi) m->lists = enlarged(m->lists, m->ids, room, sizeof(value_list));
  m->chain_start = enlarged(m->chain_start, 0, room, sizeof(int64_t));
  m->chain_next = enlarged(m->chain_next, 0, room, sizeof(int64_t));
  for (int64_t id = 0; id < m->ids; id++) link_key(m, id);
}

model model_create(roost_table_options options) {
  model m = {.key_size = options.key_size,
             .value_size = options.value_size,
             .value_type = options.value_type,
             .multi = options.multi,
             .ordered = options.ordered,
             .max_values = options.max_values};
  set_room(&m, 64);
  return m;
}

void model_destroy(model *m) {
  for (int64_t id = 0; m->multi && id < m->ids; id++) free(m->lists[id].values);
  free(m->lists);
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

static uint8_t append(model *m, int64_t id, const void *value) {
  value_list *list = &m->lists[id];
  const int64_t count = model_count(m, id);
  if (m->max_values && count == m->max_values) return ROOST_SKIPPED;
  if (count == list->room) {
    list->room = (2 * count) + 1;
    list->values = enlarged(list->values, count, list->room, m->value_size);
  }
  memcpy(element(list->values, count, m->value_size), value, (size_t)m->value_size);
  list->count = count + 1;
  m->present[id] = true;
  m->entries++;
  return count ? ROOST_PRESENT : ROOST_ABSENT;
}

uint8_t model_apply(model *m, batch_call call, roost_op op, int64_t id, const void *value) {
  if (m->multi && call == INSERT) return append(m, id, value);
  const bool was_present = m->present[id];
  m->entries -= model_count(m, id);
  if (call != FIND) m->present[id] = call != ERASE;
  m->entries += model_count(m, id);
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
