/* How a table's keys and values divide into typed columns, and how those are printed. */
#ifndef ROOST_CLI_SCHEMA_H
#define ROOST_CLI_SCHEMA_H

#include <roost.h>

#include "formats/rows.h"

enum { MAX_TUPLE = 1024 }; /* the 4-byte columns in the library's widest value */

/* The columns of a key or of a value. They have one width: 4 bytes or 8. */
typedef struct {
  int count, width;
  roost_type type[MAX_TUPLE];
} tuple;

typedef struct {
  tuple key, value;
  bool multi; /* a key has any number of values, each an entry */
  /* The table came from another program, so its keys may as well be signed. */
  bool key_sign_unknown;
} schema;

static inline size_t tuple_size(const tuple *t) { return (size_t)t->count * (size_t)t->width; }
/* The most that tuple_print writes. */
static inline size_t tuple_text_size(const tuple *t) { return (size_t)t->count * NUMBER_TEXT_SIZE; }
static inline size_t schema_line_size(const schema *s) {
  return tuple_text_size(&s->key) + tuple_text_size(&s->value) + sizeof "-\n";
}

static inline const char *entry_noun(const schema *s) { return s->multi ? "value" : "key"; }

/* The label that records a schema of 8-byte columns. */
void schema_to_label(const schema *s, char label[ROOST_LABEL_SIZE]);
/* The schema in a table's label, or else the one that its options suggest. */
void schema_from_label(const char *label, const roost_table_options *table_options, schema *s);
void schema_of_table(const roost_table *table, schema *s);

const char *type_name(roost_type type);
/* Writes each column and a tab after it. Returns the end. */
char *tuple_print(char *out, const tuple *t, const void *bytes);
/* Orders keys by their columns as numbers, like memcmp. */
int tuple_compare(const tuple *t, const void *a, const void *b);

#endif
