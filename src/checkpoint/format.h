/* The bytes of a saved table, as docs/file-format.md describes them. Nothing here touches a file
   or another rank. Released files must load forever: a change of meaning needs a new version. */
#ifndef ROOST_CHECKPOINT_FORMAT_H
#define ROOST_CHECKPOINT_FORMAT_H

#include "roost.h"

enum { FORMAT_VERSION = 1, HEADER_BYTES = 4424, MAX_SAVED_VALUE_SIZE = 4096 };

typedef struct {
  roost_file_info info;
  unsigned char missing_value[MAX_SAVED_VALUE_SIZE];
  uint64_t data_checksum;
  uint64_t fingerprint; /* from decode_header: stands for the whole file */
} file_header;

/* After the header come two columns: all keys, then all values. */
typedef struct {
  int64_t start; /* in the file */
  int width;     /* bytes an entry */
} file_column;

enum { KEY_COLUMN, VALUE_COLUMN, COLUMNS };

file_column column_in_file(const roost_file_info *info, int which);
int64_t length_of_file(const roost_file_info *info);

/* The checksum of n items of a column, from item `first`. Checksums of parts add up to that of the
   whole, so it does not depend on how ranks and buffers cut the file. */
uint64_t column_checksum(file_column column, int64_t first, int64_t n, const void *items);

void encode_header(const file_header *header, unsigned char bytes[HEADER_BYTES]);
/* Takes the first HEADER_BYTES of a file, or all of a shorter one. Returns null, or why the file is
   refused, in words that follow its name. A header that passes matches the file's length. */
const char *decode_header(const unsigned char *bytes, int64_t file_bytes, file_header *header);

#endif
