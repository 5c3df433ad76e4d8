/* A block of input rows as arrays of keys and values, which is what every format is read into. */
#ifndef ROOST_CLI_ROWS_H
#define ROOST_CLI_ROWS_H

#include <float.h>
#include <math.h>
#include <string.h>

#include "number.h"
#include "problem.h"

enum {
  MAX_COLUMNS = 4096, /* of a file */
  MAX_KEY_FIELDS = 16,
  MAX_VALUE_FIELDS = 128,
  MAX_FIELDS = MAX_KEY_FIELDS + MAX_VALUE_FIELDS
};

/* A field is a column in use. The key's fields come first, then the value's. */
typedef struct {
  int keys, values;
  int column[MAX_FIELDS];   /* from 1; no column comes twice in the key, or twice in the value */
  bool as_real[MAX_FIELDS]; /* stored as a double, rather than as a 64-bit integer */
} selection;

static inline int selection_fields(const selection *s) { return s->keys + s->values; }
int selection_last_column(const selection *s);

/* What a field's numbers have been like. The traits decide its type, and some exclude others. */
typedef enum {
  TRAIT_NEGATIVE, /* an integer below 0 */
  TRAIT_HUGE,     /* an integer of 2^63 or more */
  TRAIT_INEXACT,  /* an integer that no double equals */
  TRAIT_REAL,
  TRAIT_DECIMAL_POINT,
  TRAIT_DECIMAL_COMMA,
  TRAIT_COUNT
} trait;

constexpr int64_t NEVER = INT64_MAX;

typedef struct {
  const selection *selection;
  int64_t count;
  int64_t lines;                        /* passed so far, comments and blank ones included */
  int64_t comments, first_comment_line; /* whole lines only */
  uint64_t *keys, *values;
  int64_t first_line[MAX_FIELDS][TRAIT_COUNT]; /* with that trait, or NEVER */
  unsigned traits[MAX_FIELDS];                 /* a bit for each that has a first line */
  problem problem;                             /* lines count from the start of the block */
} rows;

/* The most rows that can begin within this many bytes of any format. */
int64_t rows_room(const selection *s, int64_t bytes);
/* Makes room for the rows in this many bytes. Call rows_destroy even if it fails. */
bool rows_create(rows *r, const selection *s, int64_t bytes);
void rows_clear(rows *r);
void rows_destroy(rows *r);

/* Notes why rows_store refused a number, which was written as `text`. Returns false. */
bool rows_refuse(rows *r, int64_t line, int field, const number *n, const char *text);

/* Notes the line for those of the traits that the field has not had yet. */
void rows_mark(rows *r, int64_t line, int field, unsigned traits);

static inline uint64_t bits_of(double real) {
  uint64_t bits;
  memcpy(&bits, &real, sizeof bits);
  return bits;
}

/* A number as a field holds it. */
typedef struct {
  uint64_t bits;
  unsigned traits; /* a bit for each, or REFUSED */
} field_value;

enum { REFUSED = 1 << TRAIT_COUNT };

NUMBER_INLINE field_value field_of_integer(bool negative, uint64_t magnitude, bool as_real) {
  unsigned traits = (unsigned)(negative && magnitude) << TRAIT_NEGATIVE;
  if (magnitude >> DBL_MANT_DIG) {
    traits |= (unsigned)(!negative && magnitude >> 63) << TRAIT_HUGE;
    if (magnitude >> __builtin_ctzll(magnitude) >> DBL_MANT_DIG) traits |= 1U << TRAIT_INEXACT;
  }
  if (as_real)
    return (field_value){bits_of(negative ? -(double)magnitude : (double)magnitude), traits};
  return (field_value){negative ? -magnitude : magnitude, traits};
}

/* A real in a field that is not as_real leaves rubbish, and the caller learns from TRAIT_REAL that
   it has to read the rows again. */
NUMBER_INLINE field_value field_of_number(const number *n, bool is_key, bool as_real) {
  if (n->kind == NUMBER_INTEGER) return field_of_integer(n->negative, n->magnitude, as_real);
  if (n->kind == NUMBER_OUT_OF_RANGE) return (field_value){0, REFUSED};
  if (is_key) {
    /* From 2^53 up, a key that went through a double may be its neighbour's. */
    if (!n->whole || fabs(n->real) >= 0x1p53) return (field_value){0, REFUSED};
    return field_of_integer(n->real < 0, (uint64_t)fabs(n->real), as_real);
  }
  return (field_value){bits_of(n->real),
                       1U << TRAIT_REAL |
                           (unsigned)(n->decimal_mark == '.') << TRAIT_DECIMAL_POINT |
                           (unsigned)(n->decimal_mark == ',') << TRAIT_DECIMAL_COMMA};
}

static inline uint64_t *rows_cell(const rows *r, int64_t row, int field) {
  const selection *s = r->selection;
  return field < s->keys ? &r->keys[row * s->keys + field]
                         : &r->values[row * s->values + field - s->keys];
}

/* Stores one field of a row, unless it refuses the number. */
static inline bool rows_store(rows *r, int64_t row, int64_t line, int field, const number *n) {
  field_value value = field_of_number(n, field < r->selection->keys, r->selection->as_real[field]);
  if (value.traits == REFUSED) return false;
  if (value.traits & ~r->traits[field]) rows_mark(r, line, field, value.traits);
  *rows_cell(r, row, field) = value.bits;
  return true;
}

#endif
