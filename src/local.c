/* The local calls that take arrays: owner and export. */
#include "checks.h"
#include "column.h"
#include "table.h"

/* A cursor holds a position plus 1 in its low bits, and the table's count of changes above them. */
enum { POSITION_BITS = 40, CHANGE_BITS = 23 };

typedef struct {
  column keys, values;
} column_pair;

static void plan_pair(void *plan, carver *block, int64_t n) {
  column_pair *pair = plan;
  column_carve(&pair->keys, block, n);
  column_carve(&pair->values, block, n);
}

static roost_status finish(roost_table *t, roost_status status) {
  backend *processor = t->context->backend;
  scratch_unclaim(processor, SCRATCH_ROUTE);
  return call_end(t->context, status == ROOST_OK ? processor->ops->wait(processor) : status);
}

roost_status roost_owner(roost_table *t, int64_t n, const void *keys, int32_t *ranks) {
  if (!t) return null_table();
  backend *processor = t->context->backend;
  roost_status status = call_begin_local(t->context, "roost_owner");
  if (status == ROOST_OK) status = check_array("keys", keys, n);
  if (status == ROOST_OK) status = check_array("ranks", ranks, n);
  if (status != ROOST_OK || n == 0) return call_end(t->context, status);

  column_pair pair = {column_of(processor, keys, t->options.key_size),
                      column_of(processor, ranks, sizeof *ranks)};
  int64_t piece = n;
  status = scratch_claim(processor, SCRATCH_ROUTE, plan_pair, &pair, &piece);
  for (int64_t first = 0; first < n && status == ROOST_OK; first += piece) {
    int64_t length = least(piece, n - first);
    owner_arguments owners = {column_read(&pair.keys, first, length), pair.keys.size,
                              t->context->ranks, (uint32_t *)column_piece(&pair.values, first)};
    backend_run(processor, find_owner_step, &owners, length);
    column_write(&pair.values, first, length);
  }
  return finish(t, status);
}

static int64_t cursor_at(const roost_table *t, int64_t position) {
  return (t->changes % (1 << CHANGE_BITS)) << POSITION_BITS | (position + 1);
}

static roost_status read_cursor(const roost_table *t, int64_t cursor, int64_t room,
                                int64_t *position) {
  if (room == 0) return fail(ROOST_ERR_ARGUMENT, "a cursor needs room above 0");
  if (cursor == 0) return ROOST_OK;
  *position = cursor % ((int64_t)1 << POSITION_BITS) - 1;
  if (*position >= 0 && cursor == cursor_at(t, *position)) return ROOST_OK;
  return fail(ROOST_ERR_ARGUMENT, "the table has changed since the cursor was given; start from 0");
}

static roost_status export_pieces(roost_table *t, column_pair *pair, int64_t *position,
                                  int64_t room, int64_t *n) {
  int64_t piece = room;
  roost_status status = ROOST_OK;
  if (pair->keys.buffered || pair->values.buffered) {
    status = scratch_claim(t->context->backend, SCRATCH_ROUTE, plan_pair, pair, &piece);
  }
  for (int64_t given = piece; *n < room && given == piece && status == ROOST_OK; *n += given) {
    given = least(piece, room - *n);
    status = t->holding->export_entries(t, position, column_piece(&pair->keys, *n),
                                        column_piece(&pair->values, *n), &given);
    column_write(&pair->keys, *n, given);
    column_write(&pair->values, *n, given);
  }
  return status;
}

roost_status roost_export(roost_table *t, int64_t *cursor, int64_t room, void *keys, void *values,
                          int64_t *n) {
  if (!t) return null_table();
  int64_t position = 0;
  int64_t entries = t->holding->entries(t);
  roost_status status = call_begin_local(t->context, "roost_export");
  if (status != ROOST_OK) return call_end(t->context, status);
  if (!n || room < 0) {
    return call_end(t->context, fail(ROOST_ERR_ARGUMENT, "n is null, or room is below 0"));
  }
  status = check_alignment("keys", keys);
  if (status == ROOST_OK) status = check_alignment("values", values);
  if (status != ROOST_OK) return call_end(t->context, status);
  if (cursor) {
    status = read_cursor(t, *cursor, room, &position);
  } else if (room < entries) {
    *n = entries;
    status = fail(ROOST_ERR_ROOM, "this rank has %lld entries, and room is %lld",
                  (long long)entries, (long long)room);
  }
  if (status != ROOST_OK) return call_end(t->context, status);

  backend *processor = t->context->backend;
  column_pair pair = {column_of(processor, keys, t->options.key_size),
                      column_of(processor, values, t->options.value_size)};
  *n = 0;
  status = export_pieces(t, &pair, &position, least(room, entries), n);
  if (status == ROOST_OK && cursor) *cursor = cursor_at(t, position);
  return finish(t, status);
}
