#include "rows.h"

#include <stdlib.h>

int selection_last_column(const selection *s) {
  int last = 1;
  for (int field = 0; field < selection_fields(s); field++)
    if (s->column[field] > last) last = s->column[field];
  return last;
}

/* Each column takes a byte at least. One more row may be cut by each end of the block. */
int64_t rows_room(const selection *s, int64_t bytes) {
  return bytes / selection_last_column(s) + 2;
}

bool rows_create(rows *r, const selection *s, int64_t bytes) {
  size_t field_size = (size_t)rows_room(s, bytes) * sizeof(uint64_t);
  r->selection = s;
  r->keys = malloc(field_size * (size_t)s->keys);
  r->values = s->values ? malloc(field_size * (size_t)s->values) : nullptr;
  rows_clear(r);
  return r->keys && (r->values || !s->values);
}

void rows_clear(rows *r) {
  r->count = r->lines = r->comments = 0;
  r->problem.found = false;
  memset(r->traits, 0, sizeof r->traits);
  for (int field = 0; field < MAX_FIELDS; field++)
    for (int t = 0; t < TRAIT_COUNT; t++) r->first_line[field][t] = NEVER;
}

void rows_destroy(rows *r) {
  free(r->keys);
  free(r->values);
}

void rows_mark(rows *r, int64_t line, int field, unsigned traits) {
  for (int t = 0; t < TRAIT_COUNT; t++)
    if ((traits & ~r->traits[field]) >> t & 1) r->first_line[field][t] = line;
  r->traits[field] |= traits;
}

bool rows_refuse(rows *r, int64_t line, int field, const number *n, const char *text) {
  const char *cause = "is not a whole number, which a key must be";
  if (n->kind == NUMBER_OUT_OF_RANGE)
    cause = "does not fit in 64 bits";
  else if (n->whole)
    cause = "is a real of 2^53 or more and may have lost digits; give such a key as an integer";
  return problem_note(&r->problem, line, "column %d: \"%s\" %s", r->selection->column[field], text,
                      cause);
}
