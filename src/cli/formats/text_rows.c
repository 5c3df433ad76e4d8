/* Turns lines of text into rows: plain lines in one quick pass, all others cell by cell. */
#include <inttypes.h>

#include "text.h"

const char *text_next_line(const char *p, const char *stop) {
  while (p < stop && !is_line_end(*p)) p++;
  if (p < stop) p = after_line_end(p);
  return p < stop ? p : stop;
}

/* ---- Any line ---- */

/* 1,234 may be either; 0,234 and 1,23 and 1234,567 have a decimal comma. */
static bool may_group_thousands(span cell) {
  const char *digits = cell.begin + !is_digit(*cell.begin);
  const char *comma = memchr(digits, ',', (size_t)(cell.end - digits));
  return comma && *digits != '0' && comma - digits <= 3 && cell.end - comma == 4;
}

/* Why a cell cannot be trusted as a number, or null. */
static const char *read_cell(span cell, char separator, const text_format *format, number *n) {
  if (!cell_number(cell, n)) {
    bool has_comma = memchr(cell.begin, ',', (size_t)(cell.end - cell.begin)) != NULL;
    return has_comma && cell_starts_like_number(cell)
               ? "is not a number; write it without thousands separators, and keep to one "
                 "separator between columns"
               : "is not a number";
  }
  if (n->kind != NUMBER_REAL) return NULL;
  if (format->options.decimal_comma)
    return n->decimal_mark == '.' ? "has a point, though --decimal-comma was given" : NULL;
  if (n->decimal_mark == ',' && (separator == ' ' || may_group_thousands(cell)))
    return "has a comma that may be decimal or not; pass --decimal-comma if it is";
  return NULL;
}

static bool store_cell(const cells *row, int field, const text_format *format, rows *r) {
  int column = r->selection->column[field];
  if (column > row->count)
    return problem_note(&r->problem, r->lines, "column %d is missing: the row ends after column %d",
                        column, row->count);
  span cell = row->cell[column - 1];
  if (cell.begin == cell.end)
    return problem_note(&r->problem, r->lines, "column %d is empty", column);
  number n;
  const char *doubt = read_cell(cell, row->separator, format, &n);
  if (!doubt && rows_store(r, r->count, r->lines, field, &n)) return true;
  excerpt shown = excerpt_of(cell.begin, cell.end);
  if (!doubt) return rows_refuse(r, r->lines, field, &n, shown.text);
  return problem_note(&r->problem, r->lines, "column %d: \"%s\" %s", column, shown.text, doubt);
}

/* Commas and spaces also turn up inside numbers, and spaces cannot show an empty cell. So where
   they separate, a row with more or fewer numbers than the first is in doubt. */
static bool check_width(const cells *row, const text_format *format, rows *r) {
  if (row->count == format->columns || row->last_numeric == format->last_numeric) return true;
  bool commas = row->separator == ',';
  bool spaces = row->separator == ' ' || format->separator == ' ';
  if (format->options.separator || !(commas || spaces)) return true;
  return problem_note(&r->problem, r->lines,
                      "the row has %d columns and line %" PRId64
                      " has %d, so %s; pass --separator %s if rows do differ in length",
                      row->count, format->lines_above + 1, format->columns,
                      commas ? "a comma may be decimal or not" : "the columns may have shifted",
                      commas ? "comma" : "space");
}

/* Returns the end of the line, or null with a problem. */
static const char *read_any_line(const char *p, const text_format *format, rows *r) {
  span line;
  if (!line_at(p, r->lines, &line, &r->problem)) return NULL;
  cells row;
  cells_split(line_content(line), format->separator, &row);
  if (row.fault) {
    problem_note(&r->problem, r->lines, "%s", row.fault);
    return NULL;
  }
  if (row.blank) return line.end;
  for (int field = 0; field < selection_fields(r->selection); field++)
    if (!store_cell(&row, field, format, r)) return NULL;
  if (!check_width(&row, format, r)) return NULL;
  r->count++;
  return line.end;
}

/* ---- Plain lines: as wide as the first row, with simple numbers in the columns in use ---- */

typedef struct {
  char separator;
  int columns;
  bool used[MAX_COLUMNS];
  bool ends_word[256];
} plain_layout;

/* False if no line of this file can be plain. */
static bool plan_plain_lines(const text_format *format, const selection *s, plain_layout *layout) {
  if (selection_last_column(s) > format->columns || format->options.decimal_comma) return false;
  layout->separator = format->separator;
  layout->columns = format->columns;
  memset(layout->used, 0, (size_t)format->columns);
  for (int field = 0; field < selection_fields(s); field++)
    layout->used[s->column[field] - 1] = true;
  for (int c = 0; c < 256; c++)
    layout->ends_word[c] = c < ' ' || c == format->separator || strchr("\"#%\xef", c);
  return true;
}

/* Returns the end of the cell, or null. A cell that is not in use has no place for its number. */
static const char *scan_plain_cell(const char *p, const plain_layout *layout, number *n) {
  while (*p == ' ') p++;
  bool quoted = *p == '"';
  if (quoted) p++;
  if (n) {
    p = number_scan(p, n);
  } else {
    if (layout->separator == ' ' && is_line_end(*p)) return NULL;
    while (!layout->ends_word[(unsigned char)*p]) p++;
  }
  if (!p || !quoted) return p;
  return *p == '"' ? p + 1 : NULL;
}

/* Returns the end of the line, or null to leave it to read_any_line. */
static const char *read_plain_line(const char *line, const plain_layout *layout, number *numbers,
                                   rows *r) {
  const char *p = line;
  for (int column = 0;; p++) {
    p = scan_plain_cell(p, layout, layout->used[column] ? &numbers[column] : NULL);
    if (!p) return NULL;
    if (++column == layout->columns) break;
    if (*p != layout->separator) return NULL;
  }
  while (*p == ' ') p++;
  if (!is_line_end(*p) || p - line > MAX_LINE) return NULL;
  const selection *s = r->selection;
  for (int field = 0; field < selection_fields(s); field++)
    if (!rows_store(r, r->count, r->lines, field, &numbers[s->column[field] - 1])) return NULL;
  r->count++;
  return p;
}

void text_read_rows(span share, const text_format *format, rows *r) {
  plain_layout layout;
  number numbers[MAX_COLUMNS];
  bool try_plain = plan_plain_lines(format, r->selection, &layout);
  for (const char *p = share.begin; p < share.end;) {
    r->lines++;
    const char *end = try_plain ? read_plain_line(p, &layout, numbers, r) : NULL;
    if (!end) end = read_any_line(p, format, r);
    if (!end) return;
    p = after_line_end(end);
  }
}
