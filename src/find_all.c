/* roost_count and roost_find_all. The counts come first, and become the offsets. Between ranks the
 * values then travel as in route/fetch.h. A lone rank fetches them here, in windows of the output,
 * so that a run of any length fits the scratch memory. So do ranks that crowd one owner. */
#include "checks.h"
#include "column.h"
#include "route/fetch.h"
#include "route/route.h"
#include "spans.h"

/* ---- Counts ---- */

/* Begins the call, given the status of its other checks. */
static roost_status begin_counting(roost_table *t, const char *name, roost_status status,
                                   batch *queries, totals *all) {
  if (status == ROOST_OK) status = check_array("keys", queries->keys, queries->n);
  if (queries->n <= 0) *queries = (batch){};
  int64_t flags = all->flags;
  *all = route_totals(*queries);
  all->flags |= flags;
  return table_call_begin(t, name, 0, status, all);
}

static roost_status check_numbers(const char *name, const int64_t *numbers, int64_t n) {
  if ((uintptr_t)numbers % sizeof *numbers == 0) return check_array(name, numbers, n);
  return fail(ROOST_ERR_ARGUMENT, "%s is at %p, which is not aligned to 8 bytes", name,
              (const void *)numbers);
}

roost_status roost_count(roost_table *t, int64_t n, const void *keys, int64_t *counts) {
  if (!t) return null_table();
  batch queries = {.n = n, .keys = keys, .answers = (char *)counts};
  totals all = {};
  roost_status status =
      begin_counting(t, "roost_count", check_numbers("counts", counts, n), &queries, &all);
  return call_end(t->context, status == ROOST_OK ? route_counts(t, nullptr, queries, all) : status);
}

/* ---- Offsets ---- */

typedef struct {
  backend *backend;
  int64_t *sums; /* the total so far, a piece of the counts, and a place for the new total */
  void *workspace;
} offset_plan;

static void plan_offsets(void *plan, carver *block, int64_t n) {
  offset_plan *p = plan;
  p->sums = (int64_t *)carve(block, n + 2, sizeof(int64_t));
  p->workspace = carve_workspace(p->backend, block, n + 2);
}

/* Turns n counts into n + 1 offsets, where they are. */
static roost_status sum_counts(backend *processor, int64_t *offsets, int64_t n, int64_t *total) {
  offset_plan plan = {.backend = processor};
  int64_t piece = n;
  roost_status status = scratch_claim(processor, SCRATCH_GROUPS, plan_offsets, &plan, &piece);
  for (int64_t first = 0; first < n && status == ROOST_OK; first += piece) {
    int64_t length = least(piece, n - first);
    size_t bytes = (size_t)length * sizeof *offsets;
    processor->ops->copy(processor, plan.sums, total, sizeof *total);
    processor->ops->copy(processor, plan.sums + 1, offsets + first, bytes);
    sum_lengths(processor, plan.sums, length + 1, plan.workspace, total);
    processor->ops->copy(processor, offsets + first, plan.sums + 1, bytes);
    status = processor->ops->wait(processor);
  }
  scratch_unclaim(processor, SCRATCH_GROUPS);
  if (status != ROOST_OK) return status;
  processor->ops->copy(processor, offsets + n, total, sizeof *total);
  return processor->ops->wait(processor);
}

/* ---- Values ---- */

typedef struct {
  roost_table *table;
  backend *backend;
  bool direct;  /* a lone rank copies from its pool, and makes no requests */
  bool located; /* its keys are one piece, and were located while they were counted */
  int64_t n, total;
  column keys, offsets, values;
  int64_t piece_room, window_room;
  int64_t next_key;
  value_requests requests; /* for the piece of the keys in hand; first is the next position */
  int64_t piece_end;       /* the position after that piece's values */
  int64_t *places;
} value_fetch;

static void plan_fetch(void *plan, carver *block, int64_t n) {
  value_fetch *f = plan;
  f->piece_room = least(n, f->n);
  f->window_room = f->direct && !f->values.buffered ? INT64_MAX : least(n, f->total);
  column_carve(&f->keys, block, f->piece_room);
  column_carve(&f->offsets, block, f->piece_room + 1);
  if (f->direct) {
    f->places = (int64_t *)carve(block, f->piece_room, sizeof(int64_t));
    column_carve(&f->values, block, f->window_room);
  } else {
    f->requests.asked_keys = carve(block, f->window_room, f->keys.size);
    f->requests.numbers = (int64_t *)carve(block, f->window_room, sizeof(int64_t));
  }
}

static roost_status take_keys(value_fetch *f) {
  int64_t n = least(f->piece_room, f->n - f->next_key);
  const int64_t *starts = (const int64_t *)column_read(&f->offsets, f->next_key, n + 1);
  f->requests.spans = (span_list){.starts = starts, .n = n};
  f->requests.keys = column_read(&f->keys, f->next_key, n);
  f->next_key += n;
  if (f->direct && !f->located)
    locate_runs(f->table, (batch){.n = n, .keys = f->requests.keys}, f->places);
  f->piece_end = f->total;
  if (f->next_key == f->n) return ROOST_OK;
  f->backend->ops->copy(f->backend, &f->piece_end, starts + n, sizeof f->piece_end);
  return f->backend->ops->wait(f->backend);
}

/* Prepares the next window: its requests, or none if its values are copied already. */
static roost_status open_window(value_fetch *f, batch *asked) {
  value_requests *requests = &f->requests;
  int64_t first = requests->first;
  while (first == f->piece_end) {
    roost_status status = take_keys(f);
    if (status != ROOST_OK) return status;
  }
  int64_t n = least(f->window_room, f->piece_end - first);
  if (f->direct) {
    gather_values(f->table, requests->spans, f->places, first, n, column_piece(&f->values, first));
    column_write(&f->values, first, n);
  } else {
    run_over_spans(f->backend, ask_for_value_step, requests, &requests->spans, first, n, n);
    *asked = (batch){n, requests->asked_keys,
                     f->table->options.multi ? (char *)requests->numbers : nullptr,
                     f->values.array + first * f->values.size, nullptr};
  }
  requests->first += n;
  return ROOST_OK;
}

/* Collective. Takes this rank's status so far, and returns an agreed one. */
static roost_status fetch_values(value_fetch *f, roost_status status) {
  const operation op = {.action = FIND, .reading = READ_NTH};
  int64_t piece = most(f->n, f->total);
  if (status == ROOST_OK && f->total > 0 && !f->located) {
    status = scratch_claim(f->backend, SCRATCH_CALL, plan_fetch, f, &piece);
  }
  for (bool more = true; more;) {
    batch asked = {};
    bool busy = status == ROOST_OK && f->requests.first < f->total;
    if (busy) status = open_window(f, &asked);
    totals all = route_totals(asked);
    status = agree(f->table->context, status, &all);
    if (status == ROOST_OK) status = route_batch(f->table, &op, asked, all);
    more = status == ROOST_OK && (busy || all.sum > 0);
  }
  scratch_unclaim(f->backend, SCRATCH_CALL);
  if (status == ROOST_ERR_FATAL) return status;
  /* When another rank has failed, this one's requests may still be reading the caller's arrays. */
  return backend_finish(f->backend, status);
}

static roost_status check_outputs(int64_t n, const int64_t *offsets, int64_t room,
                                  const void *values) {
  if (values && room < 0) {
    return fail(ROOST_ERR_ARGUMENT, "room is %lld; it must be 0 or more", (long long)room);
  }
  roost_status status = check_numbers("offsets", offsets, n);
  return status == ROOST_OK ? check_alignment("values", values) : status;
}

static roost_status check_room(int64_t total, int64_t room) {
  if (total == 0 || total <= room) return ROOST_OK;
  return fail(ROOST_ERR_ROOM, "the keys have %lld values, and room is %lld", (long long)total,
              (long long)room);
}

/* A lone rank notes where the values are while it counts them, if nothing must go in pieces. */
static bool claim_places(value_fetch *f) {
  return f->direct && f->values.array && f->n > 0 && !f->keys.buffered && !f->offsets.buffered &&
         !f->values.buffered && scratch_claim_whole(f->backend, SCRATCH_CALL, plan_fetch, f, f->n);
}

/* Writes the offsets, and leaves their total in the fetch. The status is agreed. */
static roost_status find_offsets(value_fetch *f, ledger *book, batch queries, totals all) {
  roost_status status = ROOST_OK;
  f->located = claim_places(f);
  if (f->located) {
    locate_runs(f->table, queries, f->places);
  } else {
    status = route_counts(f->table, all.flags & KEEP_LEDGER ? book : nullptr, queries, all);
  }
  if (status != ROOST_OK) return status;
  if (f->offsets.array)
    status = sum_counts(f->backend, (int64_t *)f->offsets.array, f->n, &f->total);
  if (!f->values.array) f->total = 0;
  /* ROOST_ERR_ROOM promises offsets on every rank, so any other failure comes first. */
  return agree(f->table->context, status, nullptr);
}

/* Collective. Takes this rank's status so far, and returns an agreed one. */
static roost_status find_values(value_fetch *f, ledger *book, roost_status status) {
  bool in_windows = true;
  if (f->table->context->ranks > 1) {
    value_query query = {f->n, f->keys.array, f->total, f->values.array};
    status = fetch_by_ledger(book, query, status, &in_windows);
    close_ledger(book);
  }
  return in_windows ? fetch_values(f, status) : status;
}

roost_status roost_find_all(roost_table *t, int64_t n, const void *keys, int64_t *offsets,
                            int64_t room, void *values) {
  if (!t) return null_table();
  backend *processor = t->context->backend;
  if (t->options.value_size == 0) values = nullptr;
  batch queries = {.n = n, .keys = keys, .answers = (char *)offsets};
  totals all = {.flags = values && t->context->ranks > 1 ? KEEP_LEDGER : 0};
  roost_status status =
      begin_counting(t, "roost_find_all", check_outputs(n, offsets, room, values), &queries, &all);
  if (status != ROOST_OK) return call_end(t->context, status);

  value_fetch fetch = {.table = t,
                       .backend = processor,
                       .direct = t->options.multi && t->context->ranks == 1,
                       .n = n,
                       .keys = column_of(processor, keys, t->options.key_size),
                       .offsets = column_of(processor, offsets, sizeof *offsets),
                       .values = column_of(processor, values, t->options.value_size),
                       .requests = {.key_size = t->options.key_size}};
  ledger book = {.table = t, .offsets = fetch.offsets};
  status = find_offsets(&fetch, &book, queries, all);
  if (status == ROOST_OK) status = find_values(&fetch, &book, check_room(fetch.total, room));
  scratch_unclaim(processor, SCRATCH_CALL); /* the ledger, or the places */
  return call_end(t->context, status);
}
