/* Where a shard's entries are: pages in segments, and an overflow area for the homeless.
 *
 * The top 32 bits of a hash, its position, map onto the pages in order. So a page of a rebuilt
 * table draws on neighbouring old pages only, and a batch sorted by hash walks the table once. */
#ifndef ROOST_CORE_LAYOUT_H
#define ROOST_CORE_LAYOUT_H

#include "hash.h"
#include "page.h"

enum { MOST_SEGMENT_BITS = 4, MOST_SEGMENTS = 1 << MOST_SEGMENT_BITS };

/* One allocation, for an equal share of the positions. */
typedef struct {
  char *base;
  uint32_t pages;
} segment;

/* A list of entries, tagged with their hashes, and an open-addressed index over it. */
typedef struct {
  char *entries;
  uint32_t *cells; /* twice room: CELL_EMPTY, CELL_ERASED, or CELL_FIRST + a place in the list */
  uint32_t room;
  uint32_t used; /* erased entries included */
  uint32_t live;
} overflow_area;

enum { CELL_EMPTY, CELL_ERASED, CELL_FIRST };

typedef struct {
  slot_shape shape;
  int key_size, value_size; /* in the caller's arrays; either may be narrower than shape.word */
  uint64_t seed;
  int segment_bits;
  segment segments[MOST_SEGMENTS];
  overflow_area overflow;
} layout;

ROOST_INLINE int segment_count(const layout *table) { return 1 << table->segment_bits; }

ROOST_INLINE uint32_t position_of(slot_shape shape, uint64_t hash) {
  return (uint32_t)(shape.word == 4 ? hash : hash >> 32);
}

/* A tag is the hash XOR this. The smallest hashes would look like vacant slots; they all belong to
   the first of at least two pages, which therefore sets their top bit. So no key is reserved. */
ROOST_INLINE uint64_t page_flip(slot_shape shape, bool first_page) {
  return first_page ? 1ULL << (8 * shape.word - 1) : 0;
}

typedef struct {
  char *slots;
  uint64_t flip;
  uint32_t segment, index;
} page_ref;

ROOST_INLINE page_ref page_in(slot_shape shape, const layout *table, uint32_t segment_index,
                              uint32_t index) {
  page_ref page = {table->segments[segment_index].base + (size_t)index * PAGE_BYTES,
                   page_flip(shape, (segment_index | index) == 0), segment_index, index};
  return page;
}

ROOST_INLINE page_ref page_at(slot_shape shape, const layout *table, uint32_t position) {
  uint64_t shifted = (uint64_t)position << table->segment_bits;
  uint32_t segment_index = (uint32_t)(shifted >> 32);
  uint32_t index = scale((uint32_t)shifted, table->segments[segment_index].pages);
  return page_in(shape, table, segment_index, index);
}

ROOST_INLINE page_ref page_of(slot_shape shape, const layout *table, uint64_t hash) {
  return page_at(shape, table, position_of(shape, hash));
}

/* The first position of the page that is `later` pages after this one in its segment. */
ROOST_INLINE int64_t page_start(const layout *table, page_ref page, uint32_t later) {
  int bits = 32 - table->segment_bits;
  int64_t within =
      divide_up((int64_t)(page.index + later) << bits, table->segments[page.segment].pages);
  return ((int64_t)page.segment << bits) + within;
}

/* Whether a slot's tag, in a page with this flip, is a key's whose position lies in the range. */
ROOST_INLINE bool belongs_between(slot_shape shape, uint64_t tag, uint64_t flip, int64_t start,
                                  int64_t end) {
  return !is_vacant(tag) &&
         position_of(shape, tag ^ flip) - (uint32_t)start < (uint32_t)(end - start);
}

/* Counts pages through all segments. */
ROOST_INLINE page_ref nth_page(slot_shape shape, const layout *table, uint32_t n) {
  uint32_t segment_index = 0;
  while (n >= table->segments[segment_index].pages) n -= table->segments[segment_index++].pages;
  return page_in(shape, table, segment_index, n);
}

ROOST_INLINE int64_t page_count(const layout *table) {
  int64_t pages = 0;
  for (int i = 0; i < segment_count(table); i++) pages += table->segments[i].pages;
  return pages;
}

/* All segments have the same size, unless a rebuild ran out of memory part of the way through. */
ROOST_INLINE int64_t even_page_count(const layout *table) {
  int64_t smallest = table->segments[0].pages;
  for (int i = 1; i < segment_count(table); i++) {
    smallest = least(smallest, table->segments[i].pages);
  }
  return smallest << table->segment_bits;
}

/* ---- The overflow area ---- */

ROOST_INLINE uint32_t overflow_cells(const overflow_area *area) { return 2 * area->room; }

/* The entry that a cell points to, or null. */
ROOST_INLINE char *overflow_slot(slot_shape shape, const overflow_area *area, uint32_t cell) {
  uint32_t held = area->cells[cell];
  return held < CELL_FIRST ? nullptr : slot_at(shape, area->entries, held - CELL_FIRST);
}

/* The cell that points to the key, or -1. */
ROOST_INLINE int64_t overflow_find(slot_shape shape, const overflow_area *area, uint64_t hash) {
  if (area->live == 0) return -1;
  uint32_t range = overflow_cells(area);
  for (uint32_t cell = cell_of_hash(hash, range); area->cells[cell] != CELL_EMPTY;
       cell = next_cell(cell, range)) {
    const char *slot = overflow_slot(shape, area, cell);
    if (slot && load_word(slot, shape.word) == hash) return cell;
  }
  return -1;
}

/* Lists a homeless entry, if there is room, and returns its place. Until it is linked, it is not
   part of the table. */
ROOST_INLINE int64_t overflow_list(slot_shape shape, const overflow_area *area, int64_t *listed,
                                   page_ref page, entry homeless) {
  int64_t place = area->used + atomic_count(listed, 1);
  homeless.tag ^= page.flip;
  if (place < area->room) {
    store_entry(shape, slot_at(shape, area->entries, (uint32_t)place), homeless);
  }
  return place;
}

ROOST_INLINE void overflow_link(slot_shape shape, const overflow_area *area, uint32_t place) {
  uint32_t range = overflow_cells(area);
  uint32_t cell = cell_of_hash(load_word(slot_at(shape, area->entries, place), shape.word), range);
  while (atomic_swap_if(area->cells + cell, 4, CELL_EMPTY, CELL_FIRST + place) != CELL_EMPTY) {
    cell = next_cell(cell, range);
  }
}

/* ---- Pages and overflow together ---- */

/* The key's slot, or null. */
ROOST_INLINE char *layout_find(slot_shape shape, const layout *table, uint64_t hash) {
  page_ref page = page_of(shape, table, hash);
  char *slot = page_find(shape, page.slots, hash ^ page.flip, false).slot;
  if (slot) return slot;
  int64_t cell = overflow_find(shape, &table->overflow, hash);
  return cell < 0 ? nullptr : overflow_slot(shape, &table->overflow, (uint32_t)cell);
}

/* Adds an absent key, tagged with its hash. The overflow area must have room for one entry, which
   is used, and counted in *homeless, if this returns false. crowded is page_add's. */
ROOST_INLINE bool layout_add(slot_shape shape, const layout *table, entry added, bool crowded,
                             int64_t *homeless) {
  page_ref page = page_of(shape, table, added.tag);
  added.tag ^= page.flip;
  if (page_add(shape, page.slots, nullptr, crowded, &added)) return true;
  int64_t place = overflow_list(shape, &table->overflow, homeless, page, added);
  overflow_link(shape, &table->overflow, (uint32_t)place);
  return false;
}

#endif
