#include "folder.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness.h"

char folder[sizeof "checkpoint-XXXXXX"];

const char *in_folder(const char *name) {
  char *path = case_memory(PATH_MAX, 1);
  snprintf(path, PATH_MAX, "%s/%s", folder, name);
  return path;
}

/* In the working directory, which ranks on several nodes are likelier to share than /tmp. */
const char *open_folder() {
  snprintf(folder, sizeof folder, "checkpoint-XXXXXX");
  if (rig.rank == 0) CHECK(mkdtemp(folder));
  MPI_Bcast(folder, sizeof folder, MPI_CHAR, 0, MPI_COMM_WORLD);
  return in_folder("table");
}

void close_folder(int expected_files) {
  MPI_Barrier(MPI_COMM_WORLD);
  if (rig.rank != 0) return;
  glob_t found = {};
  glob(in_folder("*"), 0, nullptr, &found);
  CHECK_EQUAL((int64_t)found.gl_pathc, expected_files);
  for (size_t i = 0; i < found.gl_pathc; i++) CHECK(remove(found.gl_pathv[i]) == 0);
  globfree(&found);
  CHECK(rmdir(folder) == 0);
}
