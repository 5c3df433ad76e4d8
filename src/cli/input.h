/* One input file of either format, read a block at a time. Nothing here is collective. */
#ifndef ROOST_CLI_INPUT_H
#define ROOST_CLI_INPUT_H

#include "formats/npy.h"
#include "formats/text.h"

/* Holds no pointers, so one rank can find it out for all. */
typedef struct {
  int64_t size;
  bool is_npy;
  text_format text;
  npy_format npy;
} input;

bool input_inspect(const char *path, const text_options *options, int key_column, input *in,
                   problem *p);
/* Returns a descriptor of the file that was inspected, or -1. */
int input_open(const char *path, const input *in, problem *p);

/* Of the first row; 0 if there are no rows. */
int input_columns(const input *in);

/* The data is a row of units that a block cannot split: bytes of text, or rows of an array. */
int64_t input_units(const input *in);
int64_t input_unit_size(const input *in);

/* The buffer that a block of this many bytes needs. */
size_t input_buffer_size(int64_t block_size);
/* Reads the rows that begin in `count` units, from unit `first`. */
void input_read(const input *in, int fd, int64_t first, int64_t count, char *buffer, rows *r);

#endif
