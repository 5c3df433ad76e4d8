/* The steps that prepare a batch for its owners. */
#ifndef ROOST_CORE_ROUTE_STEPS_H
#define ROOST_CORE_ROUTE_STEPS_H

#include "hash.h"
#include "slices.h"

#define ROOST_ROUTE_STEPS(X)      \
  X(sample_key, sample_arguments) \
  X(find_owner, owner_arguments)  \
  X(mark_range, range_sifting)    \
  X(list_range, range_sifting)    \
  X(take_sifted, sifted_rows)     \
  X(put_sifted, sifted_rows)      \
  X(file_request, request_filing) \
  X(find_reach, reach_search)     \
  X(move_spanned_value, spanned_values)

/* Sparse cells, because the sample lasts as long as its longest probe. */
enum { SAMPLE_KEYS = 2048, SAMPLE_CELLS = 8 * SAMPLE_KEYS };

typedef struct {
  const char *keys;
  int key_size;
  uint32_t stride;
  uint32_t *cells;
  int64_t *repeats;
} sample_arguments;

/* Takes one key by chance from each stretch of the batch, so that no period in it can deceive. */
ROOST_INLINE void sample_key(const sample_arguments *a, int64_t i) {
  int64_t at = i * a->stride + scale((uint32_t)scramble((uint64_t)i), a->stride);
  uint64_t hash = hash_bytes(a->keys + at * a->key_size, a->key_size, 0);
  if (!arrives_first(a->cells, SAMPLE_CELLS, hash)) atomic_count(a->repeats, 1);
}

typedef struct {
  const char *keys;
  int key_size, ranks;
  uint32_t *owners;
} owner_arguments;

ROOST_INLINE void find_owner(const owner_arguments *a, int64_t i) {
  a->owners[i] = (uint32_t)owner_of_key(a->keys + i * a->key_size, a->key_size, a->ranks);
}

/* ---- Ranges of hashes ---- */

enum { SIFTED_STRETCH = 32 };

/* Finds the keys of one range in a window of a batch. An iteration takes a stretch of them. */
typedef struct {
  const char *keys;
  int key_size;
  int64_t first, n; /* the window's place in the batch */
  uint32_t range, ranges;
  uint32_t *marks;         /* for each stretch, a bit a key */
  uint32_t *marked_before; /* for each stretch, and for the end */
  int64_t *positions;
  int64_t room; /* for positions */
} range_sifting;

/* Leaves counts in marked_before, for a prefix sum. The owner comes from the hash's upper half, so
   a range spreads over all owners. */
ROOST_INLINE void mark_range(const range_sifting *a, int64_t i) {
  int64_t length = least(SIFTED_STRETCH, a->n - i * SIFTED_STRETCH);
  uint32_t marks = 0;
  uint32_t count = 0;
  for (int k = 0; k < length; k++) {
    const char *key = a->keys + (i * SIFTED_STRETCH + k) * a->key_size;
    uint32_t inside = scale((uint32_t)hash_bytes(key, a->key_size, 0), a->ranges) == a->range;
    marks |= inside << k;
    count += inside;
  }
  a->marks[i] = marks;
  a->marked_before[i] = count;
}

ROOST_INLINE void list_range(const range_sifting *a, int64_t i) {
  int64_t row = a->marked_before[i];
  int64_t position = a->first + i * SIFTED_STRETCH;
  for (uint32_t marks = a->marks[i]; marks && row < a->room; marks >>= 1, position++) {
    if (marks & 1) a->positions[row++] = position;
  }
}

/* Dense rows, and the window of a batch's array in which some of them have their positions. */
typedef struct {
  const int64_t *positions;
  int64_t first, end;
  char *window, *rows;
  slicing cut;
} sifted_rows;

ROOST_INLINE char *in_window(const sifted_rows *a, slice part) {
  return a->window + (a->positions[part.item] - a->first) * a->cut.size + part.offset;
}

ROOST_INLINE void take_sifted(const sifted_rows *a, int64_t i) {
  slice part = nth_slice(a->cut, i);
  copy_slice(a->rows + part.at, in_window(a, part), part.bytes);
}

ROOST_INLINE void put_sifted(const sifted_rows *a, int64_t i) {
  slice part = nth_slice(a->cut, i);
  if (a->positions[part.item] < a->first || a->positions[part.item] >= a->end) return;
  if (part.bytes == 1) {
    *in_window(a, part) = a->rows[part.at];
  } else {
    copy_slice(in_window(a, part), a->rows + part.at, part.bytes);
  }
}

/* ---- Ledgers, as in route/fetch.h ---- */

typedef struct {
  const int64_t *offsets;
  const uint32_t *rows;
  int64_t *counts, *places;
} request_filing;

ROOST_INLINE void file_request(const request_filing *a, int64_t i) {
  a->counts[a->rows[i]] = a->offsets[i + 1] - a->offsets[i];
  a->places[a->rows[i]] = a->offsets[i];
}

/* Among one peer's rows the places must rise, unless `place` lies before them all. */
typedef struct {
  const int64_t *bounds, *starts, *places;
  int64_t place;
  int64_t *reach;
} reach_search;

ROOST_INLINE void find_reach(const reach_search *a, int64_t peer) {
  int64_t row = a->bounds[peer];
  int64_t rows = a->bounds[peer + 1] - row;
  int64_t before = 0;
  if (rows > 0) {
    row += search_spans(a->places + row, (uint32_t)rows, a->place);
    before = most(0, least(a->place - a->places[row], a->starts[row + 1] - a->starts[row]));
  }
  a->reach[peer] = a->starts[row] + before;
}

/* The values of some spans: end to end in a box, and each span's at its place in an array. */
typedef struct {
  span_list spans;
  const int64_t *places;
  int64_t first, first_place; /* with which the box and the array begin */
  char *box, *runs;
  slicing cut;
  bool unpacks; /* from the box */
} spanned_values;

ROOST_INLINE void move_spanned_value(const spanned_values *a, int64_t i) {
  slice part = nth_slice(a->cut, i);
  span_place at = place_in_spans(a->spans, a->first + part.item);
  int64_t place = a->places[at.span] + at.offset - a->first_place;
  char *placed = a->runs + place * a->cut.size + part.offset;
  char *packed = a->box + part.at;
  copy_slice(a->unpacks ? placed : packed, a->unpacks ? packed : placed, part.bytes);
}

#endif
