/* The host back end's loops over batches and pages. */
#include "host.h"

/* Calls a function with the slot shape as a constant, so that each shape gets its own loop. */
#define WITH_SHAPE(shape, function, ...)                           \
  ((shape).size == 4   ? function((slot_shape){4, 4}, __VA_ARGS__) \
   : (shape).word == 4 ? function((slot_shape){4, 8}, __VA_ARGS__) \
   : (shape).size == 8 ? function((slot_shape){8, 8}, __VA_ARGS__) \
                       : function((slot_shape){8, 16}, __VA_ARGS__))

/* Keys whose buckets are on their way from memory. */
enum { IN_FLIGHT = 32 };

typedef struct {
  const char *keys;
  int64_t end;
  uint64_t hashes[IN_FLIGHT];
} lookahead;

ROOST_INLINE void fetch(slot_shape shape, const layout *table, lookahead *ahead, int64_t i) {
  if (i >= ahead->end) return;
  uint64_t hash = input_hash(shape, table, ahead->keys, i);
  char *page = page_of(shape, table, hash).slots;
  __builtin_prefetch(bucket_at(page, first_bucket(hash)));
  __builtin_prefetch(bucket_at(page, other_bucket(first_bucket(hash), hash)));
  ahead->hashes[(uint64_t)i % IN_FLIGHT] = hash;
}

ROOST_INLINE void start_fetching(slot_shape shape, const layout *table, lookahead *ahead,
                                 int64_t first) {
  for (int64_t i = first; i < first + IN_FLIGHT; i++) fetch(shape, table, ahead, i);
}

ROOST_INLINE uint64_t next_hash(slot_shape shape, const layout *table, lookahead *ahead,
                                int64_t i) {
  uint64_t hash = ahead->hashes[(uint64_t)i % IN_FLIGHT];
  fetch(shape, table, ahead, i + IN_FLIGHT);
  return hash;
}

ROOST_INLINE void lookup(slot_shape shape, layout table, operation op, batch queries) {
  lookahead ahead = {queries.keys, queries.n, {0}};
  start_fetching(shape, &table, &ahead, 0);
  for (int64_t i = 0; i < queries.n; i++) {
    const char *slot = layout_find(shape, &table, next_hash(shape, &table, &ahead, i));
    if (queries.answers && (slot || !op.hits_only)) {
      store_word(queries.answers + i * table.value_size, table.value_size,
                 slot ? load_entry(shape, slot).value : op.missing);
    }
    if (queries.outcome) queries.outcome[i] = slot ? ROOST_PRESENT : ROOST_ABSENT;
  }
}

void host_lookup(backend *self, const layout *table, const operation *op, batch queries) {
  (void)self;
  WITH_SHAPE(table->shape, lookup, *table, *op, queries);
}

roost_status host_plan_update(backend *self, const layout *table, update_job *job) {
  (void)table, (void)job;
  ((host_backend *)self)->applied = 0;
  return ROOST_OK;
}

/* Stops at the first new key for which there is no room. Returns where that is. */
ROOST_INLINE int64_t update(slot_shape shape, layout table, update_job job, int64_t first,
                            tally *total) {
  tally counts = {0};
  lookahead ahead = {job.inputs.keys, job.inputs.n, {0}};
  start_fetching(shape, &table, &ahead, first);
  int64_t i = first;
  for (; i < job.inputs.n; i++) {
    entry input = {next_hash(shape, &table, &ahead, i),
                   input_value(shape, &table, &job.op, job.inputs.values, i)};
    bool may_add = job.op.action != ERASE && counts.added < job.room;
    key_state state = layout_update(shape, &table, &job.op, input, may_add, &counts.unlinked);
    bool present = state == KEY_PRESENT;
    if (job.op.action == ERASE) {
      counts.erased += present;
    } else if (!present) {
      counts.wanted++;
      if (state == KEY_ABSENT) {
        if (!may_add || table.overflow.used + counts.homeless == table.overflow.room) break;
        table.overflow.live += !layout_add(shape, &table, input, true, &counts.homeless);
      }
      counts.added++;
    }
    if (job.inputs.outcome) job.inputs.outcome[i] = present ? ROOST_PRESENT : ROOST_ABSENT;
  }
  *total = counts;
  return i;
}

roost_status host_update(backend *self, const layout *table, const update_job *job, tally *counts) {
  host_backend *host = (host_backend *)self;
  host->applied = WITH_SHAPE(table->shape, update, *table, *job, host->applied, counts);
  counts->waiting = job->inputs.n - host->applied;
  mark_skipped(self, job->inputs.outcome, host->applied, job->inputs.n);
  return ROOST_OK;
}

ROOST_INLINE void rebuild_page(slot_shape shape, const layout *from, const layout *to,
                               page_ref page, int64_t *homeless) {
  uint32_t filled[PAGE_BUCKETS] = {0};
  memset(page.slots, SLOT_EMPTY, PAGE_BYTES);
  int64_t start = page_start(to, page, 0);
  int64_t end = page_start(to, page, 1);
  for (int64_t position = start; position < end;) {
    page_ref old = page_at(shape, from, (uint32_t)position);
    for (int slot = 0; slot < page_slots(shape); slot++) {
      entry moving = load_entry(shape, slot_at(shape, old.slots, (uint32_t)slot));
      if (!belongs_between(shape, moving.tag, old.flip, start, end)) continue;
      moving.tag ^= old.flip ^ page.flip;
      if (!page_add(shape, page.slots, filled, false, &moving)) {
        overflow_list(shape, &to->overflow, homeless, page, moving);
      }
    }
    position = page_start(from, old, 1);
  }
}

void host_rebuild(backend *self, const layout *from, const layout *to, int segment_index) {
  for (uint32_t i = 0; i < to->segments[segment_index].pages; i++) {
    page_ref page = page_in(to->shape, to, (uint32_t)segment_index, i);
    WITH_SHAPE(to->shape, rebuild_page, from, to, page, &self->counts->homeless);
  }
}

ROOST_INLINE void export_slots(slot_shape shape, export_arguments range) {
  int64_t slots = page_slots(shape);
  int64_t row = range.counts->count;
  for (int64_t at = range.first; at < range.end;) {
    page_ref page = nth_page(shape, &range.table, (uint32_t)(at / slots));
    for (int64_t end = least(range.end, (at / slots + 1) * slots); at < end; at++) {
      entry stored = load_entry(shape, slot_at(shape, page.slots, (uint32_t)(at % slots)));
      if (is_vacant(stored.tag)) continue;
      stored.tag ^= page.flip;
      if (row < range.room)
        output_entry(shape, &range.table, stored, range.keys, range.values, row);
      row++;
    }
  }
  range.counts->count = row;
}

void host_export_slots(backend *self, const export_arguments *range) {
  (void)self;
  WITH_SHAPE(range->table.shape, export_slots, *range);
}
