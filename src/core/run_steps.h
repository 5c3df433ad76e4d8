/* The steps that read, extend and move the runs of values in a multi table. Those that copy take
 * one slice of one value, so a long run is as parallel as many short ones. */
#ifndef ROOST_CORE_RUN_STEPS_H
#define ROOST_CORE_RUN_STEPS_H

#include "store_steps.h"

#define ROOST_RUN_STEPS(X)                \
  X(read_run, row_reading)                \
  X(list_run, run_listing)                \
  X(repeat_run_key, run_listing)          \
  X(gather_value, value_gathering)        \
  X(gather_short_values, value_gathering) \
  X(size_run, run_update)                 \
  X(move_value, run_update)               \
  X(settle_run, run_update)               \
  X(append_value, run_update)             \
  X(sign_run, compaction)                 \
  X(recognise_run, compaction)            \
  X(slide_run, compaction)

/* ---- Reading ---- */

ROOST_INLINE void read_run(const row_reading *a, int64_t i) {
  slice part = nth_slice(a->cut, i);
  uint32_t row = row_of_query(a, part);
  const value_run *run = row == NO_ROW ? nullptr : row_run(&a->store, row);
  if (a->op.reading == READ_COUNT) {
    value_run found = {0, 0, 0, 0};
    if (run) found = *run;
    if (a->queries.answers) store_word(a->queries.answers + part.at, 8, (uint64_t)found.count);
    if (a->places) a->places[part.item] = found.first;
    return;
  }
  if (!a->queries.answers) return;
  int64_t nth = a->queries.values ? (int64_t)load_word(a->queries.values + part.item * 8, 8) : 0;
  answer_query(a, part, run ? item_at(&a->pool, run->first + nth) : nullptr);
}

/* The runs of n rows, as spans. */
typedef struct {
  row_layout store;
  const uint32_t *rows; /* null for those from first_row on */
  int64_t first_row, n;
  int64_t *starts, *places;
  span_list spans; /* for repeat_run_key */
  int64_t first;   /* the position that keys begins with */
  char *keys;
} run_listing;

/* Leaves counts in starts, for a prefix sum. */
ROOST_INLINE void list_run(const run_listing *a, int64_t i) {
  const value_run *run = row_run(&a->store, a->rows ? a->rows[i] : a->first_row + i);
  a->starts[i] = run->count;
  if (a->places) a->places[i] = run->first;
}

ROOST_INLINE void repeat_run_key(const run_listing *a, int64_t i) {
  int64_t row = a->first_row + place_in_spans(a->spans, a->first + i).span;
  copy_slice(a->keys + i * a->store.key_size, item_at(&a->store.array, row), a->store.key_size);
}

typedef struct {
  block_array pool;
  span_list spans;
  const int64_t *places; /* of each span in the pool */
  int64_t first, n;      /* the positions that values stands for */
  char *values;
  slicing cut;
} value_gathering;

ROOST_INLINE void gather_value(const value_gathering *a, int64_t i) {
  slice part = nth_slice(a->cut, i);
  span_place place = place_in_spans(a->spans, a->first + part.item);
  const char *value = item_at(&a->pool, a->places[place.span] + place.offset);
  copy_slice(a->values + part.at, value + part.offset, part.bytes);
}

enum { GATHERED_BYTES = 16 };

/* The same for as many values of 4 or 8 bytes as make one store, which often share one search. */
ROOST_INLINE void gather_short_values(const value_gathering *a, int64_t i) {
  int size = a->cut.size;
  int together = size == 4 ? GATHERED_BYTES / 4 : GATHERED_BYTES / 8;
  int64_t end = least((i + 1) * together, a->n);
  for (int64_t at = i * together; at < end;) {
    span_place place = place_in_spans(a->spans, a->first + at);
    int64_t item = a->places[place.span] + place.offset;
    int64_t n = least(end - at, a->spans.starts[place.span + 1] - (a->first + at));
    const char *from = item_at(&a->pool, item);
    if (item_at(&a->pool, item + n - 1) != from + (n - 1) * size) n = 1; /* a block ends here */
    copy_slice(a->values + at * size, from, (int)n * size);
    at += n;
  }
}

/* ---- Appending ---- */

/* A run that moves gets this share of its length to spare, so a value moves five times on average.
 */
enum { SPARE_SHARE = 4 };

/* The last four arrays have an item for each group, and one more. */
typedef struct {
  row_update write;
  block_array pool;
  int64_t used;      /* items of the pool before this batch */
  int64_t extension; /* items by which the pool's last run grows where it is */
  int64_t max_values;
  int64_t *claims;  /* prefix sums: the items of the runs that get a new place... */
  int64_t *moves;   /* ...the values that they take there... */
  int64_t *added;   /* ...and with max_values those appended */
  int64_t *places;  /* where the appended values go */
  span_list moving; /* moves, as spans */
} run_update;

typedef struct {
  value_run run; /* as it was */
  int64_t added, spare, claim, extension;
} run_change;

ROOST_INLINE run_change change_of_run(const run_update *a, int64_t group) {
  const group_update *u = &a->write.update;
  run_change change = {{0, 0, 0, 0}, 0, 0, 0, 0};
  bool stored = u->group_outcome[group] == ROOST_PRESENT;
  if (stored) change.run = *row_run(&a->write.store, a->write.rows[group]);
  int64_t members = u->groups.starts[group + 1] - u->groups.starts[group];
  change.added = least(members, a->max_values - change.run.count);
  int64_t count = change.run.count + change.added;
  if (change.added <= change.run.spare) {
    change.spare = change.run.spare - change.added;
  } else if (stored && change.run.first + change.run.count + change.run.spare == a->used) {
    change.extension = change.added - change.run.spare;
  } else {
    if (stored) change.spare = least(least(count / SPARE_SHARE, a->max_values - count), UINT32_MAX);
    change.claim = count + change.spare;
  }
  return change;
}

/* Leaves the terms of the prefix sums, and the extension in counts->count. */
ROOST_INLINE void size_run(const run_update *a, int64_t group) {
  run_change change = change_of_run(a, group);
  a->claims[group] = change.claim;
  a->moves[group] = change.claim ? change.run.count : 0;
  a->added[group] = change.added;
  a->places[group] = change.run.first;
  if (change.extension) atomic_count(&a->write.counts->count, change.extension);
}

ROOST_INLINE int64_t claimed_place(const run_update *a, int64_t group) {
  return a->used + a->extension + a->claims[group];
}

/* Until settle_run, places holds where the runs were. */
ROOST_INLINE void move_value(const run_update *a, int64_t i) {
  slice part = nth_slice(a->write.cut, i);
  span_place value = place_in_spans(a->moving, part.item);
  copy_slice(item_at(&a->pool, claimed_place(a, value.span) + value.offset) + part.offset,
             item_at(&a->pool, a->places[value.span] + value.offset) + part.offset, part.bytes);
}

ROOST_INLINE void settle_run(const run_update *a, int64_t group) {
  run_change change = change_of_run(a, group);
  value_run run = {change.claim ? claimed_place(a, group) : change.run.first,
                   change.run.count + change.added, (uint32_t)change.spare, 0};
  const row_update *write = &a->write;
  char *row = item_at(&write->store.array, write->rows[group]);
  int key_size = write->store.key_size;
  if (!is_fingerprinted(key_size)) {
    store_word(row, 8, load_word(write->tags + group * key_size, key_size)); /* with its padding */
  } else if (change.run.count == 0) {
    write_leaders_key(write, group);
  }
  *(value_run *)(row + write->store.value_offset) = run;
  a->places[group] = run.first + change.run.count;
}

/* Takes the inputs as they are sorted by group. Their outcomes are all ROOST_PRESENT at first. */
ROOST_INLINE void append_value(const run_update *a, int64_t i) {
  const group_update *u = &a->write.update;
  slice part = nth_slice(a->write.cut, i);
  uint32_t group = u->groups.sorted_groups[part.item];
  int64_t member = member_at(&u->groups, part.item);
  int64_t nth = part.item - u->groups.starts[group];
  bool fits = a->max_values == INT64_MAX || nth < a->added[group + 1] - a->added[group];
  if (u->inputs.outcome && part.offset == 0 && (nth == 0 || !fits)) {
    u->inputs.outcome[member] = fits ? u->group_outcome[group] : (uint8_t)ROOST_SKIPPED;
  }
  if (!fits) return;
  copy_slice(item_at(&a->pool, a->places[group] + nth) + part.offset,
             u->inputs.values + member * u->value_size + part.offset, part.bytes);
}

/* ---- Compaction ---- */

/* Runs slide down in the pool's order, a window of it at a time. To be found there, each run is
   first signed with its row: an item begins a run if the row that it names points back at it. */
typedef struct {
  row_layout store;
  block_array pool;
  int64_t row_count;
  bool keeps_spare;
  int64_t window;           /* its first item */
  int64_t *starts, *places; /* a span for each item of the window; empty unless a run begins */
  int64_t filled;           /* items that have their final place */
} compaction;

ROOST_INLINE void sign_run(const compaction *a, int64_t row) {
  value_run *run = row_run(&a->store, row);
  uint32_t *word = (uint32_t *)item_at(&a->pool, run->first);
  run->stash = *word;
  *word = (uint32_t)row;
  if (!a->keeps_spare) run->spare = 0;
}

/* Leaves lengths in starts, for a prefix sum. */
ROOST_INLINE void recognise_run(const compaction *a, int64_t i) {
  uint32_t row = *(const uint32_t *)item_at(&a->pool, a->window + i);
  const value_run *run = row < a->row_count ? row_run(&a->store, row) : nullptr;
  a->places[i] = a->window + i;
  a->starts[i] = run && run->first == a->window + i ? run->count + run->spare : 0;
}

ROOST_INLINE void slide_run(const compaction *a, int64_t i) {
  if (a->starts[i + 1] == a->starts[i]) return;
  uint32_t *word = (uint32_t *)item_at(&a->pool, a->window + i);
  value_run *run = row_run(&a->store, *word);
  *word = run->stash;
  run->first = a->filled + a->starts[i];
}

#endif
