/* Positions among references: a passing table keeps each key's lowest one. Taking a minimum gives
 * the first without the cost of an ordered table. */
#include "checks.h"
#include "column.h"
#include "table.h"

typedef struct {
  roost_context *context;
  backend *backend;
  roost_table_options options;
  roost_table *table;
  char *values; /* a piece of positions, as the table holds them */
  column positions;
} search;

/* The caller's keys, and how they are cut up. All ranks make the same number of calls. */
typedef struct {
  const char *keys;
  int64_t n, room, pieces;
} key_list;

static void plan_values(void *plan, carver *block, int64_t n) {
  search *s = plan;
  s->values = carve(block, n, s->options.value_size);
  column_carve(&s->positions, block, n);
}

static roost_status cut_into_pieces(search *s, key_list *list) {
  list->room = list->n;
  roost_status status = scratch_claim(s->backend, SCRATCH_CALL, plan_values, s, &list->room);
  totals pieces = {.most = list->n > 0 ? divide_up(list->n, list->room) : 0};
  status = agree(s->context, status, &pieces);
  list->pieces = pieces.most;
  return status;
}

static batch nth_piece(const search *s, const key_list *list, int64_t piece) {
  int64_t first = piece * list->room;
  if (first >= list->n) return (batch){};
  return (batch){.n = least(list->room, list->n - first),
                 .keys = list->keys + first * s->options.key_size};
}

static roost_status store_references(search *s, key_list references) {
  int64_t start = 0;
  roost_status status = sum_before(s->context, references.n, &start);
  if (status == ROOST_OK) status = cut_into_pieces(s, &references);
  for (int64_t i = 0; i < references.pieces && status == ROOST_OK; i++) {
    batch piece = nth_piece(s, &references, i);
    count_arguments positions = {s->values, s->options.value_size, start + i * references.room};
    backend_run(s->backend, count_from_step, &positions, piece.n);
    status = roost_accumulate(s->table, ROOST_MIN, piece.n, piece.keys, s->values, nullptr);
  }
  scratch_unclaim(s->backend, SCRATCH_CALL);
  return status;
}

static roost_status find_and_widen(search *s, key_list queries, int64_t *positions) {
  s->positions = column_of(s->backend, queries.n ? positions : nullptr, sizeof *positions);
  roost_status status = cut_into_pieces(s, &queries);
  for (int64_t i = 0; i < queries.pieces && status == ROOST_OK; i++) {
    batch piece = nth_piece(s, &queries, i);
    status = roost_find(s->table, piece.n, piece.keys, s->values, nullptr);
    if (status != ROOST_OK || piece.n == 0) continue;
    widening_arguments found = {(const uint32_t *)s->values,
                                column_piece(&s->positions, i * queries.room)};
    backend_run(s->backend, widen_position_step, &found, piece.n);
    column_write(&s->positions, i * queries.room, piece.n);
  }
  scratch_unclaim(s->backend, SCRATCH_CALL);
  return status == ROOST_OK ? s->backend->ops->wait(s->backend) : status;
}

/* A little more than this rank's part of the table takes. */
static int64_t expected_table_bytes(const search *s) {
  const roost_table_options *o = &s->options;
  int64_t share = o->capacity / s->context->ranks;
  int64_t keys = share + share / 50 + 512; /* for the luck of the hash */
  int64_t rows = is_fingerprinted(o->key_size) ? keys * (o->key_size + 12) : 0;
  return shard_bytes(tag_size(o->key_size), o->value_size, o->max_load, keys) + rows + PAGE_BYTES;
}

static roost_status search_references(search *s, key_list references, key_list queries,
                                      int64_t *positions) {
  static const int64_t nowhere = -1;
  /* Beside a longer key, a short value would not make the slot any smaller. */
  bool narrow = s->options.key_size == 4 && s->options.capacity <= UINT32_MAX;
  s->options.value_size = narrow ? 4 : 8;
  s->options.value_type = narrow ? ROOST_U32 : ROOST_I64;
  s->options.missing_value = &nowhere;
  scratch_offer(s->backend, expected_table_bytes(s));
  roost_status status = roost_table_create(s->context, &s->options, &s->table);
  if (status == ROOST_OK) status = store_references(s, references);
  if (status == ROOST_OK) {
    status = narrow ? find_and_widen(s, queries, positions)
                    : roost_find(s->table, queries.n, queries.keys, positions, nullptr);
  }
  if (status == ROOST_ERR_FATAL) break_context(s->context);
  roost_status destroyed = roost_table_destroy(&s->table);
  scratch_unclaim(s->backend, SCRATCH_TABLE);
  return status == ROOST_OK ? destroyed : status;
}

roost_status roost_index_of(roost_context *context, int key_size, int64_t n_references,
                            const void *references, int64_t n, const void *queries,
                            int64_t *positions) {
  if (!context) return null_context();
  search s = {.context = context, .backend = context->backend};
  roost_table_options asked = ROOST_TABLE_OPTIONS_INIT;
  asked.key_size = key_size;
  roost_status status = read_table_options(&asked, &s.options);
  if (status == ROOST_OK) status = check_array("references", references, n_references);
  if (status == ROOST_OK) status = check_array("queries", queries, n);
  if (status == ROOST_OK) status = check_array("positions", positions, n);
  totals all = {.sum = n_references, .most = n};
  call_identity call = {"roost_index_of", 0, (uint64_t)key_size, "key_size"};
  status = call_begin(context, call, status, &all);
  if (status != ROOST_OK || all.most == 0) return call_end(context, status);

  s.options.capacity = all.sum;
  return call_end(context, search_references(&s, (key_list){.keys = references, .n = n_references},
                                             (key_list){.keys = queries, .n = n}, positions));
}
