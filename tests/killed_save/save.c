/* killed_save PATH VERSION [RANK STEP]
 * Prints the version of the table at PATH, if there is one, after checking that it is whole. Then
 * saves this version there. RANK is killed before its STEP, counted from 0: a step is a call that
 * changes the disk. */
#include <fcntl.h>
#include <roost.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../harness/stand_in.h"

enum { KEYS = 10000, SCRATCH_LIMIT = 64 << 10 /* a rank writes its part in two pieces */ };

static long steps_left = -1; /* below 0 for never */

static long step(long number, long a, long b, long c, long d) {
  if (steps_left-- == 0) raise(SIGKILL);
  return syscall(number, a, b, c, d);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.
STANDS_IN ssize_t pwrite(int fd, const void *bytes, size_t n, off_t at) {
  /* A short write, so that a piece can be cut in two. */
  return step(SYS_pwrite64, fd, (long)bytes, (long)(n > 20000 ? 20000 : n), at);
}

STANDS_IN int fsync(int fd) { return (int)step(SYS_fsync, fd, 0, 0, 0); }

STANDS_IN int rename(const char *from, const char *to) {
  return (int)step(SYS_renameat, AT_FDCWD, (long)from, AT_FDCWD, (long)to);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static void require(roost_status status) {
  if (status == ROOST_OK) return;
  printf("failed: %s\n", roost_last_error());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static int64_t keys[KEYS], values[KEYS];

/* Every value is the table's version. Returns -1 if they differ. */
static int64_t version_at(roost_context *context, const char *path) {
  roost_table *table = nullptr;
  require(roost_load(context, path, nullptr, &table));
  require(roost_find(table, KEYS, keys, values, nullptr));
  require(roost_table_destroy(&table));
  for (int i = 0; i < KEYS; i++) {
    if (values[i] != values[0]) return -1;
  }
  return values[0];
}

int main(int argc, char **argv) {
  if (argc != 3 && argc != 5) return 2;
  int rank = 0;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  roost_context_options settings = ROOST_CONTEXT_OPTIONS_INIT;
  settings.scratch_limit = SCRATCH_LIMIT;
  roost_context *context = nullptr;
  require(roost_context_create(MPI_COMM_WORLD, &settings, &context));
  for (int i = 0; i < KEYS; i++) keys[i] = i;
  const long long found = access(argv[1], F_OK) == 0 ? version_at(context, argv[1]) : 0;
  if (rank == 0) printf("%lld\n", found);
  fflush(stdout);

  roost_table_options options = ROOST_TABLE_OPTIONS_INIT;
  options.key_size = options.value_size = sizeof(int64_t);
  roost_table *table = nullptr;
  require(roost_table_create(context, &options, &table));
  for (int i = 0; i < KEYS; i++) values[i] = strtol(argv[2], nullptr, 10);
  require(roost_insert(table, KEYS, keys, values, nullptr));
  if (argc == 5 && rank == strtol(argv[3], nullptr, 10)) steps_left = strtol(argv[4], nullptr, 10);
  require(roost_save(table, argv[1]));
  steps_left = -1;
  require(roost_table_destroy(&table));
  require(roost_context_destroy(&context));
  MPI_Finalize();
  return 0;
}
