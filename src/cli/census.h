/* What kinds of number each field has held so far, over all ranks and inputs, and its type. */
#ifndef ROOST_CLI_CENSUS_H
#define ROOST_CLI_CENSUS_H

#include <roost.h>

#include "formats/rows.h"

/* A place is an input and one of its lines, as a number that sorts in reading order. */
enum { PLACE_LINE_BITS = 42 };
static inline int64_t place_of(int input, int64_t line) {
  return (int64_t)input << PLACE_LINE_BITS | line;
}
static inline int place_input(int64_t place) { return (int)(place >> PLACE_LINE_BITS); }
static inline int64_t place_line(int64_t place) { return place & ((1LL << PLACE_LINE_BITS) - 1); }

typedef struct {
  const selection *selection;
  unsigned last_holder; /* later fields have this one's type */
  int64_t first_place[MAX_FIELDS][TRAIT_COUNT];
} census;

/* Two numbers that cannot both be stored as they are. */
typedef struct {
  int64_t place, earlier_place; /* place is NEVER if there is no clash */
  int column;                   /* 0 for the value columns together */
  const char *here, *earlier, *why;
} clash;

/* With values_alike, all value fields get one type. */
void census_start(census *c, const selection *s, bool values_alike);
/* Each file may have a decimal mark of its own. */
void census_next_input(census *c);
/* Collective. Adds each rank's block, whose line 1 comes just after the place `above`. */
void census_add(census *c, const rows *block, int64_t above);

clash census_first_clash(const census *c);
/* ROOST_I64, ROOST_U64 or ROOST_F64. */
roost_type census_type(const census *c, int field);

#endif
