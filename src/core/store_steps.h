/* The steps that find, read, write and remove the rows of a store. */
#ifndef ROOST_CORE_STORE_STEPS_H
#define ROOST_CORE_STORE_STEPS_H

#include "group_steps.h"
#include "slices.h"
#include "store.h"

#define ROOST_STORE_STEPS(X)     \
  X(tag_key, row_search)         \
  X(confirm_row, row_search)     \
  X(tag_row, row_search)         \
  X(read_row, row_reading)       \
  X(export_row, row_field)       \
  X(import_row, row_field)       \
  X(notice_stored, row_update)   \
  X(check_member, row_update)    \
  X(mark_new_group, row_update)  \
  X(list_new_group, row_update)  \
  X(write_row, row_update)       \
  X(fold_inputs, row_update)     \
  X(fold_in_order, row_update)   \
  X(disarm_foreign, row_removal) \
  X(mark_doomed, row_removal)    \
  X(list_doomed, row_removal)    \
  X(mark_hole, row_removal)      \
  X(list_hole, row_removal)      \
  X(fill_hole, row_removal)

/* ---- Reading ---- */

typedef struct {
  row_layout store;
  const char *keys;
  char *tags;
  uint32_t *rows;
  int64_t first_row; /* for tag_row */
} row_search;

ROOST_INLINE void tag_key(const row_search *a, int64_t i) {
  store_word(a->tags + i * 8, 8, tag_of_key(&a->store, a->keys + i * a->store.key_size));
}

ROOST_INLINE void confirm_row(const row_search *a, int64_t i) {
  if (is_foreign_row(&a->store, a->rows[i], a->keys + i * a->store.key_size)) a->rows[i] = NO_ROW;
}

/* Makes the index's entry for a row. */
ROOST_INLINE void tag_row(const row_search *a, int64_t i) {
  a->rows[i] = (uint32_t)(a->first_row + i);
  store_word(a->tags + i * 8, 8, tag_of_key(&a->store, item_at(&a->store.array, a->rows[i])));
}

typedef struct {
  layout index;
  row_layout store;
  block_array pool;
  operation op;
  batch queries;         /* without keys if the rows are confirmed already */
  const uint32_t *rows;  /* null if each slice is to search the index itself */
  const uint32_t *group; /* of each query, if rows has one for each group */
  const char *missing;
  int64_t *places; /* optional with READ_COUNT: where in the pool each key's values begin */
  slicing cut;
} row_reading;

/* Also writes the query's outcome. */
ROOST_INLINE uint32_t row_of_query(const row_reading *a, slice part) {
  const char *key = a->queries.keys ? a->queries.keys + part.item * a->store.key_size : nullptr;
  const uint32_t *found = a->rows ? a->rows + (a->group ? a->group[part.item] : part.item)
                                  : index_entry(&a->index, &a->store, key);
  uint32_t row = !found || (key && is_foreign_row(&a->store, *found, key)) ? NO_ROW : *found;
  if (a->queries.outcome && part.offset == 0) {
    a->queries.outcome[part.item] = row == NO_ROW ? ROOST_ABSENT : ROOST_PRESENT;
  }
  return row;
}

/* The value is null for an absent key. */
ROOST_INLINE void answer_query(const row_reading *a, slice part, const char *value) {
  if (!value && a->op.hits_only) return;
  copy_slice(a->queries.answers + part.at, (value ? value : a->missing) + part.offset, part.bytes);
}

ROOST_INLINE void read_row(const row_reading *a, int64_t i) {
  slice part = nth_slice(a->cut, i);
  uint32_t row = row_of_query(a, part);
  if (!a->queries.answers) return;
  if (a->op.reading == READ_COUNT) {
    store_word(a->queries.answers + part.at, 8, row != NO_ROW);
  } else {
    answer_query(a, part, row == NO_ROW ? nullptr : row_value(&a->store, row));
  }
}

/* One field of consecutive rows, and an array of such fields. */
typedef struct {
  block_array array;
  int64_t first;
  int field_offset;
  slicing cut;
  char *items;
} row_field;

ROOST_INLINE char *field_slice(const row_field *a, slice part) {
  return item_at(&a->array, a->first + part.item) + a->field_offset + part.offset;
}

ROOST_INLINE void export_row(const row_field *a, int64_t i) {
  slice part = nth_slice(a->cut, i);
  copy_slice(a->items + part.at, field_slice(a, part), part.bytes);
}

ROOST_INLINE void import_row(const row_field *a, int64_t i) {
  slice part = nth_slice(a->cut, i);
  copy_slice(field_slice(a, part), a->items + part.at, part.bytes);
}

/* ---- Writing ---- */

/* A batch that is grouped by tag. Two keys with one tag make counts->count non-zero. */
typedef struct {
  row_layout store;
  group_update update;
  int64_t stored;       /* rows before this batch */
  char *tags;           /* of each group */
  uint32_t *rows;       /* of each group */
  uint32_t *new_before; /* one more than the groups: how many before each have a new key */
  char *new_tags;
  uint32_t *new_rows;
  slicing cut;
  int stretch; /* members to an iteration of fold_inputs */
  tally *counts;
} row_update;

ROOST_INLINE const char *key_of_input(const row_update *a, int64_t i) {
  return a->update.inputs.keys + i * a->store.key_size;
}

/* Before any grouping, with a row for each input: makes counts->count non-zero if one is stored. */
ROOST_INLINE void notice_stored(const row_update *a, int64_t i) {
  if (a->rows[i] != NO_ROW && !a->counts->count) atomic_swap(&a->counts->count, 8, 1);
}

ROOST_INLINE void check_member(const row_update *a, int64_t i) {
  const grouping *g = &a->update.groups;
  uint32_t leader = g->leaders[group_at(g, i)];
  int64_t member = member_at(g, i);
  if (leader != member &&
      !same_bytes(key_of_input(a, member), key_of_input(a, leader), a->store.key_size)) {
    atomic_count(&a->counts->count, 1);
  }
}

/* Leaves flags in new_before, for a prefix sum. */
ROOST_INLINE void mark_new_group(const row_update *a, int64_t group) {
  uint32_t row = a->rows[group];
  if (is_foreign_row(&a->store, row, key_of_input(a, a->update.groups.leaders[group]))) {
    atomic_count(&a->counts->count, 1);
  }
  a->update.group_outcome[group] = row == NO_ROW ? ROOST_ABSENT : ROOST_PRESENT;
  a->new_before[group] = row == NO_ROW;
  if (group == 0) a->new_before[a->update.groups.count] = 0;
}

/* Gives a new key its row, and lists it for the index. The key is written with its value, since
   memory is slow to take part of a row. */
ROOST_INLINE void list_new_group(const row_update *a, int64_t group) {
  if (a->rows[group] != NO_ROW) return;
  int64_t place = a->new_before[group];
  int size = tag_size(a->store.key_size);
  a->rows[group] = a->new_rows[place] = (uint32_t)(a->stored + place);
  store_word(a->new_tags + place * size, size, load_word(a->tags + group * size, size));
}

ROOST_INLINE void write_leaders_key(const row_update *a, int64_t group) {
  copy_slice(item_at(&a->store.array, a->rows[group]),
             key_of_input(a, a->update.groups.leaders[group]), a->store.key_size);
}

/* A new key takes its leader's value. In ASSIGN every key does, or its last member's if the members
   are sorted. The outcomes are all ROOST_PRESENT at first. */
ROOST_INLINE void write_row(const row_update *a, int64_t i) {
  const group_update *u = &a->update;
  slice part = nth_slice(a->cut, i);
  bool assigns = u->op.action == ASSIGN;
  bool is_new = u->group_outcome[part.item] == ROOST_ABSENT;
  if (!assigns && !is_new) return;
  if (is_new && part.offset == 0) {
    write_leaders_key(a, part.item);
    if (u->inputs.outcome) u->inputs.outcome[u->groups.leaders[part.item]] = ROOST_ABSENT;
  }
  int64_t member = assigns && u->groups.members
                       ? u->groups.members[u->groups.starts[part.item + 1] - 1]
                       : u->groups.leaders[part.item];
  char *to = row_value(&a->store, a->rows[part.item]) + part.offset;
  if (u->inputs.values) {
    copy_slice(to, u->inputs.values + member * u->value_size + part.offset, part.bytes);
    return;
  }
  int size = element_size(u->op.type);
  for (int at = 0; at < part.bytes; at += size) store_word(to + at, size, ones_of(u->op.type));
}

/* Follows write_row. */
ROOST_INLINE void fold_inputs(const row_update *a, int64_t i) {
  const group_update *u = &a->update;
  for (stretch s = nth_stretch(u, a->stretch, i); s.at < s.end;) {
    uint32_t group = group_at(&u->groups, s.at);
    fold_front(u, &s, u->group_outcome[group] == ROOST_ABSENT,
               row_value(&a->store, a->rows[group]));
  }
}

/* Takes the place of fold_inputs, with one element of one group. */
ROOST_INLINE void fold_in_order(const row_update *a, int64_t i) {
  slice part = nth_slice(a->cut, i);
  fold_members(&a->update, part.item, part.offset,
               row_value(&a->store, a->rows[part.item]) + part.offset);
}

/* ---- Erasing ---- */

/* A batch that is grouped by row. The rows from `kept` on are the tail, which is as long as the
   list of doomed rows. Its other rows move to the holes: the doomed rows before it. */
typedef struct {
  layout index;
  row_layout store;
  grouping groups;
  uint32_t *row_marks; /* if given, a bit a row takes the place of the groups */
  const char *keys;
  char *tags; /* if the keys are fingerprinted */
  uint32_t *rows;
  uint8_t *outcome;
  int64_t doomed, kept;
  uint32_t *doomed_rows;
  /* Flags and then their prefix sums: first for the inputs, later for the doomed rows and tail. */
  uint32_t *before;
  uint32_t *holes;
  slicing cut;
} row_removal;

/* Confirms an input's row. If that is another key's, the input gets a tag that erases nothing. */
ROOST_INLINE void disarm_foreign(const row_removal *a, int64_t i) {
  if (!is_foreign_row(&a->store, a->rows[i], a->keys + i * a->store.key_size)) return;
  uint64_t tag = load_word(a->tags + i * 8, 8);
  while (value_in_slots(8, 16, &a->index, tag)) tag++;
  store_word(a->tags + i * 8, 8, tag);
  a->rows[i] = NO_ROW;
}

ROOST_INLINE void mark_doomed(const row_removal *a, int64_t i) {
  bool erases = a->rows[i] != NO_ROW && (a->row_marks ? atomic_set_bit(a->row_marks, a->rows[i])
                                                      : a->groups.leaders[a->groups.group[i]] == i);
  if (a->outcome) a->outcome[i] = erases ? ROOST_PRESENT : ROOST_ABSENT;
  a->before[i] = erases;
  if (i == 0) a->before[a->groups.n] = 0;
}

ROOST_INLINE void list_doomed(const row_removal *a, int64_t i) {
  if (a->before[i + 1] > a->before[i]) a->doomed_rows[a->before[i]] = a->rows[i];
}

/* The flags are all 1 at first. */
ROOST_INLINE void mark_hole(const row_removal *a, int64_t i) {
  int64_t in_tail = a->doomed_rows[i] - a->kept;
  if (in_tail >= 0) a->before[i] = a->before[a->doomed + in_tail] = 0;
}

ROOST_INLINE void list_hole(const row_removal *a, int64_t i) {
  if (a->doomed_rows[i] < a->kept) a->holes[a->before[i]] = a->doomed_rows[i];
}

ROOST_INLINE void fill_hole(const row_removal *a, int64_t i) {
  slice part = nth_slice(a->cut, i);
  const uint32_t *tail = a->before + a->doomed;
  if (tail[part.item + 1] == tail[part.item]) return;
  uint32_t hole = a->holes[tail[part.item] - tail[0]];
  const char *row = item_at(&a->store.array, a->kept + part.item);
  copy_slice(item_at(&a->store.array, hole) + part.offset, row + part.offset, part.bytes);
  if (part.offset == 0) *index_entry(&a->index, &a->store, row) = hole;
}

#endif
