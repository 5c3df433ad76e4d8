/* What save and load share: moving bytes, and pieces of entries, to and from a file. */
#ifndef ROOST_CHECKPOINT_PIECE_H
#define ROOST_CHECKPOINT_PIECE_H

#include <pthread.h>

#include "context.h"
#include "format.h"

typedef enum { FROM_FILE, TO_FILE } direction;

typedef struct {
  int descriptor;
  direction way;
  const char *name; /* for messages */
} open_file;

/* Host memory for a run of consecutive entries. A thread of its own moves it and sums it, so that
   the caller can work on another piece meanwhile. */
typedef struct {
  open_file file;
  const roost_file_info *info;
  void *columns[COLUMNS]; /* a set has no values */
  int64_t room;
  int64_t first, n;  /* the entries that it last began to move */
  uint64_t checksum; /* of all that has passed through */
  pthread_t thread;
  bool moving;
  int error;
} file_piece;

roost_status check_path(const char *path);
/* Reports errno. */
roost_status file_failure(const char *attempt, const char *name);

/* Moves all the bytes or fails. */
roost_status move_bytes(open_file file, void *bytes, int64_t length, int64_t offset);

/* The pieces share the scratch limit. Call release_pieces even after a failure. */
roost_status allocate_pieces(const roost_context *context, open_file file,
                             const roost_file_info *info, file_piece *pieces, int count);
/* Waits for those that are moving. Returns the checksum of all that has passed through them. */
uint64_t release_pieces(file_piece *pieces, int count);

/* Begins to move n entries, which stand in the file from entry `first` on. The columns are out of
   bounds until finish_piece, which reports any failure. */
void start_piece(file_piece *piece, int64_t first, int64_t n);
roost_status finish_piece(file_piece *piece);

#endif
