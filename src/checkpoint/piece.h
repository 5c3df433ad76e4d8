/* What save and load share: a buffer of entries, and moving bytes to and from a file. */
#ifndef ROOST_CHECKPOINT_PIECE_H
#define ROOST_CHECKPOINT_PIECE_H

#include "context.h"
#include "format.h"

typedef enum { FROM_FILE, TO_FILE } direction;

typedef struct {
  int descriptor;
  direction way;
  const char *name; /* for messages */
} open_file;

/* Host memory for a run of consecutive entries. */
typedef struct {
  void *columns[COLUMNS]; /* a set has no values */
  int64_t room;
  uint64_t checksum; /* of all that has passed through */
} file_piece;

roost_status check_path(const char *path);
/* Reports errno. */
roost_status file_failure(const char *attempt, const char *name);

/* Moves all the bytes or fails. */
roost_status move_bytes(open_file file, void *bytes, int64_t length, int64_t offset);

/* Call release_piece even after a failure. */
roost_status allocate_piece(const roost_context *context, const roost_file_info *info,
                            file_piece *piece);
void release_piece(file_piece *piece);
/* Moves n entries, which stand in the file from entry `first` on. */
roost_status move_piece(open_file file, const roost_file_info *info, file_piece *piece,
                        int64_t first, int64_t n);

#endif
