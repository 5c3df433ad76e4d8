/* The steps that move a view's unapplied entries to the front of its queue, in place. */
#ifndef ROOST_CORE_VIEW_STEPS_H
#define ROOST_CORE_VIEW_STEPS_H

#include "operation.h"
#include "view.h"

#define ROOST_VIEW_STEPS(X)         \
  X(count_unapplied, queue_packing) \
  X(list_queue_gap, queue_packing)  \
  X(fill_queue_gap, queue_packing)

typedef struct {
  const view_state *view;
  uint8_t *outcome;
  int64_t unapplied;
  int64_t *gaps;    /* the applied entries among the first `unapplied`: half the queue at most */
  int64_t *counter; /* zero at the start of each step */
} queue_packing;

ROOST_INLINE void count_unapplied(const queue_packing *p, int64_t i) {
  if (p->outcome[i] == ROOST_SKIPPED) atomic_count(p->counter, 1);
}

ROOST_INLINE void list_queue_gap(const queue_packing *p, int64_t i) {
  if (p->outcome[i] != ROOST_SKIPPED) p->gaps[atomic_count(p->counter, 1)] = i;
}

/* Runs over the entries after the first `unapplied`. */
ROOST_INLINE void fill_queue_gap(const queue_packing *p, int64_t i) {
  const view_state *view = p->view;
  int64_t from = p->unapplied + i;
  if (p->outcome[from] != ROOST_SKIPPED) return;
  view_store(view, p->gaps[atomic_count(p->counter, 1)], view->keys + from * view->table.key_size,
             view->values + from * view->value_size);
}

#endif
