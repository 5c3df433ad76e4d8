/* roost build: reads rows into a table, and saves it. */
#include <inttypes.h>

#include "commands.h"
#include "forecast.h"
#include "job.h"
#include "output.h"
#include "scan.h"
#include "session.h"
#include "sums.h"

/* Column 2, or if the key has that, the first column that it does not have. */
static column_list default_value(const scan *in, const column_list *key, keep_rule keep) {
  const int usual = 2;
  int column = has_column(key, usual) ? 1 : usual;
  while (has_column(key, column)) column++;
  bool keys_alone = scan_columns(in) > 0 && scan_columns(in) < column;
  if (keep == KEEP_COUNT || (keys_alone && !needs_values(keep))) return (column_list){};
  if (column != usual)
    job_say("column %d is in the key, so the value is column %d; --value chooses another", usual,
            column);
  return (column_list){.count = 1, .column = {column}};
}

static bool select_columns(scan *in, const options *o) {
  column_list key = o->key.given ? o->key : first_columns(1);
  column_list value = o->value.given ? o->value : default_value(in, &key, o->keep);
  /* The library folds a value as a vector of one type. */
  return scan_select(in, &key, &value, folds_values(o->keep));
}

/* The columns' types as far as the rows so far tell. True if a value's has changed. */
static bool update_schema(const scan *in, keep_rule keep, schema *s) {
  const selection *fields = &in->selection;
  s->key.count = fields->keys;
  s->value.count = keep == KEEP_COUNT ? 1 : fields->values;
  s->key.width = s->value.width = sizeof(uint64_t);
  for (int i = 0; i < s->key.count; i++) s->key.type[i] = census_type(&in->census, i);
  bool changed = false;
  for (int i = 0; i < s->value.count; i++) {
    roost_type type = keep == KEEP_COUNT ? ROOST_I64 : census_type(&in->census, fields->keys + i);
    changed |= type != s->value.type[i];
    s->value.type[i] = type;
  }
  return changed;
}

static roost_type common_type(const tuple *t) {
  for (int i = 1; i < t->count; i++)
    if (t->type[i] != t->type[0]) return ROOST_BYTES;
  return t->count ? t->type[0] : ROOST_BYTES;
}

/* Order costs time, so it is asked for only where it shows in the result. */
static bool order_shows(keep_rule keep, const tuple *value) {
  if (keep == KEEP_SUM) return common_type(value) == ROOST_F64;
  return value->count > 0 && (keep == KEEP_FIRST || keep == KEEP_LAST || keep == KEEP_ALL);
}

/* Goes to the first row, with an empty table of the schema's types. */
static bool start_over(session *s, scan *in, keep_rule keep) {
  const tuple *value = &s->schema.value;
  for (int i = 0; i < in->selection.values; i++)
    in->selection.as_real[in->selection.keys + i] = value->type[i] == ROOST_F64;
  scan_rewind(in);

  roost_table_options table = ROOST_TABLE_OPTIONS_INIT;
  table.key_size = (int)tuple_size(&s->schema.key);
  table.value_size = (int)tuple_size(value);
  table.value_type = common_type(value);
  table.multi = s->schema.multi;
  table.ordered = order_shows(keep, value);
  return job_call(roost_table_destroy(&s->table)) &&
         job_call(roost_table_create(s->context, &table, &s->table));
}

static roost_status store(roost_table *table, keep_rule keep, const rows *block) {
  int64_t n = block->count;
  if (!block->values && keep != KEEP_COUNT) keep = KEEP_FIRST;
  switch (keep) {
    case KEEP_FIRST:
    case KEEP_ALL:
      return roost_insert(table, n, block->keys, block->values, nullptr);
    case KEEP_LAST:
      return roost_assign(table, n, block->keys, block->values, nullptr);
    case KEEP_MIN:
      return roost_accumulate(table, ROOST_MIN, n, block->keys, block->values, nullptr);
    case KEEP_MAX:
      return roost_accumulate(table, ROOST_MAX, n, block->keys, block->values, nullptr);
    default:
      return roost_accumulate(table, ROOST_SUM, n, block->keys, block->values, nullptr);
  }
}

/* A value's type is known only after its last row. Rather than read every input twice, this takes
   the values for signed integers, and starts over when a round shows otherwise. */
static bool fill_table(session *s, scan *in, keep_rule keep) {
  s->schema.multi = keep == KEEP_ALL;
  update_schema(in, keep, &s->schema);
  if (!start_over(s, in, keep)) return false;
  double magnitudes = 0;
  forecast keys = {};
  while (scan_next(in, "reading")) {
    if (update_schema(in, keep, &s->schema)) {
      if (!start_over(s, in, keep)) return false;
      magnitudes = 0;
      keys = (forecast){};
      continue;
    }
    if (!forecast_make_room(&keys, s, in) || !job_call(store(s->table, keep, &in->block)))
      return false;
    if (keep == KEEP_SUM) magnitudes += sums_magnitude(&in->block, &s->schema);
  }
  return !in->failed && (keep != KEEP_SUM || sums_check(s, in, magnitudes));
}

static bool save_table(session *s, const scan *in, const char *path) {
  char label[ROOST_LABEL_SIZE];
  schema_to_label(&s->schema, label);
  int64_t entries = 0;
  progress_step("saving");
  if (!job_call(roost_table_set_label(s->table, label)) ||
      !job_call(roost_size(s->table, &entries)) || !job_call(roost_save(s->table, path)))
    return false;
  scan_say_passed_over(in);
  job_say("read %" PRId64 " row%s and saved %s%" PRId64 " %s%s in %s", in->total_rows,
          plural(in->total_rows), s->schema.value.count ? "" : "a set of ", entries,
          entry_noun(&s->schema), plural(entries), path);
  session_say_conditions(s);
  return true;
}

bool run_build(const options *o) {
  scan in;
  session s = {};
  bool ok = scan_open(&in, o) && output_check_table(o) && select_columns(&in, o) &&
            session_open(&s, nullptr) && fill_table(&s, &in, o->keep) &&
            save_table(&s, &in, o->output);
  scan_close(&in);
  session_close(&s);
  return ok;
}
