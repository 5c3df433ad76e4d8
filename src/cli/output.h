/* Where results go: standard output, or a file that appears only when it is whole. Rank 0 does
   the writing. Every call is collective. */
#ifndef ROOST_CLI_OUTPUT_H
#define ROOST_CLI_OUTPUT_H

#include "formats/problem.h"
#include "options.h"

typedef struct {
  const char *name;
  int fd;
  char *final_path; /* null unless a draft is to be renamed */
  problem problem;
} output;

/* Refuses a -o that names one of the command's own files. Call output_close even if it fails. */
bool output_open(output *out, const options *o);
/* Writes the text of each rank, in rank order. */
bool output_write(output *out, const char *text, size_t size);
/* Puts the file in place if `ok` and all was written, or else discards it. */
bool output_close(output *out, bool ok);

/* Finds out before the work, rather than after it, whether -o can take a table. */
bool output_check_table(const options *o);

#endif
