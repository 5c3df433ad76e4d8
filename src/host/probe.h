/* A key's way through the table is a pipeline. Its first bucket is requested from memory, and read
 * some keys later; only if that leaves it undecided does the same happen for its second. What a
 * bucket holds is chance, so the stages choose by arithmetic and not by branches. */
#ifndef ROOST_HOST_PROBE_H
#define ROOST_HOST_PROBE_H

#include "host.h"

enum {
  /* Prefetches overlap their TLB misses only if they are close together, and a core has about this
     many under way. With turns of 8 or 32 keys, lookups took 4% and 25% longer on an EPYC. */
  TURN = 16,
  QUEUE_ROOM = 4 * TURN /* what waits, a turn, and what a last turn flushes from the queue before */
};

typedef struct {
  char *bucket;
  uint64_t tag;
  int64_t input;
} probe;

/* The items are an array of QUEUE_ROOM, apart from the counts so that those stay in registers. */
typedef struct {
  probe *items;
  size_t pushed, requested, popped;
} probe_queue;

/* While more are to come, a turn's worth of probes wait for their buckets. */
ROOST_INLINE bool has_due_probe(const probe_queue *queue, bool more) {
  return queue->pushed - queue->popped > (more ? TURN : 0);
}

ROOST_INLINE probe pop_probe(probe_queue *queue) {
  return queue->items[queue->popped++ % QUEUE_ROOM];
}

ROOST_INLINE void push_probe_if(probe_queue *queue, probe p, bool wanted) {
  queue->items[queue->pushed % QUEUE_ROOM] = p;
  queue->pushed += wanted;
}

ROOST_INLINE probe first_probe(slot_shape shape, const layout *table, uint64_t hash,
                               int64_t input) {
  page_ref page = page_of(shape, table, hash);
  return (probe){bucket_at(page.slots, first_bucket(hash)), hash ^ page.flip, input};
}

/* From the first bucket of the probe's key to the second. */
ROOST_INLINE ptrdiff_t second_bucket_offset(probe p) {
  uint32_t first = first_bucket(p.tag);
  return ((ptrdiff_t)other_bucket(first, p.tag) - (ptrdiff_t)first) * BUCKET_BYTES;
}

ROOST_INLINE void request_buckets(probe_queue *queue) {
  for (; queue->requested < queue->pushed; queue->requested++) {
    __builtin_prefetch(queue->items[queue->requested % QUEUE_ROOM].bucket);
  }
}

ROOST_INLINE void push_second_if(probe_queue *queue, probe p, bool wanted) {
  p.bucket += second_bucket_offset(p);
  push_probe_if(queue, p, wanted);
}

/* The first of these slots, or any if there is none. */
ROOST_INLINE char *first_slot(slot_shape shape, char *bucket, uint32_t slots) {
  return bucket + (uint32_t)(__builtin_ctz(slots | 1U << 16) * shape.size) % BUCKET_BYTES;
}

#endif
