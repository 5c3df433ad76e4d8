/* The steps that group a batch's equal keys, and that work on such groups. */
#ifndef ROOST_CORE_GROUP_STEPS_H
#define ROOST_CORE_GROUP_STEPS_H

#include "operation.h"
#include "slices.h"

#define ROOST_GROUP_STEPS(X)    \
  X(meet_equal_keys, grouping)  \
  X(mark_leader, grouping)      \
  X(join_group, grouping)       \
  X(mark_last_member, grouping) \
  X(mark_run, grouping)         \
  X(fold_run, group_update)     \
  X(fold_stretch, group_update) \
  X(spread_outcome, group_update)

/* A group is the inputs with one key, and its leader is the first of them.  */
typedef struct {
  const char *keys;
  int key_size;
  uint32_t n;
  uint64_t seed;
  uint32_t *cells;   /* 2 n, all ones at first: the leader of the key that hashed there */
  uint32_t *numbers; /* n + 1: how many leaders come before each input */
  uint32_t *group;   /* of each input; before that its cell, and then its leader */
  uint32_t *leaders; /* of each group */
  uint32_t count;    /* of groups */
  /* Once sorted, group g is members[starts[g]] up to members[starts[g + 1]], in input order
     unless the plan says otherwise. Inputs that were themselves sorted need no list of members. */
  const uint32_t *sorted_groups, *members;
  uint32_t *starts;
} grouping;

/* These two go through the inputs by groups if they are sorted, and else as they come. */
ROOST_INLINE int64_t member_at(const grouping *g, int64_t at) {
  return g->members ? g->members[at] : at;
}

ROOST_INLINE uint32_t group_at(const grouping *g, int64_t at) {
  return g->sorted_groups ? g->sorted_groups[at] : g->group[at];
}

ROOST_INLINE void meet_equal_keys(const grouping *g, int64_t i) {
  const char *key = g->keys + i * g->key_size;
  uint32_t cell = scale((uint32_t)hash_bytes(key, g->key_size, g->seed), 2 * g->n);
  for (;; cell = next_cell(cell, 2 * g->n)) {
    int64_t other = g->cells[cell];
    if (other == UINT32_MAX) other = (int64_t)atomic_swap_if(g->cells + cell, 4, UINT32_MAX, i);
    if (other == UINT32_MAX) break;
    if (!same_bytes(key, g->keys + other * g->key_size, g->key_size)) continue;
    if (i < other) atomic_lower(g->cells + cell, (uint32_t)i);
    break;
  }
  g->group[i] = cell;
}

/* Leaves flags in numbers, for a prefix sum. */
ROOST_INLINE void mark_leader(const grouping *g, int64_t i) {
  g->group[i] = g->cells[g->group[i]];
  g->numbers[i] = g->group[i] == i;
  if (i == 0) g->numbers[g->n] = 0;
}

ROOST_INLINE void join_group(const grouping *g, int64_t i) {
  uint32_t leader = g->group[i];
  g->group[i] = g->numbers[leader];
  if (leader == i) g->leaders[g->group[i]] = leader;
}

/* For keys of 4 or 8 bytes that are sorted. Leaves flags in numbers, for a prefix sum. */
ROOST_INLINE void mark_last_member(const grouping *g, int64_t i) {
  const char *key = g->keys + i * g->key_size;
  g->numbers[i] =
      i + 1 == g->n || load_word(key, g->key_size) != load_word(key + g->key_size, g->key_size);
  if (i == 0) g->numbers[g->n] = 0;
}

ROOST_INLINE void mark_run(const grouping *g, int64_t i) {
  if (i == 0 || g->sorted_groups[i] != g->sorted_groups[i - 1]) {
    g->starts[g->sorted_groups[i]] = (uint32_t)i;
  }
  if (i == 0) g->starts[g->count] = g->n;
}

/* A batch, and the batch of one input a group that stands in for it. */
typedef struct {
  grouping groups;
  operation op;
  int value_size;
  batch inputs;
  char *group_values;
  uint8_t *group_outcome;
} group_update;

ROOST_INLINE uint64_t offered_element(const group_update *u, int64_t input, int64_t offset) {
  int size = element_size(u->op.type);
  if (u->inputs.values) return load_word(u->inputs.values + input * u->value_size + offset, size);
  return ones_of(u->op.type) >> (64 - 8 * size);
}

/* Gives one element of a group's value what a loop over its members would. For ACCUMULATE, the
   element and group_outcome hold the result of a lookup. */
ROOST_INLINE void fold_members(const group_update *u, int64_t group, int64_t offset,
                               char *element) {
  int size = element_size(u->op.type);
  uint32_t end = u->groups.starts[group + 1];
  bool folds = u->op.action == ACCUMULATE;
  bool present = folds && u->group_outcome[group] == ROOST_PRESENT;
  uint64_t value = present ? load_word(element, size) : 0;
  for (uint32_t at = folds ? u->groups.starts[group] : end - 1; at < end; at++, present = true) {
    uint64_t offered = offered_element(u, member_at(&u->groups, at), offset);
    value = present ? fold_element(u->op.fold, u->op.type, value, offered) : offered;
  }
  store_word(element, size, value);
}

/* Folds go element by element. */
ROOST_INLINE slicing value_elements(const group_update *u) {
  int size = element_size(u->op.type);
  slicing elements = {u->value_size, size, u->value_size / size};
  return elements;
}

ROOST_INLINE void fold_run(const group_update *u, int64_t i) {
  slice part = nth_slice(value_elements(u), i);
  fold_members(u, part.item, part.offset, u->group_values + part.at);
}

enum { FOLDED_STRETCH = 32 };

/* One element of the values of consecutive members, sorted or not. Unlike fold_members, stretches
   share out a long run, and so keep no order. */
typedef struct {
  int64_t at, end;
  int offset;
} stretch;

ROOST_INLINE stretch nth_stretch(const group_update *u, int length, int64_t i) {
  slice part = nth_slice(value_elements(u), i);
  stretch members = {part.item * length, least((part.item + 1) * length, u->groups.n), part.offset};
  return members;
}

/* Takes the members of one group off the stretch's front, and folds them into its value. */
ROOST_INLINE void fold_front(const group_update *u, stretch *s, bool has_leaders, char *value) {
  const grouping *g = &u->groups;
  uint32_t group = group_at(g, s->at);
  int64_t passed_over = has_leaders ? (int64_t)g->leaders[group] : -1;
  uint64_t folded = 0;
  bool any = false;
  for (; s->at < s->end && group_at(g, s->at) == group; s->at++) {
    int64_t member = member_at(g, s->at);
    if (member == passed_over) continue;
    uint64_t offered = offered_element(u, member, s->offset);
    folded = any ? fold_element(u->op.fold, u->op.type, folded, offered) : offered;
    any = true;
  }
  if (any) atomic_fold(u->op.fold, u->op.type, value + s->offset, folded);
}

/* For values that begin as their leaders'. */
ROOST_INLINE void fold_stretch(const group_update *u, int64_t i) {
  for (stretch s = nth_stretch(u, FOLDED_STRETCH, i); s.at < s.end;) {
    fold_front(u, &s, true, u->group_values + (int64_t)group_at(&u->groups, s.at) * u->value_size);
  }
}

/* The members after the leader see the key as the leader left it. */
ROOST_INLINE void spread_outcome(const group_update *u, int64_t i) {
  uint32_t group = u->groups.group[i];
  uint8_t outcome = u->group_outcome[group];
  if (outcome != ROOST_SKIPPED && u->op.action != FIND && u->groups.leaders[group] != i) {
    outcome = u->op.action == ERASE ? ROOST_ABSENT : ROOST_PRESENT;
  }
  u->inputs.outcome[i] = outcome;
}

#endif
