/* Lines of text, and the cells in them. Every text is followed by a '\n' that is not part of it. */
#ifndef ROOST_CLI_CELLS_H
#define ROOST_CLI_CELLS_H

#include "rows.h"

enum { MAX_LINE = 65536 }; /* bytes, without the line end */

typedef struct {
  const char *begin, *end;
} span;

/* One line, split up. */
typedef struct {
  int count;         /* at most MAX_COLUMNS */
  int last_numeric;  /* the last column that starts like a number; 0 if none does */
  bool blank;        /* every cell is empty */
  char separator;    /* the one that was used */
  const char *fault; /* why the line is malformed, or null */
  span cell[MAX_COLUMNS];
} cells;

static inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }
/* Steps over LF, CRLF or CR. */
static inline const char *after_line_end(const char *p) {
  return p + 1 + (p[0] == '\r' && p[1] == '\n');
}

/* Gives the line at `begin` without its end. Fails if it is too long or is not text. */
bool line_at(const char *begin, int64_t line_number, span *line, problem *p);
/* Whether the whole line is one. */
bool line_is_comment(span line);
/* What is left without a byte-order mark and a comment. */
span line_content(span line);

/* The separator is a tab, a semicolon, a comma, or ' ' for runs of spaces. A file may mix tabs and
   spaces from line to line. Cells come without their quotes and the blanks around them. */
void cells_split(span content, char separator, cells *out);

bool cell_starts_like_number(span cell);
/* Whether a number was meant, as with N/A: such a row is to be refused, not taken for a header. */
bool cell_is_spoilt_number(span cell);
/* Whether the whole cell is a number. A comma is taken for a decimal mark. */
bool cell_number(span cell, number *n);

#endif
