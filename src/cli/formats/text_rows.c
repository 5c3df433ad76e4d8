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

/* Such as a form feed, or the Ctrl-Z that ends a file joined by Windows' copy. */
static bool has_control_character(span cell) {
  for (const char *p = cell.begin; p < cell.end; p++)
    if ((uint8_t)*p < ' ' && *p != '\t') return true;
  return false;
}

/* Why a cell cannot be trusted as a number, or null. */
static const char *read_cell(span cell, char separator, const text_format *format, number *n) {
  if (!cell_number(cell, n)) {
    if (has_control_character(cell)) return "has a control character, which is shown as a blank";
    bool has_comma = memchr(cell.begin, ',', (size_t)(cell.end - cell.begin)) != nullptr;
    return has_comma && cell_starts_like_number(cell)
               ? "is not a number; write it without thousands separators, and keep to one "
                 "separator between columns"
               : "is not a number";
  }
  if (n->kind != NUMBER_REAL) return nullptr;
  if (format->options.decimal_comma)
    return n->decimal_mark == '.' ? "has a point, though --decimal-comma was given" : nullptr;
  if (n->decimal_mark == ',' && (separator == ' ' || may_group_thousands(cell)))
    return "has a comma that may be decimal or not; pass --decimal-comma if it is";
  return nullptr;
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
  if (!line_at(p, r->lines, &line, &r->problem)) return nullptr;
  cells row;
  cells_split(line_content(line), format->separator, &row);
  if (row.fault) {
    problem_note(&r->problem, r->lines, "%s", row.fault);
    return nullptr;
  }
  if (row.blank) {
    if (line_is_comment(line) && r->comments++ == 0) r->first_comment_line = r->lines;
    return line.end;
  }
  for (int field = 0; field < selection_fields(r->selection); field++)
    if (!store_cell(&row, field, format, r)) return nullptr;
  if (!check_width(&row, format, r)) return nullptr;
  r->count++;
  return line.end;
}

/* ---- Plain lines: as wide as the first row, with simple numbers in the columns in use ---- */

/* Where one field's numbers come from and go to. */
typedef struct {
  uint64_t *cells; /* of row 0 */
  int stride;
  int field;
  int unused_before; /* columns since the last step's, or -1 to read that one again */
  bool is_key, as_real, is_last;
} plain_step;

typedef struct {
  char separator;
  int unused_after;
  plain_step steps[MAX_FIELDS]; /* in the order of their columns */
  bool ends_word[256];
} plain_layout;

/* False if no line of this file can be plain. */
static bool plan_plain_lines(const text_format *format, const rows *r, plain_layout *layout) {
  const selection *s = r->selection;
  if (selection_last_column(s) > format->columns || format->options.decimal_comma) return false;
  layout->separator = format->separator;
  int count = 0;
  int last = 0;
  for (int column = 1; count < selection_fields(s); column++) {
    for (int field = 0; field < selection_fields(s); field++) {
      if (s->column[field] != column) continue;
      bool is_key = field < s->keys;
      count++;
      layout->steps[count - 1] = (plain_step){.cells = rows_cell(r, 0, field),
                                              .stride = is_key ? s->keys : s->values,
                                              .field = field,
                                              .unused_before = column - last - 1,
                                              .is_key = is_key,
                                              .as_real = s->as_real[field],
                                              .is_last = count == selection_fields(s)};
      last = column;
    }
  }
  layout->unused_after = format->columns - last;
  for (int c = 0; c < 256; c++)
    layout->ends_word[c] = c < ' ' || c == format->separator || strchr("\"#%\xef", c);
  return count > 0;
}

/* Returns the end of the cell, or null. A cell that is not in use has no place for its number. */
NUMBER_INLINE const char *scan_plain_cell(const char *p, const char *limit,
                                          const plain_layout *layout, bool often_signed,
                                          number *n) {
  bool quoted = false;
  if (__builtin_expect(*p == ' ' || *p == '"', 0)) {
    while (*p == ' ') p++;
    quoted = *p == '"';
    if (quoted) p++;
  }
  if (n) {
    p = number_scan_in(p, limit, often_signed, n);
  } else {
    if (layout->separator == ' ' && is_line_end(*p)) return nullptr;
    while (!layout->ends_word[(unsigned char)*p]) p++;
  }
  if (!p || !quoted) return p;
  return *p == '"' ? p + 1 : nullptr;
}

/* Passes over cells and the separator after each. */
static const char *skip_plain_cells(const char *p, int count, const plain_layout *layout) {
  for (; count > 0; count--, p++) {
    p = scan_plain_cell(p, p, layout, false, nullptr);
    if (!p || *p != layout->separator) return nullptr;
  }
  return p;
}

/* Returns the end of the line, or null to leave it to read_any_line. That also takes the first
   number with each trait, so a line that turns out not to be plain has left no mark. */
NUMBER_INLINE const char *read_plain_line(const char *line, const char *limit,
                                          const plain_layout *layout, const rows *r, int64_t row) {
  const char *cell = line;
  const char *p = nullptr;
  for (const plain_step *step = layout->steps;;) {
    if (step->unused_before > 0) cell = skip_plain_cells(cell, step->unused_before, layout);
    number n;
    unsigned traits = r->traits[step->field];
    bool often_signed = traits & (1U << TRAIT_NEGATIVE | 1U << TRAIT_REAL);
    p = cell ? scan_plain_cell(cell, limit, layout, often_signed, &n) : nullptr;
    if (!p) return nullptr;
    field_value value = field_of_number(&n, step->is_key, step->as_real);
    if (value.traits & ~traits) return nullptr;
    step->cells[row * step->stride] = value.bits;
    if (step++->is_last) break;
    if (step->unused_before < 0) continue;
    if (*p != layout->separator) return nullptr;
    cell = p + 1;
  }
  if (layout->unused_after > 0) {
    p = *p == layout->separator ? skip_plain_cells(p + 1, layout->unused_after - 1, layout)
                                : nullptr;
    if (p) p = scan_plain_cell(p, p, layout, false, nullptr);
    if (!p) return nullptr;
  }
  while (*p == ' ') p++;
  return is_line_end(*p) && p - line <= MAX_LINE ? p : nullptr;
}

/* Returns the first line that is not plain, or that begins beyond the share. */
static const char *read_plain_lines(span share, const plain_layout *layout, rows *r) {
  const char *p = share.begin;
  int64_t row = r->count;
  for (; p < share.end; row++) {
    const char *end = read_plain_line(p, share.end, layout, r, row);
    if (!end) break;
    p = __builtin_expect(*end == '\n', 1) ? end + 1 : after_line_end(end);
  }
  r->lines += row - r->count;
  r->count = row;
  return p;
}

void text_read_rows(span share, const text_format *format, rows *r) {
  plain_layout layout;
  bool try_plain = plan_plain_lines(format, r, &layout);
  for (const char *p = share.begin;;) {
    if (try_plain) p = read_plain_lines((span){p, share.end}, &layout, r);
    if (p >= share.end) return;
    r->lines++;
    const char *end = read_any_line(p, format, r);
    if (!end) return;
    p = after_line_end(end);
  }
}
