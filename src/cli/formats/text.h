/* Reads text in columns. These functions only look at the bytes they are given, and need a '\n'
   after the last one. */
#ifndef ROOST_CLI_TEXT_H
#define ROOST_CLI_TEXT_H

#include "cells.h"

/* What the user has said about the text. Zeroed, it says nothing. */
typedef struct {
  int64_t skip;       /* lines to pass over at the top */
  bool skip_given;    /* settles doubts about the first row */
  char separator;     /* as for cells_split; rows may then differ in length */
  bool decimal_comma; /* 1,234 is a little more than one */
} text_options;

/* What the top of a file says about the rest. */
typedef struct {
  text_options options;
  int64_t data_offset, lines_above; /* of the first row */
  char separator;
  int columns, last_numeric; /* of the first row; no columns if the file has no rows */
  /* Title and header lines that were passed over. */
  int64_t headings, first_heading_line, last_heading_line;
  excerpt last_heading;
} text_format;

enum { TEXT_HEAD_SIZE = 4 << 20 }; /* the first row must end within this many bytes */

/* Finds the first row and its separator in the top of a file, which may be all of it. */
bool text_read_head(span head, bool whole_file, const text_options *options, int key_column,
                    text_format *format, problem *p);

/* The first line that begins after the byte at p, or `stop` if none begins before that. */
const char *text_next_line(const char *p, const char *stop);

/* Adds the lines that begin in `share`, itself the start of a line, until one has a problem. The
   bytes after it must go on for TEXT_OVERHANG, or to the end of the file. */
enum { TEXT_OVERHANG = MAX_LINE + 2 };
void text_read_rows(span share, const text_format *format, rows *r);

#endif
