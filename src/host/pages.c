/* The host back end's loops over whole pages. Whether a slot is taken is chance, so they first pack
 * the entries of a stretch of slots without branching, and then work through those. */
#include "host.h"

enum { STRETCH = 1024, PAGES_A_THREAD = 8, SLOTS_A_THREAD = 1 << 14 };

static_assert(PAGE_BYTES / sizeof(entry) % STRETCH == 0, "a stretch lies within one page");

typedef struct {
  const layout *from, *to;
  uint32_t segment;
  int64_t *homeless;
} rebuild_work;

/* Places the entries whose first bucket has room, and packs the others. Returns their number. */
ROOST_INLINE int place_in_first_buckets(slot_shape shape, char *page, uint32_t *filled,
                                        entry *entries, int n) {
  int left = 0;
  for (int i = 0; i < n; i++) {
    entry moving = entries[left] = entries[i];
    uint32_t bucket = first_bucket(moving.tag);
    uint32_t slot = filled[bucket];
    bool fits = slot < (uint32_t)bucket_slots(shape);
    filled[bucket] += fits;
    store_entry_if(shape, slot_at(shape, bucket_at(page, bucket), slot * fits), moving, fits);
    left += !fits;
  }
  return left;
}

ROOST_INLINE void rebuild_page(slot_shape shape, const rebuild_work *w, page_ref page) {
  uint32_t filled[PAGE_BUCKETS] = {};
  entry moving[STRETCH];
  memset(page.slots, SLOT_EMPTY, PAGE_BYTES);
  int64_t start = page_start(w->to, page, 0);
  int64_t end = page_start(w->to, page, 1);
  for (int64_t position = start; position < end;) {
    page_ref old = page_at(shape, w->from, (uint32_t)position);
    for (int first = 0; first < page_slots(shape); first += STRETCH) {
      int n = 0;
      for (int slot = first; slot < first + STRETCH; slot++) {
        entry held = load_entry(shape, slot_at(shape, old.slots, (uint32_t)slot));
        moving[n] = (entry){held.tag ^ old.flip ^ page.flip, held.value};
        n += belongs_between(shape, held.tag, old.flip, start, end);
      }
      n = place_in_first_buckets(shape, page.slots, filled, moving, n);
      for (int i = 0; i < n; i++) {
        if (page_add(shape, page.slots, filled, false, &moving[i])) continue;
        int64_t earlier = count_among_threads(w->homeless, 1);
        overflow_list(shape, &w->to->overflow, &earlier, page, moving[i]);
      }
    }
    position = page_start(w->from, old, 1);
  }
}

static void rebuild_share(void *work, share mine) {
  const rebuild_work *w = work;
  for (int64_t i = mine.first; i < mine.end; i++) {
    WITH_SHAPE(w->to->shape, rebuild_page, w,
               page_in(w->to->shape, w->to, w->segment, (uint32_t)i));
  }
}

void host_rebuild(backend *self, const layout *from, const layout *to, int segment_index) {
  int64_t pages = to->segments[segment_index].pages;
  spread(threads_for(self, pages, PAGES_A_THREAD), pages, rebuild_share,
         &(rebuild_work){from, to, (uint32_t)segment_index, &self->counts->homeless});
}

ROOST_INLINE void export_slots(slot_shape shape, export_arguments range, share mine) {
  int64_t slots = page_slots(shape);
  entry stored[STRETCH];
  for (int64_t at = range.first + mine.first, last = range.first + mine.end; at < last;) {
    page_ref page = nth_page(shape, &range.table, (uint32_t)(at / slots));
    int64_t end = least(last, (at / STRETCH + 1) * STRETCH);
    int64_t n = 0;
    for (; at < end; at++) {
      entry held = load_entry(shape, slot_at(shape, page.slots, (uint32_t)at % (uint32_t)slots));
      stored[n] = (entry){held.tag ^ page.flip, held.value};
      n += !is_vacant(held.tag);
    }
    int64_t row = count_among_threads(&range.counts->count, n);
    for (int64_t i = 0; i < least(n, range.room - row); i++) {
      output_entry(shape, &range.table, stored[i], range.keys, range.values, row + i);
    }
  }
}

static void export_share(void *work, share mine) {
  const export_arguments *range = work;
  WITH_SHAPE(range->table.shape, export_slots, *range, mine);
}

void host_export_slots(backend *self, const export_arguments *range) {
  int64_t n = range->end - range->first;
  spread(threads_for(self, n, SLOTS_A_THREAD), n, export_share, (void *)range);
}
