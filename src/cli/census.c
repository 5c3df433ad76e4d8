#include "census.h"

static const char *const trait_names[TRAIT_COUNT] = {
    [TRAIT_NEGATIVE] = "a negative integer",
    [TRAIT_HUGE] = "an integer of 2^63 or more",
    [TRAIT_INEXACT] = "an integer too long for a double",
    [TRAIT_REAL] = "a real",
    [TRAIT_DECIMAL_POINT] = "a decimal point",
    [TRAIT_DECIMAL_COMMA] = "a decimal comma"};

static const struct {
  trait one, other;
  const char *why;
} exclusions[] = {{TRAIT_NEGATIVE, TRAIT_HUGE, "no 64-bit integer type holds both"},
                  {TRAIT_INEXACT, TRAIT_REAL,
                   "the integer would be rounded; write it with a point to allow that"},
                  {TRAIT_DECIMAL_POINT, TRAIT_DECIMAL_COMMA, "one of them may separate thousands"}};

void census_start(census *c, const selection *s, bool values_alike) {
  c->selection = s;
  c->last_holder = values_alike ? s->keys : MAX_FIELDS - 1;
  for (int field = 0; field < MAX_FIELDS; field++)
    for (int t = 0; t < TRAIT_COUNT; t++) c->first_place[field][t] = NEVER;
}

void census_next_input(census *c) {
  for (int field = 0; field < MAX_FIELDS; field++)
    c->first_place[field][TRAIT_DECIMAL_POINT] = c->first_place[field][TRAIT_DECIMAL_COMMA] = NEVER;
}

/* Fields that must have one type keep their traits together. */
static unsigned holder_of(const census *c, unsigned field) {
  return field < c->last_holder ? field : c->last_holder;
}

void census_add(census *c, const rows *block, int64_t above) {
  int fields = selection_fields(c->selection);
  for (int field = 0; field < fields; field++) {
    int64_t *first = c->first_place[holder_of(c, field)];
    for (int t = 0; t < TRAIT_COUNT; t++) {
      int64_t line = block->first_line[field][t];
      if (line != NEVER && above + line < first[t]) first[t] = above + line;
    }
  }
  MPI_Allreduce(MPI_IN_PLACE, c->first_place, fields * TRAIT_COUNT, MPI_INT64_T, MPI_MIN,
                MPI_COMM_WORLD);
}

clash census_first_clash(const census *c) {
  clash found = {.place = NEVER};
  for (int field = 0; field < selection_fields(c->selection); field++) {
    const int64_t *first = c->first_place[field];
    for (size_t i = 0; i < sizeof exclusions / sizeof *exclusions; i++) {
      trait one = exclusions[i].one;
      trait other = exclusions[i].other;
      trait later = first[one] > first[other] ? one : other;
      trait earlier = later == one ? other : one;
      if (first[later] >= found.place) continue;
      bool shared = field + 1 < selection_fields(c->selection) && (unsigned)field == c->last_holder;
      found = (clash){.place = first[later],
                      .earlier_place = first[earlier],
                      .column = shared ? 0 : c->selection->column[field],
                      .here = trait_names[later],
                      .earlier = trait_names[earlier],
                      .why = exclusions[i].why};
    }
  }
  return found;
}

roost_type census_type(const census *c, int field) {
  const int64_t *first = c->first_place[holder_of(c, field)];
  if (first[TRAIT_REAL] != NEVER) return ROOST_F64;
  return first[TRAIT_HUGE] != NEVER ? ROOST_U64 : ROOST_I64;
}
