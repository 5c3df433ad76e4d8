#include "piece.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Long enough for a parallel file system, and short enough to stay in the last-level cache. */
enum { PIECE_BYTES = 4 << 20 };
/* For all of a call's pieces. Fresh memory is slow to touch, which a small file would notice. */
enum { ALL_PIECES_BYTES = 16 << 20 };

enum { TRUNCATED = -1 }; /* an error that has no errno */

roost_status check_path(const char *path) {
  return path && *path ? ROOST_OK : fail(ROOST_ERR_ARGUMENT, "the path is null or empty");
}

roost_status file_failure(const char *attempt, const char *name) {
  return fail(ROOST_ERR_FILE, "cannot %s %.300s: %s", attempt, name, strerror(errno));
}

/* Returns 0, an errno or TRUNCATED, since a thread's message would end with the thread. */
static int move_quietly(open_file file, void *bytes, int64_t length, int64_t offset) {
  for (int64_t done = 0; done < length;) {
    char *rest = (char *)bytes + done;
    size_t left = (size_t)(length - done);
    ssize_t moved = file.way == TO_FILE ? pwrite(file.descriptor, rest, left, offset + done)
                                        : pread(file.descriptor, rest, left, offset + done);
    if (moved < 0 && errno != EINTR) return errno;
    if (moved == 0) return TRUNCATED;
    done += most(moved, 0);
  }
  return 0;
}

static roost_status status_of_error(open_file file, int error) {
  if (error == 0) return ROOST_OK;
  const char *attempt = file.way == TO_FILE ? "write" : "read";
  if (error == TRUNCATED) {
    return fail(ROOST_ERR_FILE, "cannot %s %.300s: it was truncated", attempt, file.name);
  }
  errno = error;
  return file_failure(attempt, file.name);
}

roost_status move_bytes(open_file file, void *bytes, int64_t length, int64_t offset) {
  return status_of_error(file, move_quietly(file, bytes, length, offset));
}

roost_status allocate_pieces(const roost_context *context, open_file file,
                             const roost_file_info *info, file_piece *pieces, int count) {
  int64_t bytes =
      least(PIECE_BYTES, least(ALL_PIECES_BYTES, context->backend->scratch.limit) / count);
  int64_t room = most(1, least(bytes / (info->key_size + info->value_size), info->entries));
  bool allocated = true;
  for (file_piece *piece = pieces; piece < pieces + count; piece++) {
    *piece = (file_piece){.file = file, .info = info, .room = room};
    for (int which = 0; which < COLUMNS; which++) {
      int width = column_in_file(info, which).width;
      if (width == 0) continue;
      piece->columns[which] = malloc((size_t)(room * width));
      allocated &= piece->columns[which] != nullptr;
    }
  }
  return allocated ? ROOST_OK : out_of_host_memory();
}

static void wait_for(file_piece *piece) {
  if (piece->moving) pthread_join(piece->thread, nullptr);
  piece->moving = false;
}

uint64_t release_pieces(file_piece *pieces, int count) {
  uint64_t checksum = 0;
  for (file_piece *piece = pieces; piece < pieces + count; piece++) {
    wait_for(piece);
    checksum += piece->checksum;
    for (int which = 0; which < COLUMNS; which++) free(piece->columns[which]);
  }
  return checksum;
}

static void *move_piece(void *given) {
  file_piece *piece = given;
  open_file file = piece->file;
  for (int which = 0; which < COLUMNS; which++) {
    file_column place = column_in_file(piece->info, which);
    void *items = piece->columns[which];
    int64_t offset = place.start + piece->first * place.width;
    int64_t length = piece->n * place.width;
    if (length == 0) continue;
    piece->error = move_quietly(file, items, length, offset);
    if (piece->error) break;
    /* This advice has the disk start on the piece while the next is made, not at the final sync. */
    if (file.way == TO_FILE) posix_fadvise(file.descriptor, offset, length, POSIX_FADV_DONTNEED);
    piece->checksum += column_checksum(place, piece->first, piece->n, items);
  }
  return nullptr;
}

void start_piece(file_piece *piece, int64_t first, int64_t n) {
  piece->first = first;
  piece->n = n;
  if (n == 0) return;
  piece->moving = pthread_create(&piece->thread, nullptr, move_piece, piece) == 0;
  if (!piece->moving) move_piece(piece);
}

roost_status finish_piece(file_piece *piece) {
  wait_for(piece);
  return status_of_error(piece->file, piece->error);
}
