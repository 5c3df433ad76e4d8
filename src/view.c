/* Opening and closing views. What happens between is in core/view.h. */
#include "view.h"

#include <stdlib.h>

#include "checks.h"
#include "table.h"

/* One allocation holds all that closing needs, so it can keep the queue when memory has run out. */
typedef struct open_view {
  view_state *shared; /* the start of the allocation, and the GPU's copy of... */
  view_state state;
  size_t bytes;
  queue_packing packing;
} open_view;

static void carve_view(open_view *view, carver *block) {
  view_state *state = &view->state;
  view->shared = (view_state *)carve(block, 1, sizeof *state);
  state->keys = carve(block, state->room, state->table.key_size);
  state->values = carve(block, state->room, state->value_size);
  view->packing.view = view->shared;
  view->packing.outcome = (uint8_t *)carve(block, state->room, 1);
  view->packing.gaps = (int64_t *)carve(block, state->room / 2, sizeof(int64_t));
  view->bytes = (size_t)block->used;
}

/* Kernels find the table through this copy, so their handle lasts even if the table is rebuilt. */
static roost_status publish_view(roost_table *t, int64_t queued) {
  backend *processor = t->context->backend;
  view_state *state = &t->view->state;
  state->table = value_index_of(t);
  if (t->options.multi) state->pool = t->store.pool;
  state->offered = queued;
  processor->ops->copy(processor, t->view->shared, state, sizeof *state);
  return processor->ops->wait(processor);
}

static roost_status create_view(roost_table *t, int64_t room) {
  backend *processor = t->context->backend;
  open_view *view = calloc(1, sizeof *view);
  if (!view) return out_of_host_memory();
  view->state = (view_state){.table = value_index_of(t),
                             .ranks = t->context->ranks,
                             .value_size = t->options.value_size,
                             .room = room};
  view->packing.counter = &processor->counts->count;
  carve_view(view, &(carver){});
  char *memory = backend_allocate(processor, view->bytes);
  if (!memory) {
    short_text size = bytes_text((double)view->bytes);
    free(view);
    return fail(ROOST_ERR_MEMORY, "could not allocate %s for a view with room for %lld entries",
                size.text, (long long)room);
  }
  carve_view(view, &(carver){memory, 0});
  t->view = view;
  return publish_view(t, 0);
}

void discard_view(roost_table *t) {
  if (!t->view) return;
  backend_release(t->context->backend, t->view->shared, t->view->bytes);
  free(t->view);
  t->view = nullptr;
}

static roost_status check_backend(const roost_table *t) {
  if (t->context->backend->ops->id == ROOST_BACKEND_CUDA) return ROOST_OK;
  return fail(ROOST_ERR_ARGUMENT, "the host back end has no views; they need the CUDA back end");
}

static roost_status check_opening(const roost_table *t, int64_t room, const roost_view *view,
                                  int release) {
  if (release != ROOST_VERSION_NUMBER) {
    return fail(ROOST_ERR_ARGUMENT,
                "the program was compiled for Roost %d.%d.%d and runs with %s; a view needs both "
                "to be the same, so compile it again",
                release / 10000, release / 100 % 100, release % 100, roost_version());
  }
  if (!view) return fail(ROOST_ERR_ARGUMENT, "the place for the view is null");
  if (room < 0 || room > LONGEST_BATCH) {
    return fail(ROOST_ERR_ARGUMENT, "room is %lld; it must lie between 0 and 2^42",
                (long long)room);
  }
  if (t->view) return fail(ROOST_ERR_ARGUMENT, "the table has an open view already");
  return check_backend(t);
}

roost_status roost_view_open_release(roost_table *t, int64_t room, roost_view *view, int release) {
  if (!t) return null_table();
  roost_status status = call_begin_local(t->context, "roost_view_open");
  if (status == ROOST_OK) status = check_opening(t, room, view, release);
  if (status == ROOST_OK) status = create_view(t, room);
  if (status == ROOST_OK) view->state = t->view->shared;
  return call_end(t->context, status);
}

static roost_status keep_unapplied(roost_table *t, int64_t queued) {
  backend *processor = t->context->backend;
  queue_packing *packing = &t->view->packing;
  tally counts;
  backend_run(processor, count_unapplied_step, packing, queued);
  roost_status status = processor->ops->collect(processor, &counts);
  if (status != ROOST_OK) return status;
  packing->unapplied = counts.count;
  backend_run(processor, list_queue_gap_step, packing, packing->unapplied);
  processor->ops->fill(processor, packing->counter, 0, sizeof *packing->counter);
  backend_run(processor, fill_queue_gap_step, packing, queued - packing->unapplied);
  status = processor->ops->collect(processor, &counts);
  return status == ROOST_OK ? publish_view(t, packing->unapplied) : status;
}

static roost_status insert_queue(roost_table *t) {
  backend *processor = t->context->backend;
  open_view *view = t->view;
  view_state *state = &view->state;
  processor->ops->copy(processor, &state->offered, &view->shared->offered, sizeof state->offered);
  roost_status status = processor->ops->wait(processor);
  if (status != ROOST_OK) return status;

  int64_t queued = least(state->offered, state->room);
  t->view = nullptr; /* or the insertion would be refused */
  status = roost_insert(t, queued, state->keys, state->values, view->packing.outcome);
  t->view = view;
  if (status == ROOST_OK) {
    discard_view(t);
  } else if (status == ROOST_ERR_MEMORY) {
    roost_status kept = keep_unapplied(t, queued);
    if (kept != ROOST_OK) status = kept;
  }
  return status;
}

roost_status roost_view_close(roost_table *t) {
  if (!t) return null_table();
  roost_status status = table_call_begin(t, "roost_view_close", 0, check_backend(t), nullptr);
  if (status == ROOST_OK)
    status = t->view ? insert_queue(t) : roost_insert(t, 0, nullptr, nullptr, nullptr);
  return call_end(t->context, status);
}
