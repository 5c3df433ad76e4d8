#include "cells.h"

#include <strings.h>

static bool is_blank(char c) { return c == ' ' || c == '\t'; }

static size_t length_of(span s) { return (size_t)(s.end - s.begin); }

static bool starts_with(span s, const char *prefix) {
  return length_of(s) >= strlen(prefix) && memcmp(s.begin, prefix, strlen(prefix)) == 0;
}

static bool contains(span s, char c) { return memchr(s.begin, c, length_of(s)) != nullptr; }

static span trimmed(span s) {
  while (s.begin < s.end && is_blank(*s.begin)) s.begin++;
  while (s.begin < s.end && is_blank(s.end[-1])) s.end--;
  return s;
}

bool line_at(const char *begin, int64_t line_number, span *line, problem *p) {
  const char *end = begin;
  while (!is_line_end(*end) && *end) end++;
  *line = (span){begin, end};
  if (end - begin > MAX_LINE)
    return problem_note(p, line_number, "the line is longer than %d bytes", MAX_LINE);
  if (!*end)
    return problem_note(p, line_number,
                        "a zero byte: this is not UTF-8 or ASCII text. Unpack a compressed file, "
                        "and save UTF-16 as UTF-8");
  return true;
}

/* A spreadsheet's error in the first column must not make its row vanish as a comment. */
static bool is_spreadsheet_error(span s) {
  static const char *const errors[] = {"#N/A",  "#REF!",  "#VALUE!", "#DIV/0!", "#NAME?",
                                       "#NUM!", "#NULL!", "#SPILL!", "#CALC!",  "#ERROR!"};
  for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
    if (starts_with(s, errors[i])) return true;
  return false;
}

static span without_byte_order_mark(span line) {
  static const char mark[] = "\xef\xbb\xbf";
  if (starts_with(line, mark)) line.begin += strlen(mark);
  return line;
}

bool line_is_comment(span line) {
  span text = trimmed(without_byte_order_mark(line));
  return starts_with(text, "%") || (starts_with(text, "#") && !is_spreadsheet_error(text));
}

span line_content(span line) {
  if (line_is_comment(line)) return (span){line.begin, line.begin};
  line = without_byte_order_mark(line);
  span text = trimmed(line);
  bool quoted = false;
  for (const char *p = text.begin; p < text.end; p++) {
    if (*p == '"') quoted = !quoted;
    if (*p == '#' && !quoted && p > text.begin && is_blank(p[-1]) &&
        (p + 1 == text.end || is_blank(p[1])))
      return (span){line.begin, p - 1};
  }
  return line;
}

/* Null if there is none. A doubled quote stands for itself. */
static const char *closing_quote(const char *opening, const char *end) {
  for (const char *p = opening + 1; p < end; p++) {
    if (*p != *opening) continue;
    if (p + 1 == end || p[1] != *opening) return p;
    p++;
  }
  return nullptr;
}

/* Takes the cell at p, and returns the separator after it or the end. */
static const char *take_cell(const char *p, const char *end, cells *out) {
  while (p < end && *p == ' ') p++;
  const char *begin = p;
  const char *closing = nullptr;
  if (p < end && *p == '"') {
    closing = closing_quote(p, end);
    if (!closing) out->fault = "a quote is not closed; a cell cannot go on over several lines";
    p = closing ? closing : end;
  }
  while (p < end && *p != out->separator) p++;
  span cell = trimmed((span){begin, p});
  /* An apostrophe is common in words, so single quotes count only around a whole cell. */
  bool single_quoted = length_of(cell) >= 2 && *cell.begin == '\'' && cell.end[-1] == '\'';
  if ((closing && closing + 1 == cell.end) || single_quoted)
    cell = trimmed((span){cell.begin + 1, cell.end - 1});
  out->cell[out->count++] = cell;
  if (cell.begin < cell.end) out->blank = false;
  if (cell_starts_like_number(cell)) out->last_numeric = out->count;
  return p;
}

void cells_split(span content, char separator, cells *out) {
  if (separator == '\t' && !contains(content, '\t')) separator = ' ';
  if (separator == ' ' && contains(trimmed(content), '\t')) separator = '\t';
  if (separator == ' ') content = trimmed(content);
  out->count = out->last_numeric = 0;
  out->blank = true;
  out->separator = separator;
  out->fault = nullptr;
  for (const char *p = content.begin; p <= content.end; p++) {
    if (out->count == MAX_COLUMNS) {
      out->fault = "the line has more than 4096 columns";
      return;
    }
    p = take_cell(p, content.end, out);
  }
}

bool cell_starts_like_number(span cell) {
  const char *p = cell.begin;
  if (p < cell.end && (*p == '-' || *p == '+')) p++;
  if (p < cell.end && *p == '.') p++;
  number n;
  return p < cell.end && (is_digit(*p) || number_scan(cell.begin, &n) == cell.end);
}

bool cell_is_spoilt_number(span cell) {
  static const char *const gaps[] = {"NA", "N/A", "null", "None"};
  for (size_t i = 0; i < sizeof gaps / sizeof *gaps; i++)
    if (length_of(cell) == strlen(gaps[i]) &&
        strncasecmp(cell.begin, gaps[i], length_of(cell)) == 0)
      return true;
  bool full_width_digit = starts_with(cell, "\xef\xbc") && length_of(cell) > 2 &&
                          (uint8_t)(cell.begin[2] - '\x90') < 10;
  bool typeset_minus = starts_with(cell, "\xe2\x88\x92");
  return full_width_digit || typeset_minus || is_spreadsheet_error(cell);
}

bool cell_number(span cell, number *n) {
  const char *end = number_scan(cell.begin, n);
  if (end == cell.end) return true;
  char plain[128];
  size_t length = length_of(cell);
  if (!end || length >= sizeof plain) return false;
  /* Respell a decimal comma, and the D that Fortran writes for an exponent. */
  for (size_t i = 0; i < length; i++) {
    plain[i] = cell.begin[i];
    if (plain[i] == ',') plain[i] = '.';
    if (plain[i] == 'D') plain[i] = 'e';
  }
  plain[length] = '\0';
  if (!is_digit(cell.end[-1]) || number_scan(plain, n) != plain + length) return false;
  if (contains(cell, ',')) n->decimal_mark = ',';
  return true;
}
