#include "piece.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Long enough for a parallel file system, and short enough to stay in the last-level cache. */
enum { PIECE_BYTES = 4 << 20 };

roost_status check_path(const char *path) {
  return path && *path ? ROOST_OK : fail(ROOST_ERR_ARGUMENT, "the path is null or empty");
}

roost_status file_failure(const char *attempt, const char *name) {
  return fail(ROOST_ERR_FILE, "cannot %s %.300s: %s", attempt, name, strerror(errno));
}

roost_status move_bytes(open_file file, void *bytes, int64_t length, int64_t offset) {
  const char *attempt = file.way == TO_FILE ? "write" : "read";
  for (int64_t done = 0; done < length;) {
    char *rest = (char *)bytes + done;
    size_t left = (size_t)(length - done);
    ssize_t moved = file.way == TO_FILE ? pwrite(file.descriptor, rest, left, offset + done)
                                        : pread(file.descriptor, rest, left, offset + done);
    if (moved < 0 && errno != EINTR) return file_failure(attempt, file.name);
    if (moved == 0) {
      return fail(ROOST_ERR_FILE, "cannot %s %.300s: it was truncated", attempt, file.name);
    }
    done += most(moved, 0);
  }
  return ROOST_OK;
}

roost_status allocate_piece(const roost_context *context, const roost_file_info *info,
                            file_piece *piece) {
  int64_t fitting =
      least(PIECE_BYTES, context->backend->scratch.limit) / (info->key_size + info->value_size);
  *piece = (file_piece){.room = most(1, least(fitting, info->entries))};
  for (int which = 0; which < COLUMNS; which++) {
    int width = column_in_file(info, which).width;
    if (width == 0) continue;
    piece->columns[which] = malloc((size_t)(piece->room * width));
    if (!piece->columns[which]) return fail(ROOST_ERR_MEMORY, "out of host memory");
  }
  return ROOST_OK;
}

void release_piece(file_piece *piece) {
  for (int which = 0; which < COLUMNS; which++) free(piece->columns[which]);
}

roost_status move_piece(open_file file, const roost_file_info *info, file_piece *piece,
                        int64_t first, int64_t n) {
  for (int which = 0; which < COLUMNS; which++) {
    file_column place = column_in_file(info, which);
    void *items = piece->columns[which];
    int64_t offset = place.start + first * place.width;
    int64_t length = n * place.width;
    if (length == 0) continue;
    roost_status status = move_bytes(file, items, length, offset);
    if (status != ROOST_OK) return status;
    /* This advice has the disk start on the piece while the next is made, not at the final sync. */
    if (file.way == TO_FILE) posix_fadvise(file.descriptor, offset, length, POSIX_FADV_DONTNEED);
    piece->checksum += column_checksum(place, first, n, items);
  }
  return ROOST_OK;
}
