/* Times save and load, and a plain write and read of the same keys' and values' bytes. A file is
   read right after it was written, so usually from the system's cache. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "trial.h"

enum { PIECE_BYTES = 4 << 20 };

/* Collective. Runs that share the folder get names of their own. */
static void name_file(const bench_run *run, int rank, char path[PATH_MAX]) {
  snprintf(path, PATH_MAX, "%s/roost-bench-%" PRId64 "-%d", run->options.folder,
           over_ranks(MPI_MAX, getpid()), rank);
}

static void count_in_bytes(trial *t) {
  t->row.amount = t->table_keys * (t->run->key_size + t->row.value_size);
  t->row.in_bytes = true;
}

static bool time_load(trial *t, const char *path, double *seconds) {
  roost_table_options limits = ROOST_TABLE_OPTIONS_INIT;
  limits.max_load = t->run->options.load;
  if (!succeeded(t->run, roost_table_destroy(&t->table))) return false;
  double start = start_clock();
  if (!succeeded(t->run, roost_load(t->run->context, path, &limits, &t->table))) return false;
  *seconds = stop_clock(start);
  return true;
}

/* A save is checked by loading it. */
bool time_checkpoint(trial *t) {
  char path[PATH_MAX];
  name_file(t->run, 0, path);
  if (!start_table(t)) return false;
  double start = start_clock();
  if (!succeeded(t->run, roost_save(t->table, path))) return false;
  double saving = stop_clock(start);
  double loading = 0;
  bool loaded = time_load(t, path, &loading);
  if (t->run->rank == 0) unlink(path);
  t->row.seconds = t->line->call == CALL_SAVE ? saving : loading;
  count_in_bytes(t);
  return loaded && table_is_right(t);
}

/* Returns 0 or an errno. The write is synced, as a save is. */
static int move_file(const char *path, bool writes, char *piece, int64_t bytes) {
  int fd = open(path, O_CLOEXEC | (writes ? O_WRONLY | O_CREAT | O_TRUNC : O_RDONLY), 0600);
  if (fd < 0) return errno;
  int error = 0;
  while (bytes > 0 && !error) {
    size_t size = (size_t)least(bytes, PIECE_BYTES);
    ssize_t moved = writes ? write(fd, piece, size) : read(fd, piece, size);
    if (moved <= 0) error = moved < 0 ? errno : EIO;
    bytes -= moved;
  }
  if (writes && !error && fsync(fd) != 0) error = errno;
  close(fd);
  return error;
}

/* Each rank has a file of its own. */
bool time_plain_file(trial *t) {
  const bench_run *run = t->run;
  char path[PATH_MAX];
  name_file(run, run->rank, path);
  count_in_bytes(t);
  uint64_t *piece = allocate_everywhere(run, &run->plain, PIECE_BYTES);
  if (!piece) return false;
  /* Random, or a file system that compresses would have nothing to do. */
  for (size_t i = 0; i < PIECE_BYTES / sizeof *piece; i++) piece[i] = random_bits(0, i);

  int error = 0;
  for (call_kind call = CALL_WRITE_FILE; call <= t->line->call && !error; call++) {
    double start = start_clock();
    error = move_file(path, call == CALL_WRITE_FILE, (char *)piece, t->row.amount);
    t->row.seconds = stop_clock(start);
    error = (int)over_ranks(MPI_MAX, error);
  }
  unlink(path);
  run->plain.release(piece);
  if (error) tell(run, "cannot use a file in %s: %s", run->options.folder, strerror(error));
  return !error;
}
