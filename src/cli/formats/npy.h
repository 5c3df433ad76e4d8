/* Reads NumPy's .npy format. These functions only look at the bytes they are given. */
#ifndef ROOST_CLI_NPY_H
#define ROOST_CLI_NPY_H

#include "rows.h"

typedef struct {
  int64_t data_offset, rows;
  int columns; /* 1 for a vector */
  char kind;   /* 'i', 'u' or 'f' */
  int item_size;
  bool swapped; /* not in this machine's byte order */
  bool column_major;
} npy_format;

/* Also true of a file that ends within the magic, which would otherwise pass for a title. */
bool npy_has_magic(const char *bytes, size_t size);

/* Reads the header from the first `size` bytes of a file, and checks it against the file's size. */
bool npy_read_head(const char *bytes, size_t size, int64_t file_size, npy_format *format,
                   problem *p);

/* Fills one field of all r->count rows from items that lie `stride` bytes apart. */
void npy_read_field(const char *items, size_t stride, const npy_format *format, int field, rows *r);

#endif
