/* Tells the titles and headers at the top of a text from its rows, and finds the separator. */
#include <inttypes.h>

#include "text.h"

typedef struct {
  const char *next, *end;
  bool whole_file;
  int64_t number;     /* of the current line */
  span line, content; /* the current line */
} line_cursor;

/* Moves to the next line. False at the end, or with a problem. */
static bool advance(line_cursor *c, problem *p) {
  if (c->next >= c->end || !line_at(c->next, c->number + 1, &c->line, p)) return false;
  if (!c->whole_file && c->line.end == c->end) return false;
  c->number++;
  c->content = line_content(c->line);
  c->next = after_line_end(c->line.end);
  return true;
}

static bool column_is_number(const cells *row, int column) {
  number n;
  return column <= row->count && cell_number(row->cell[column - 1], &n);
}

static bool starts_with_number(const cells *row) {
  for (int i = 0; i < row->count; i++)
    if (row->cell[i].begin < row->cell[i].end)
      return cell_starts_like_number(row->cell[i]) || cell_is_spoilt_number(row->cell[i]);
  return false;
}

/* Best is a number for the key, then the most numbers, then the fewest other cells. */
static int score_of(const cells *row, int key_column) {
  int numbers = 0;
  for (int column = 1; column <= row->count; column++) numbers += column_is_number(row, column);
  int weight = MAX_COLUMNS + 1;
  return (column_is_number(row, key_column) * weight + numbers + 1) * weight -
         (row->count - numbers);
}

/* Splits a line at the separator that makes the most sense of it. */
static void split_best(span content, const text_options *options, int key_column, cells *row) {
  char best = options->separator;
  int best_score = 0;
  for (const char *candidate = "\t;, "; *candidate && !options->separator; candidate++) {
    cells_split(content, *candidate, row);
    if (row->count == 1 || row->separator != *candidate) continue;
    int score = score_of(row, key_column);
    if (score <= best_score) continue;
    best = *candidate;
    best_score = score;
  }
  cells_split(content, (char)(best ? best : ' '), row);
}

/* "Table 1" above rows of numbers may be a title, or a row with a name in its first column. */
static bool check_named_row(line_cursor c, char separator, cells *scratch, problem *p) {
  int64_t line = c.number;
  excerpt shown = excerpt_of(c.content.begin, c.content.end);
  problem later = {}; /* found again when the rows are read */
  while (advance(&c, &later)) {
    cells_split(c.content, separator, scratch);
    if (scratch->blank) continue;
    if (!column_is_number(scratch, 1)) break;
    return problem_note(p, line,
                        "\"%s\" may be a title or a row; pass --skip %" PRId64
                        " if it is a title, or --skip %" PRId64 " if it is a row",
                        shown.text, line, line - 1);
  }
  return true;
}

/* Under "id,weight", the row "7,2,5" may well mean 7 and 2.5. */
static bool check_header_width(span header, const text_format *format, cells *scratch, problem *p) {
  cells_split(header, ',', scratch);
  if (scratch->count == 1 || scratch->count >= format->last_numeric) return true;
  if (scratch->cell[1].begin[-1] == ' ') return true; /* a sentence */
  return problem_note(p, format->lines_above + 1,
                      "the row has %d columns and the header %d, so a comma may be decimal or "
                      "not; pass --separator comma if every comma separates columns",
                      format->columns, scratch->count);
}

static bool is_matrix_market(span head) {
  static const char banner[] = "%%MatrixMarket";
  return starts_with_word(head.begin, banner);
}

/* The cursor is on the first row, which `row` holds. */
static bool check_first_row(span head, const line_cursor *c, cells *row, problem *p) {
  if (is_matrix_market(head))
    return problem_note(p, c->number,
                        "this is a Matrix Market size line, not a row; pass --skip %" PRId64
                        " to read the entries as they are listed",
                        c->number);
  return starts_with_number(row) || check_named_row(*c, row->separator, row, p);
}

static void note_heading(const line_cursor *c, text_format *format) {
  if (format->headings++ == 0) format->first_heading_line = c->number;
  format->last_heading_line = c->number;
  format->last_heading = excerpt_of(c->content.begin, c->content.end);
}

bool text_read_head(span head, bool whole_file, const text_options *options, int key_column,
                    text_format *format, problem *p) {
  *format = (text_format){.options = *options, .data_offset = head.end - head.begin};
  line_cursor c = {.next = head.begin, .end = head.end, .whole_file = whole_file};
  span heading = {head.begin, head.begin};
  bool heading_has_number = false;
  cells row;
  while (advance(&c, p)) {
    if (c.number <= options->skip || c.content.begin == c.content.end) continue;
    split_best(c.content, options, key_column, &row);
    if (row.blank) continue;
    if (!starts_with_number(&row) && !column_is_number(&row, key_column)) {
      note_heading(&c, format);
      heading = c.content;
      heading_has_number = row.last_numeric > 0;
      continue;
    }
    format->data_offset = c.line.begin - head.begin;
    format->lines_above = c.number - 1;
    format->separator = row.separator;
    format->columns = row.count;
    format->last_numeric = row.last_numeric;
    if (!options->skip_given && !check_first_row(head, &c, &row, p)) return false;
    return format->separator != ',' || options->separator ||
           check_header_width(heading, format, &row, p);
  }
  if (p->found) return false;
  if (!whole_file)
    return problem_note(p, 0, "no row has a number in column %d within the first %d MiB",
                        key_column, TEXT_HEAD_SIZE >> 20);
  /* A lone header is an empty table. Anything more is rows whose keys are not numbers. */
  if (format->headings > 1 || heading_has_number)
    return problem_note(p, format->last_heading_line,
                        "\"%s\": neither this line nor any above it has a number in column %d, "
                        "and keys must be integers",
                        format->last_heading.text, key_column);
  return true;
}
