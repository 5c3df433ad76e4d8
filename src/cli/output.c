#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "job.h"
#include "progress.h"
#include "relay.h"

/* The file being written, where the signal handler can find it. */
static char draft_path[PATH_MAX];

static void discard_draft_and_die(int signal_number) {
  unlink(draft_path);
  signal(signal_number, SIG_DFL);
  raise(signal_number);
}

static bool fail(output *out) {
  return problem_note(&out->problem, 0, "cannot write %s: %s", out->name, strerror(errno));
}

static bool same_file(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool check_differs(output *out, const struct stat *target, const char *path) {
  struct stat source;
  if (!path || stat(path, &source) != 0 || !same_file(&source, target)) return true;
  return problem_note(&out->problem, 0, "-o %s would overwrite %s, which this command reads",
                      out->name, path);
}

/* Whether an existing regular file may be replaced. */
static bool check_replaceable(output *out, const struct stat *target, const options *o) {
  for (int i = 0; i < o->input_count; i++)
    if (!check_differs(out, target, o->inputs[i])) return false;
  return check_differs(out, target, o->table) && (access(out->name, W_OK) == 0 || fail(out));
}

static bool open_draft(output *out, const struct stat *earlier) {
  /* Through a link, it is the file at the far end that is replaced. */
  out->final_path = earlier ? realpath(out->name, nullptr) : strdup(out->name);
  if (!out->final_path) return fail(out);
  errno = ENAMETOOLONG;
  if (snprintf(draft_path, sizeof draft_path, "%s.XXXXXX", out->final_path) >= PATH_MAX)
    return fail(out);
  out->fd = mkstemp(draft_path);
  if (out->fd < 0) return fail(out);
  static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
  for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
    if (signal(endings[i], discard_draft_and_die) == SIG_IGN) signal(endings[i], SIG_IGN);
  mode_t mask = umask(0);
  umask(mask);
  fchmod(out->fd, earlier ? earlier->st_mode & 0777 : 0666 & ~mask); /* not every file system can */
  return true;
}

static void open_standard_output(output *out) {
  out->fd = dup(STDOUT_FILENO);
  if (relay_watch(out->fd)) progress_stop();
}

static bool open_file(output *out, const options *o) {
  struct stat target;
  struct stat standard;
  if (stat(out->name, &target) != 0) return open_draft(out, nullptr);
  if (S_ISREG(target.st_mode) && !check_replaceable(out, &target, o)) return false;
  if (fstat(STDOUT_FILENO, &standard) == 0 && same_file(&standard, &target))
    open_standard_output(out); /* -o /dev/stdout */
  else if (S_ISREG(target.st_mode))
    return open_draft(out, &target);
  else
    out->fd = open(out->name, O_WRONLY | O_CLOEXEC); /* a device or a pipe */
  return out->fd >= 0 || fail(out);
}

bool output_open(output *out, const options *o) {
  *out = (output){.name = o->output ? o->output : "standard output", .fd = -1};
  if (job_rank() == 0) {
    if (o->output)
      open_file(out, o);
    else
      open_standard_output(out);
  }
  return job_agree(&out->problem);
}

static void write_piece(const char *text, size_t size, void *user) {
  output *out = user;
  for (size_t done = 0; done < size && !out->problem.found;) {
    ssize_t written = write(out->fd, text + done, size - done);
    if (written >= 0)
      done += (size_t)written;
    else if (errno != EINTR)
      fail(out);
  }
}

bool output_write(output *out, const char *text, size_t size) {
  job_collect(text, size, write_piece, out);
  return job_agree(&out->problem);
}

bool output_close(output *out, bool ok) {
  if (out->fd >= 0) {
    if (ok && out->final_path && fsync(out->fd) != 0) fail(out);
    relay_drain();
    if (close(out->fd) != 0) fail(out);
    if (out->final_path) {
      if (ok && !out->problem.found && rename(draft_path, out->final_path) != 0) fail(out);
      if (!ok || out->problem.found) unlink(draft_path);
    }
  }
  free(out->final_path);
  return ok && job_agree(&out->problem);
}

static bool check_table_path(output *out, const options *o) {
  struct stat target;
  if (stat(out->name, &target) == 0) {
    if (!S_ISREG(target.st_mode))
      return problem_note(&out->problem, 0, "cannot write %s: not a regular file", out->name);
    if (!check_replaceable(out, &target, o)) return false;
  }
  char folder[PATH_MAX];
  snprintf(folder, sizeof folder, "%s", out->name);
  return access(dirname(folder), W_OK) == 0 || fail(out);
}

bool output_check_table(const options *o) {
  output out = {.name = o->output};
  if (job_rank() == 0) check_table_path(&out, o);
  return job_agree(&out.problem);
}
