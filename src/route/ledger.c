/* Fills a ledger while the keys of one piece from each rank are counted. */
#include "state.h"

static void carve_book(run_book *book, carver *block, int ranks) {
  book->bounds = (int64_t *)carve(block, ranks + 1, sizeof(int64_t));
  book->starts = (int64_t *)carve(block, book->rows + 1, sizeof(int64_t));
  book->places = (int64_t *)carve(block, book->rows, sizeof(int64_t));
}

static int kept_value_size(const roost_table *t) {
  return t->options.multi ? 0 : t->options.value_size;
}

static void carve_ledger(void *plan, carver *block, [[maybe_unused]] int64_t n) {
  ledger *book = plan;
  const roost_context *context = book->table->context;
  carve_book(&book->asked, block, context->ranks);
  carve_book(&book->held, block, context->ranks);
  column_carve(&book->offsets, block, book->asked.rows + 1);
  book->rows = (uint32_t *)carve(block, book->asked.rows, sizeof(uint32_t));
  book->values = carve(block, book->held.rows, kept_value_size(book->table));
  book->reach = (int64_t *)carve(block, context->ranks, sizeof(int64_t));
  book->workspace =
      carve_workspace(context->backend, block, most(book->asked.rows, book->held.rows) + 1);
}

/* It leaves an owner room for a few times its share. */
int64_t keys_a_ledger(const roost_table *t) {
  int64_t bytes = 8 * (t->options.key_size + kept_value_size(t) + 3 * (int64_t)sizeof(int64_t));
  return most(1, least(t->context->peers->least_scratch / bytes, LONGEST_LEDGER / 8));
}

static roost_status open_ledger(route *r) {
  ledger *book = r->ledger;
  peers *p = r->context->peers;
  int ranks = r->context->ranks;
  int64_t *asked = p->told;
  int64_t *held = p->heard;
  const run_list *queue = &p->timetable.runs.arriving;
  held[0] = asked[0] = 0;
  for (int peer = 0, next = 0; peer < ranks; peer++) {
    bool sends = next < queue->count && queue->runs[next].peer == peer;
    held[peer + 1] = held[peer] + (sends ? queue->runs[next++].rows : 0);
    asked[peer + 1] = r->n > 0 ? p->starts[peer + 1] : 0;
  }
  book->asked.rows = r->n;
  book->held.rows = held[ranks];
  book->filed = 0;
  book->kept = r->taken == r->n && held[ranks] <= LONGEST_LEDGER &&
               scratch_claim_whole(r->backend, SCRATCH_CALL, carve_ledger, book, 1);
  if (!book->kept) return ROOST_OK;

  const backend_ops *ops = r->backend->ops;
  size_t bytes = ((size_t)ranks + 1) * sizeof(int64_t);
  ops->copy(r->backend, book->asked.bounds, asked, bytes);
  ops->copy(r->backend, book->held.bounds, held, bytes);
  ops->copy(r->backend, book->rows, r->pieces[0].places, (size_t)r->n * sizeof *book->rows);
  return ops->wait(r->backend);
}

static roost_status look_up(roost_table *t, reading what, batch keys, void *answers) {
  keys.answers = answers;
  return apply_here(t, &(operation){.action = FIND, .reading = what}, keys);
}

static roost_status file_keys(ledger *book, batch arrived) {
  roost_table *t = book->table;
  backend *processor = t->context->backend;
  int64_t first = book->filed;
  int64_t *counts = book->held.starts + first;
  int64_t *places = book->held.places + first;
  book->filed += arrived.n;
  roost_status status = ROOST_OK;
  if (t->options.multi) {
    locate_runs(t, (batch){.n = arrived.n, .keys = arrived.keys, .answers = (char *)counts},
                places);
  } else {
    backend_run(processor, count_from_step, &(count_arguments){(char *)places, 8, first},
                arrived.n);
    status = look_up(t, READ_COUNT, arrived, counts);
    if (status == ROOST_OK)
      status = look_up(t, READ_VALUE, arrived, book->values + first * t->options.value_size);
  }
  if (arrived.answers) {
    processor->ops->copy(processor, arrived.answers, counts, (size_t)arrived.n * sizeof *counts);
  }
  return status;
}

roost_status count_into_ledger(route *r, const route_round *round, batch arrived) {
  ledger *book = r->ledger;
  roost_status status = book->kept && round->number == 0 ? open_ledger(r) : ROOST_OK;
  if (status != ROOST_OK) return status;
  book->kept = book->kept && book->filed + arrived.n <= book->held.rows;
  if (book->kept) return file_keys(book, arrived);
  return arrived.answers ? apply_here(r->table, r->op, arrived) : ROOST_OK;
}

void close_ledger(ledger *book) {
  book->kept = false;
  scratch_unclaim(book->table->context->backend, SCRATCH_CALL);
}
