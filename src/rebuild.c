/* A shard's memory: how much it gets, and how it moves into more or less.
 *
 * A segment is rebuilt into a new allocation, and only then replaces the old one. So a failure at
 * any point leaves a whole table, and a large table needs only a sixteenth to spare. */
#include <math.h>
#include <unistd.h>

#include "shard.h"
#include "status.h"
#include "trace.h"

enum {
  LEAST_PAGES = 2,                                /* see page_flip */
  SEGMENTED_FROM = LARGE_ALLOCATION / PAGE_BYTES, /* pages; rounding to segments then costs < 1% */
  MOST_PAGES = 1 << 26,
  LEAST_OVERFLOW = 1024,
  MOST_OVERFLOW = 1 << 30
};

int64_t shard_slots(const shard *s) {
  return even_page_count(&s->layout) * page_slots(s->layout.shape);
}

int64_t shard_capacity(const shard *s) { return (int64_t)((double)shard_slots(s) * s->max_load); }

static int64_t whole_segments(int64_t pages) {
  return pages < SEGMENTED_FROM ? pages : divide_up(pages, MOST_SEGMENTS) * MOST_SEGMENTS;
}

/* The result may pass MOST_PAGES, but not by so much that its bytes overflow. */
static int64_t pages_for(const shard *s, int64_t entries) {
  double pages = ceil(((double)entries + 1) / s->max_load / page_slots(s->layout.shape));
  return whole_segments(most(LEAST_PAGES, (int64_t)fmin(pages, ldexp(1, 44))));
}

/* Each thread that adds keys to the pages must be sure of a place in the overflow area, so its
   spare room sets how many can work at once. */
static int64_t spare_overflow(const shard *s, int64_t pages) {
  return most(LEAST_OVERFLOW, pages * page_slots(s->layout.shape) / 256);
}

static int64_t overflow_bytes(const shard *s, int64_t room) {
  return room * (s->layout.shape.size + 2 * (int64_t)sizeof(uint32_t));
}

static int64_t segment_bytes(const segment *part) { return (int64_t)part->pages * PAGE_BYTES; }

static void free_segments(shard *s, layout *table, int first, int end) {
  for (int i = first; i < end; i++) {
    budget_give_back(s->budget, s->backend, table->segments[i].base,
                     segment_bytes(&table->segments[i]));
    table->segments[i].base = nullptr;
  }
}

static void clear_overflow(shard *s) {
  overflow_area *area = &s->layout.overflow;
  s->backend->ops->fill(s->backend, area->cells, CELL_EMPTY,
                        overflow_cells(area) * sizeof(uint32_t));
  area->used = area->live = 0;
}

/* Moves the overflow area's entries to their pages if they now fit, and else to a new area. */
static roost_status renew_overflow(shard *s, int64_t spare) {
  backend *processor = s->backend;
  overflow_area former = s->layout.overflow;
  int64_t room = least(2 * (int64_t)former.live + spare, MOST_OVERFLOW);
  if (room <= former.live) return fail(ROOST_ERR_MEMORY, "too many keys share their buckets");
  char *memory = nullptr;
  roost_status status = budget_take(s->budget, s->backend, overflow_bytes(s, room), &memory);
  if (status != ROOST_OK) return status;
  overflow_area *area = &s->layout.overflow;
  *area = (overflow_area){.entries = memory,
                          .cells = (uint32_t *)slot_at(s->layout.shape, memory, (uint32_t)room),
                          .room = (uint32_t)room};
  clear_overflow(s);
  if (former.live > 0) {
    backend_run(processor, resettle_homeless_step,
                &(resettle_arguments){s->layout, former, processor->counts},
                overflow_cells(&former));
    tally counts;
    status = processor->ops->collect(processor, &counts);
    area->used = area->live = (uint32_t)counts.homeless;
  }
  budget_give_back(s->budget, s->backend, former.entries, overflow_bytes(s, former.room));
  return status;
}

static layout layout_with(const shard *s, int64_t pages) {
  layout next = s->layout;
  next.segment_bits = pages < SEGMENTED_FROM ? 0 : MOST_SEGMENT_BITS;
  memset(next.segments, 0, sizeof next.segments);
  for (int i = 0; i < segment_count(&next); i++) {
    next.segments[i].pages = (uint32_t)(pages >> next.segment_bits);
  }
  return next;
}

/* How many new segments to allocate before any is built: enough that each later one is paid for by
   old ones, so that a lack of memory nearly always shows before anything has changed. */
static int segments_up_front(const shard *s, const layout *next) {
  if (next->segment_bits != s->layout.segment_bits || !s->layout.segments[0].base) {
    return segment_count(next);
  }
  int64_t old_pages = even_page_count(&s->layout);
  int64_t peak = page_count(next) - old_pages + (old_pages >> next->segment_bits);
  return (int)least(most(1, divide_up(peak, next->segments[0].pages)), segment_count(next));
}

/* What a rebuild holds at most, beyond what the shard holds now. */
static int64_t bytes_to_rebuild(const shard *s, int64_t pages) {
  if (pages > MOST_PAGES) return pages * PAGE_BYTES;
  layout next = layout_with(s, pages);
  return segments_up_front(s, &next) * segment_bytes(&next.segments[0]) +
         overflow_bytes(s, 2 * (int64_t)s->layout.overflow.live + spare_overflow(s, pages));
}

static roost_status allocate_segments(shard *s, layout *next, int first, int end) {
  roost_status status = ROOST_OK;
  for (int i = first; i < end && status == ROOST_OK; i++) {
    segment *part = &next->segments[i];
    if (!part->base) status = budget_take(s->budget, s->backend, segment_bytes(part), &part->base);
  }
  return status;
}

/* Fills segments of next, and adds their homeless to the shard's overflow area. */
static roost_status fill_segments(shard *s, layout *next, int first, int end) {
  backend *processor = s->backend;
  overflow_area *area = &s->layout.overflow;
  if (s->entries == 0) {
    for (int i = first; i < end; i++) {
      processor->ops->fill(processor, next->segments[i].base, SLOT_EMPTY,
                           (size_t)segment_bytes(&next->segments[i]));
    }
    return ROOST_OK;
  }
  for (;;) {
    next->overflow = *area;
    for (int i = first; i < end; i++) processor->ops->rebuild(processor, &s->layout, next, i);
    tally counts;
    roost_status status = processor->ops->collect(processor, &counts);
    if (status != ROOST_OK) return status;
    if (counts.homeless <= area->room - area->used) {
      backend_run(processor, link_homeless_step, next, counts.homeless);
      area->used += (uint32_t)counts.homeless;
      area->live += (uint32_t)counts.homeless;
      return ROOST_OK;
    }
    status = renew_overflow(s, 2 * counts.homeless);
    if (status != ROOST_OK) return status;
  }
}

static roost_status replace_segments(shard *s, layout *next) {
  int count = segment_count(next);
  int together = next->segment_bits == s->layout.segment_bits ? 1 : count;
  roost_status status = allocate_segments(s, next, 0, segments_up_front(s, next));
  for (int first = 0; first < count && status == ROOST_OK; first += together) {
    status = allocate_segments(s, next, first, first + together);
    if (status == ROOST_OK) status = fill_segments(s, next, first, first + together);
    if (status != ROOST_OK) break;
    bool all = together == count;
    free_segments(s, &s->layout, first, all ? segment_count(&s->layout) : first + 1);
    s->layout.segment_bits = next->segment_bits;
    for (int i = first; i < first + together; i++) {
      s->layout.segments[i] = next->segments[i];
      next->segments[i].base = nullptr;
    }
  }
  free_segments(s, next, 0, count);
  return status;
}

static roost_status rebuild(shard *s, int64_t pages) {
  roost_status status = budget_check(s->budget, bytes_to_rebuild(s, pages));
  if (status != ROOST_OK) return status;
  if (pages > MOST_PAGES) {
    return fail(ROOST_ERR_MEMORY, "the table needs %s, and a rank holds %s at most",
                bytes_text((double)pages * PAGE_BYTES).text,
                bytes_text((double)MOST_PAGES * PAGE_BYTES).text);
  }
  layout next = layout_with(s, pages);
  trace_begin("rebuild");
  status = replace_segments(s, &next);
  trace_end();
  if (status != ROOST_OK) return status;
  s->erased = 0;
  int64_t spare = spare_overflow(s, pages);
  bool fits = s->layout.overflow.used == 0 && s->layout.overflow.room == spare;
  return fits ? ROOST_OK : renew_overflow(s, spare);
}

static shard blank_shard(int key_size, int value_size, double max_load) {
  int word = most(key_size, value_size) > 4 ? 8 : 4;
  return (shard){.layout = {.shape = {word, value_size ? 2 * word : word},
                            .key_size = key_size,
                            .value_size = value_size},
                 .max_load = max_load};
}

int64_t shard_bytes(int key_size, int value_size, double max_load, int64_t capacity) {
  shard s = blank_shard(key_size, value_size, max_load);
  return bytes_to_rebuild(&s, pages_for(&s, capacity));
}

roost_status shard_create(shard *s, backend *processor, budget *memory, int key_size,
                          int value_size, double max_load, int64_t capacity) {
  *s = blank_shard(key_size, value_size, max_load);
  s->backend = processor;
  s->budget = memory;
  /* With a seed of its own, no other table's export order crowds this one's pages. */
  if (getentropy(&s->layout.seed, sizeof s->layout.seed) != 0) {
    return fail(ROOST_ERR_UNAVAILABLE, "the system gave no random seed");
  }
  roost_status status = rebuild(s, pages_for(s, capacity));
  if (status != ROOST_OK) shard_destroy(s);
  return status;
}

void shard_destroy(shard *s) {
  free_segments(s, &s->layout, 0, segment_count(&s->layout));
  budget_give_back(s->budget, s->backend, s->layout.overflow.entries,
                   overflow_bytes(s, s->layout.overflow.room));
  s->layout.overflow.entries = nullptr;
}

void shard_clear(shard *s) {
  s->entries = s->erased = 0;
  fill_segments(s, &s->layout, 0, segment_count(&s->layout));
  clear_overflow(s);
}

roost_status shard_reserve(shard *s, int64_t capacity) {
  return capacity <= shard_capacity(s) ? ROOST_OK : rebuild(s, pages_for(s, capacity));
}

roost_status shard_shrink(shard *s) {
  int64_t pages = pages_for(s, s->entries);
  return pages < page_count(&s->layout) ? rebuild(s, pages) : ROOST_OK;
}

/* The most pages in [low, high] that the budget allows, or else low. */
static int64_t affordable_pages(const shard *s, int64_t low, int64_t high) {
  while (low < high) {
    int64_t middle = high - (high - low) / 2;
    if (bytes_to_rebuild(s, whole_segments(middle)) <= s->budget->limit - s->budget->held) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return whole_segments(low);
}

roost_status shard_grow(shard *s, int64_t entries) {
  int64_t before = even_page_count(&s->layout);
  /* A smaller step would not repay the rebuild. */
  int64_t smallest = whole_segments(before + divide_up(before, 32));
  int64_t pages = affordable_pages(s, smallest, most(2 * before, pages_for(s, entries)));
  for (;;) {
    roost_status status = rebuild(s, pages);
    s->growths += even_page_count(&s->layout) > before;
    if (status != ROOST_ERR_MEMORY || pages < SEGMENTED_FROM || pages == smallest ||
        even_page_count(&s->layout) > before) {
      return status;
    }
    scratch_trim(s->backend);
    pages = most(smallest, whole_segments(before + (pages - before) / 2 - MOST_SEGMENTS));
  }
}

roost_status shard_tidy(shard *s) {
  const overflow_area *area = &s->layout.overflow;
  int64_t pages = even_page_count(&s->layout);
  roost_status status = ROOST_OK;
  /* Erased slots are reused, but they send more and more lookups to a second bucket. */
  if (s->erased > 0 && s->entries == 0) {
    shard_clear(s);
  } else if (s->erased > shard_slots(s) / 4) {
    s->erased = 0;
    status = rebuild(s, pages);
  }
  int64_t spare = spare_overflow(s, pages);
  if (status != ROOST_ERR_FATAL && area->room - area->used < spare / 2) {
    status = renew_overflow(s, spare);
  }
  return status == ROOST_ERR_MEMORY && area->used < area->room ? ROOST_OK : status;
}
