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
  uint8_t *outcome;          /* of a plain table */
  int64_t *counts, *offsets; /* of a multi table */
  int64_t room;              /* rows in a block, and lines in the text */
  int64_t found;
} answers;

static bool prepare(answers *a, scan *in, const schema *table, const options *o) {
  column_list key = o->key.given ? o->key : first_columns(table->key.count);
  column_list no_value = {};
  if (key.count != table->key.count) {
    job_say("the keys of %s have %d column%s, but --key names %d", o->table, table->key.count,
            plural(table->key.count), key.count);
    return false;
  }
  int64_t most_rows = TEXT_LIMIT / (int64_t)schema_line_size(table);
  if (in->block_size > most_rows) in->block_size = most_rows;
  if (!scan_select(in, &key, &no_value, false)) return false;
  size_t room = (size_t)rows_room(&in->selection, in->block_size);
  a->room = (int64_t)room;
  a->asked = (tuple){.count = key.count, .width = sizeof(uint64_t)};
  a->keys = malloc(room * tuple_size(&table->key));
  a->values = table->value.count ? malloc(room * tuple_size(&table->value)) : nullptr;
  a->text = malloc(room * schema_line_size(table));
  a->in_range = malloc(room * sizeof *a->in_range);
  a->outcome = malloc(room);
  a->counts = malloc(room * sizeof *a->counts);
  a->offsets = malloc((room + 1) * sizeof *a->offsets);
  return job_has_memory(a->keys && (a->values || !table->value.count) && a->text && a->in_range &&
                        a->outcome && a->counts && a->offsets);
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

enum { NO_VALUE = -1 };

/* Writes a row's line, with this one of a->values. Returns the end. */
static char *print_line(char *out, const answers *a, const rows *block, int64_t row,
                        const tuple *value, int64_t index) {
  out = tuple_print(out, &a->asked, block->keys + row * a->asked.count);
  if (index == NO_VALUE)
    out = stpcpy(out, "-\t");
  else if (a->values)
    out = tuple_print(out, value, a->values + (size_t)index * tuple_size(value));
  out[-1] = '\n';
  return out;
}

static bool answer_plain(answers *a, const rows *block, const session *s, output *out) {
  if (!job_call(roost_find(s->table, block->count, a->keys, a->values, a->outcome))) return false;
  char *end = a->text;
  for (int64_t row = 0; row < block->count; row++) {
    bool found = a->in_range[row] && a->outcome[row] == ROOST_PRESENT;
    end = print_line(end, a, block, row, &s->schema.value, found ? row : NO_VALUE);
    a->found += found;
  }
  return output_write(out, a->text, (size_t)(end - a->text));
}

/* ---- A multi table: a block's answers may be of any length, so they go in passes ---- */

typedef struct {
  int64_t first, end; /* rows of the block */
  int64_t values;
} pass;

/* Collective. Takes the rows whose lines fit the text, or one row that has more. Ranks write in
   turn, so those after one that needs another turn take nothing. */
static pass plan_pass(const answers *a, int64_t first, int64_t row_count) {
  pass p = {.first = first, .end = first};
  int64_t lines = 0;
  for (; p.end < row_count; p.end++) {
    int64_t more = a->counts[p.end] ? a->counts[p.end] : 1;
    if (lines > 0 && lines + more > a->room) break;
    lines += more;
    p.values += a->counts[p.end];
  }
  int last_rank = p.end < row_count || lines > a->room ? job_rank() : job_ranks();
  MPI_Allreduce(MPI_IN_PLACE, &last_rank, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  return job_rank() <= last_rank ? p : (pass){.first = first, .end = first};
}

static bool fetch_values(answers *a, pass p, const session *s) {
  /* The library gives all of a key's values at once, however many they are. */
  free(a->values);
  a->values = malloc((size_t)(p.values + 1) * tuple_size(&s->schema.value));
  const char *keys = a->keys + (size_t)p.first * tuple_size(&s->schema.key);
  return job_has_memory(a->values != nullptr) &&
         job_call(roost_find_all(s->table, p.end - p.first, keys, a->offsets, p.values, a->values));
}

static bool write_values(answers *a, pass p, const rows *block, const tuple *value, output *out) {
  int64_t row = p.first;
  int64_t index = 0;
  do {
    char *end = a->text;
    for (int64_t lines = 0; row < p.end && lines < a->room; lines++) {
      bool found = a->in_range[row] && a->counts[row] > 0;
      end = print_line(end, a, block, row, value, found ? index++ : NO_VALUE);
      int64_t next_row_index = a->offsets[row - p.first + 1];
      if (found && index < next_row_index) continue;
      a->found += found;
      index = next_row_index;
      row++;
    }
    if (!output_write(out, a->text, (size_t)(end - a->text))) return false;
  } while (job_sum(row < p.end) > 0);
  return true;
}

static bool answer_multi(answers *a, const rows *block, const session *s, output *out) {
  if (!job_call(roost_count(s->table, block->count, a->keys, a->counts))) return false;
  for (pass p = {}; job_sum(p.end < block->count) > 0;) {
    p = plan_pass(a, p.end, block->count);
    if (!fetch_values(a, p, s) || !write_values(a, p, block, &s->schema.value, out)) return false;
  }
  return true;
}

static bool answer_all(answers *a, scan *in, const session *s, output *out) {
  while (scan_next(in, "querying")) {
    for (int i = 0; i < a->asked.count; i++) a->asked.type[i] = census_type(&in->census, i);
    convert_keys(a, &in->block, &s->schema);
    if (!(s->schema.multi ? answer_multi : answer_plain)(a, &in->block, s, out)) return false;
  }
  return !in->failed;
}

bool run_query(const options *o) {
  /* First, or with TABLE and INPUT swapped the table would be blamed for not being text. */
  roost_file_info file;
  if (!inspect_table(o->table, &file)) return false;
  scan in;
  session s = {};
  output out = {.fd = -1};
  answers a = {};
  bool ok = scan_open(&in, o) && output_open(&out, o) && session_open(&s, o->table) &&
            prepare(&a, &in, &s.schema, o) && answer_all(&a, &in, &s, &out);
  ok = output_close(&out, ok);
  if (ok) {
    int64_t found = job_sum(a.found);
    scan_say_passed_over(&in);
    job_say("queried %" PRId64 " row%s: %" PRId64 " found, %" PRId64 " absent", in.total_rows,
            plural(in.total_rows), found, in.total_rows - found);
    session_say_conditions(&s);
  }
  free(a.keys);
  free(a.values);
  free(a.text);
  free(a.in_range);
  free(a.outcome);
  free(a.counts);
  free(a.offsets);
  scan_close(&in);
  session_close(&s);
  return ok;
}
