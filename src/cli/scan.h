/* Reads the inputs on all ranks, in rounds. A round deals consecutive blocks of one file to ranks
   0, 1, 2 and so on, so rank order within a round is file order. Every call is collective. */
#ifndef ROOST_CLI_SCAN_H
#define ROOST_CLI_SCAN_H

#include "census.h"
#include "input.h"
#include "options.h"

typedef struct {
  selection selection;
  rows block; /* this rank's rows of the round */
  census census;
  int64_t total_rows; /* of all ranks, since the start or the last rewind */
  bool failed;

  char *const *paths;
  input *inputs;
  int input_count;
  int64_t block_size;
  char *buffer;
  int current, fd; /* the open input */
  int64_t next_unit, lines_done;
  int64_t bytes_done, total_bytes;
  int64_t comments, first_comment_place; /* in this rank's blocks */
} scan;

/* Looks at the top of every input. Call scan_close even if it fails. */
bool scan_open(scan *s, const options *o);
/* The most columns that any input's first row has. */
int scan_columns(const scan *s);
/* Chooses what to read. Values are read as integers until selection.as_real is changed. */
bool scan_select(scan *s, const column_list *key, const column_list *value, bool values_alike);
/* Reads the next round. False after the last one, or with s->failed set. */
bool scan_next(scan *s, const char *activity);
/* Goes back to the first row. The census is kept. */
void scan_rewind(scan *s);
/* Names the lines that were passed over. */
void scan_say_passed_over(const scan *s);
void scan_close(scan *s);

#endif
