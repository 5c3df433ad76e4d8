/* roost_save. The ranks fill a temporary file, which takes the path's name once it is whole.
   It uses POSIX calls, because MPI-IO can report success for a write that came up short. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "piece.h"
#include "table.h"

typedef struct {
  roost_table *table;
  const char *path;
  file_header header;
  int64_t first; /* this rank's place among the entries */
  char target[PATH_MAX];
  char temporary[PATH_MAX + 32];
  bool must_remove; /* the temporary file; only ever on rank 0 */
} saving;

static file_header describe_table(const roost_table *t, int64_t entries) {
  const roost_table_options *options = &t->options;
  roost_file_info info = {.key_size = options->key_size,
                          .value_size = options->value_size,
                          .value_type = options->value_type,
                          .multi = options->multi,
                          .ordered = options->ordered,
                          .max_values = options->max_values,
                          .next_id = t->next_id,
                          .entries = entries};
  memcpy(info.label, t->label, sizeof info.label);
  file_header header = {.info = info};
  memcpy(header.missing_value, t->missing_value, (size_t)options->value_size);
  return header;
}

/* A write past the limit would not fail, but end the process with SIGXFSZ. */
static roost_status check_size_limit(const saving *save) {
  int64_t bytes = length_of_file(&save->header.info);
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || (rlim_t)bytes <= limit.rlim_cur) return ROOST_OK;
  return fail(ROOST_ERR_FILE, "cannot write %.300s: it needs %s, and ulimit -f allows %s",
              save->path, bytes_text((double)bytes).text, bytes_text((double)limit.rlim_cur).text);
}

/* Follows links, since a rename would replace the link and not the file behind it. */
static roost_status find_target(saving *save) {
  if (realpath(save->path, save->target)) return ROOST_OK;
  if (errno != ENOENT) return file_failure("write", save->path);
  (void)snprintf(save->target, sizeof save->target, "%s", save->path);
  return ROOST_OK;
}

static void name_temporary(saving *save, int64_t token) {
  enum { LONGEST_STEM = NAME_MAX - 32 };
  const char *slash = strrchr(save->target, '/');
  int folder_length = slash ? (int)(slash + 1 - save->target) : 0;
  (void)snprintf(save->temporary, sizeof save->temporary, "%.*s.%016" PRIx64 ".tmp",
                 folder_length + LONGEST_STEM, save->target, (uint64_t)token);
}

static roost_status create_temporary(saving *save, int64_t *token) {
  mode_t mode = 0666;
  struct stat earlier;
  if (stat(save->target, &earlier) == 0) {
    if (!S_ISREG(earlier.st_mode)) {
      return fail(ROOST_ERR_FILE, "cannot replace %.300s: it is not a regular file", save->path);
    }
    mode &= earlier.st_mode | S_IRUSR | S_IWUSR;
  }
  if (getentropy(token, sizeof *token) != 0) return file_failure("name a copy of", save->path);
  name_temporary(save, *token);
  int descriptor = open(save->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  save->must_remove = descriptor >= 0;
  return descriptor >= 0 && close(descriptor) == 0 ? ROOST_OK : file_failure("create", save->path);
}

/* Collective. The name is random, so a rank that finds it shares the folder with rank 0. */
static roost_status start_file(saving *save) {
  roost_context *context = save->table->context;
  totals token = {};
  roost_status status = check_size_limit(save);
  if (status == ROOST_OK) status = find_target(save);
  if (status == ROOST_OK && context->rank == 0) status = create_temporary(save, &token.sum);
  status = agree(context, status, &token);
  if (status != ROOST_OK) return status;
  name_temporary(save, token.sum);
  if (access(save->temporary, F_OK) != 0) {
    status = file_failure("share with rank 0 the folder of", save->path);
  }
  return agree(context, status, nullptr);
}

/* One piece is exported while the other is written. Writes to one file would only take turns. */
static roost_status write_entries(saving *save, open_file file) {
  file_piece pieces[2];
  roost_status status = allocate_pieces(save->table->context, file, &save->header.info, pieces, 2);
  int64_t cursor = 0;
  for (int64_t turn = 0, first = save->first, n = 1; n > 0 && status == ROOST_OK; turn++) {
    file_piece *piece = &pieces[turn % 2];
    status = roost_export(save->table, &cursor, piece->room, piece->columns[KEY_COLUMN],
                          piece->columns[VALUE_COLUMN], &n);
    if (status == ROOST_OK) status = finish_piece(&pieces[(turn + 1) % 2]);
    if (status == ROOST_OK) start_piece(piece, first, n);
    first += n;
  }
  save->header.data_checksum = release_pieces(pieces, 2);
  return status;
}

static roost_status write_header(saving *save, open_file file) {
  unsigned char bytes[HEADER_BYTES];
  encode_header(&save->header, bytes);
  return move_bytes(file, bytes, sizeof bytes, 0);
}

/* Network file systems may report a full disk as late as the sync or the close. */
static roost_status write_durably(saving *save, roost_status (*write_part)(saving *, open_file)) {
  open_file file = {open(save->temporary, O_WRONLY | O_CLOEXEC), TO_FILE, save->path};
  if (file.descriptor < 0) return file_failure("write", save->path);
  roost_status status = write_part(save, file);
  if (status == ROOST_OK && fsync(file.descriptor) != 0) status = file_failure("sync", save->path);
  if (close(file.descriptor) != 0 && status == ROOST_OK) status = file_failure("write", save->path);
  return status;
}

/* EINVAL is how a file system says that its folders need no sync. */
static roost_status sync_folder(const saving *save) {
  char target[PATH_MAX];
  memcpy(target, save->target, sizeof target);
  int folder = open(dirname(target), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  roost_status status = ROOST_OK;
  if (folder < 0 || (fsync(folder) != 0 && errno != EINVAL)) {
    status = file_failure("sync the folder of", save->path);
  }
  if (folder >= 0) close(folder);
  return status;
}

/* NFS may report a failure for a rename that took place, if its first reply was lost. */
static roost_status replace_target(const saving *save) {
  struct stat written;
  struct stat in_place;
  if (stat(save->temporary, &written) != 0) return file_failure("replace", save->path);
  if (rename(save->temporary, save->target) == 0) return ROOST_OK;
  roost_status status = file_failure("replace", save->path);
  bool replaced = stat(save->target, &in_place) == 0 && in_place.st_ino == written.st_ino;
  return replaced ? ROOST_OK : status;
}

/* A failure promises the earlier file, so the sync after the rename cannot report one. The sync
   before it finds a folder that cannot be synced at all. */
static roost_status publish(saving *save) {
  roost_status status = write_durably(save, write_header);
  if (status == ROOST_OK) status = sync_folder(save);
  if (status == ROOST_OK) status = replace_target(save);
  if (status != ROOST_OK) return status;
  save->must_remove = false;
  (void)sync_folder(save);
  return ROOST_OK;
}

/* Each step ends in an agreed status, so the ranks leave together. */
static roost_status save_in_steps(saving *save) {
  roost_context *context = save->table->context;
  roost_status status =
      sum_before(context, save->table->holding->entries(save->table), &save->first);
  if (status == ROOST_OK) status = start_file(save);
  if (status != ROOST_OK) return status;

  status = write_durably(save, write_entries);
  totals checksums = {.sum = (int64_t)save->header.data_checksum};
  status = agree(context, status, &checksums);
  if (status != ROOST_OK) return status;

  save->header.data_checksum = (uint64_t)checksums.sum;
  return agree(context, context->rank == 0 ? publish(save) : ROOST_OK, nullptr);
}

roost_status roost_save(roost_table *t, const char *path) {
  if (!t) return null_table();
  totals entries = {.sum = t->holding->entries(t)};
  call_identity call = {"roost_save", t->number, hash_text(path), "the path"};
  roost_status status = call_begin(t->context, call, check_path(path), &entries);
  if (status != ROOST_OK) return call_end(t->context, status);

  saving save = {.table = t, .path = path, .header = describe_table(t, entries.sum)};
  status = save_in_steps(&save);
  if (save.must_remove) unlink(save.temporary);
  return call_end(t->context, status);
}
