/* roost query: looks up each row of an input, and prints the answers in the input's order. */
#include <inttypes.h>
#include <stdlib.h>

#include "commands.h"
#include "job.h"
#include "output.h"
#include "scan.h"
#include "session.h"

/* The most text that one block may turn into. Only the part that is used costs memory. */
enum { TEXT_LIMIT = 256 << 20 };

typedef struct {
  tuple asked; /* the input's key columns, which need not have the table's types */
  char *keys, *values, *text;
  bool *in_range;
  uint8_t *outcome;
  int64_t found;
} answers;

static bool prepare(answers *a, scan *in, const schema *table, const options *o) {
  column_list key = o->key.given ? o->key : first_columns(table->key.count);
  column_list no_value = {0};
  if (key.count != table->key.count) {
    job_say("the keys of %s have %d column%s, but --key names %d", o->table, table->key.count,
            plural(table->key.count), key.count);
    return false;
  }
  int64_t most_rows = TEXT_LIMIT / (int64_t)schema_line_size(table);
  if (in->block_size > most_rows) in->block_size = most_rows;
  if (!scan_select(in, &key, &no_value, false)) return false;
  size_t room = (size_t)rows_room(&in->selection, in->block_size);
  a->asked = (tuple){.count = key.count, .width = sizeof(uint64_t)};
  a->keys = malloc(room * tuple_size(&table->key));
  a->values = table->value.count ? malloc(room * tuple_size(&table->value)) : NULL;
  a->text = malloc(room * schema_line_size(table));
  a->in_range = malloc(room * sizeof *a->in_range);
  a->outcome = malloc(room);
  return job_has_memory(a->keys && (a->values || !table->value.count) && a->text && a->in_range &&
                        a->outcome);
}

/* Whether a column of the table can hold this number. If not, its bits may be another key's. */
static bool fits(uint64_t bits, roost_type asked, const schema *table, int column) {
  if (table->key.width == sizeof(uint32_t))
    return bits <= UINT32_MAX || (asked == ROOST_I64 && bits >= (uint64_t)(int64_t)INT32_MIN);
  return bits <= INT64_MAX || asked == table->key.type[column] || table->key_sign_unknown;
}

static void convert_keys(answers *a, const rows *block, const schema *table) {
  const uint64_t *bits = block->keys;
  char *key = a->keys;
  for (int64_t row = 0; row < block->count; row++) {
    a->in_range[row] = true;
    for (int i = 0; i < a->asked.count; i++, bits++, key += table->key.width) {
      if (!fits(*bits, a->asked.type[i], table, i)) a->in_range[row] = false;
      uint32_t narrow = (uint32_t)*bits;
      if (table->key.width == sizeof narrow)
        memcpy(key, &narrow, sizeof narrow);
      else
        memcpy(key, bits, sizeof *bits);
    }
  }
}

static size_t print_answers(answers *a, const rows *block, const tuple *value) {
  char *out = a->text;
  for (int64_t row = 0; row < block->count; row++) {
    out = tuple_print(out, &a->asked, block->keys + row * a->asked.count);
    bool found = a->in_range[row] && a->outcome[row] == ROOST_PRESENT;
    if (!found)
      out = stpcpy(out, "-\t");
    else if (a->values)
      out = tuple_print(out, value, a->values + (size_t)row * tuple_size(value));
    out[-1] = '\n';
    a->found += found;
  }
  return (size_t)(out - a->text);
}

static bool answer_all(answers *a, scan *in, const session *s, output *out) {
  const rows *block = &in->block;
  while (scan_next(in, "querying")) {
    for (int i = 0; i < a->asked.count; i++) a->asked.type[i] = census_type(&in->census, i);
    convert_keys(a, block, &s->schema);
    if (!job_call(roost_find(s->table, block->count, a->keys, a->values, a->outcome)) ||
        !output_write(out, a->text, print_answers(a, block, &s->schema.value)))
      return false;
  }
  return !in->failed;
}

bool run_query(const options *o) {
  scan in;
  session s = {0};
  output out = {.fd = -1};
  answers a = {0};
  bool ok = scan_open(&in, o) && output_open(&out, o) && session_open(&s, o->table) &&
            prepare(&a, &in, &s.schema, o) && answer_all(&a, &in, &s, &out);
  ok = output_close(&out, ok);
  if (ok) {
    int64_t found = job_sum(a.found);
    scan_say_headings(&in);
    job_say("queried %" PRId64 " row%s: %" PRId64 " found, %" PRId64 " absent", in.total_rows,
            plural(in.total_rows), found, in.total_rows - found);
    session_say_conditions(&s);
  }
  free(a.keys);
  free(a.values);
  free(a.text);
  free(a.in_range);
  free(a.outcome);
  scan_close(&in);
  session_close(&s);
  return ok;
}
