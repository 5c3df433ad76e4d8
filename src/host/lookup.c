/* Lookups on the host. */
#include "probe.h"

enum { QUERIES_A_THREAD = 1 << 13 };

typedef struct {
  layout table;
  operation op;
  batch queries;
} lookup_work;

ROOST_INLINE void answer(slot_shape shape, const lookup_work *w, int64_t i, bool present,
                         const char *slot) {
  if (w->queries.answers) {
    int size = w->table.value_size;
    char *to = w->queries.answers + i * size;
    uint64_t otherwise = w->op.hits_only ? load_word(to, size) : w->op.missing;
    uint64_t change = (load_entry(shape, slot).value ^ otherwise) & -(uint64_t)present;
    store_word(to, size, otherwise ^ change);
  }
  if (w->queries.outcome) w->queries.outcome[i] = present ? ROOST_PRESENT : ROOST_ABSENT;
}

/* Answers from one bucket. True if the key may be in its second bucket instead. */
ROOST_INLINE bool read_probe(slot_shape shape, const lookup_work *w, probe p) {
  bucket_copy copy = read_bucket(p.bucket, false);
  uint32_t equal = slots_with(shape, &copy, p.tag);
  uint32_t empty = slots_with(shape, &copy, SLOT_EMPTY);
  answer(shape, w, p.input, equal != 0, first_slot(shape, p.bucket, equal));
  return (equal | empty) == 0;
}

ROOST_INLINE void answer_homeless(slot_shape shape, const lookup_work *w, share mine) {
  const overflow_area *area = &w->table.overflow;
  for (int64_t i = mine.first; i < mine.end; i++) {
    int64_t cell = overflow_find(shape, area, input_hash(shape, &w->table, w->queries.keys, i));
    if (cell >= 0) answer(shape, w, i, true, overflow_slot(shape, area, (uint32_t)cell));
  }
}

ROOST_INLINE void look_up(slot_shape shape, lookup_work w, share mine) {
  probe items[2][QUEUE_ROOM];
  probe_queue firsts = {items[0], 0, 0, 0};
  probe_queue seconds = {items[1], 0, 0, 0};
  for (int64_t i = mine.first; i < mine.end;) {
    for (int64_t end = least(i + TURN, mine.end); i < end; i++) {
      uint64_t hash = input_hash(shape, &w.table, w.queries.keys, i);
      push_probe_if(&firsts, first_probe(shape, &w.table, hash, i), true);
    }
    bool more = i < mine.end;
    request_buckets(&firsts);
    while (has_due_probe(&firsts, more)) {
      probe p = pop_probe(&firsts);
      push_second_if(&seconds, p, read_probe(shape, &w, p));
    }
    request_buckets(&seconds);
    while (has_due_probe(&seconds, more)) {
      read_probe(shape, &w, pop_probe(&seconds));
    }
  }
  if (w.table.overflow.live > 0) answer_homeless(shape, &w, mine);
}

static void look_up_share(void *work, share mine) {
  const lookup_work *w = work;
  WITH_SHAPE(w->table.shape, look_up, *w, mine);
}

void host_lookup(backend *self, const layout *table, const operation *op, batch queries) {
  spread(threads_for(self, queries.n, QUERIES_A_THREAD), queries.n, look_up_share,
         &(lookup_work){*table, *op, queries});
}
