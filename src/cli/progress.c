#include "progress.h"

#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* In seconds. A log gets whole lines, so it gets fewer. */
static const double QUIET_AT_FIRST = 1, TERMINAL_INTERVAL = 0.2, LOG_INTERVAL = 5;

static struct {
  int fd;
  bool is_terminal, shown;
  double due;
} display = {.fd = -1};

/* mpirun gives a rank a pipe for standard error and a process group of its own, but leaves it the
   controlling terminal. That is used while the launcher is in its foreground. */
static int open_launcher_terminal() {
  pid_t launcher_group = getpgid(getppid());
  if (launcher_group == getpgrp()) return -1;
  int fd = open("/dev/tty", O_WRONLY | O_CLOEXEC);
  if (fd < 0) return -1;
  if (tcgetpgrp(fd) != launcher_group) {
    close(fd);
    return -1;
  }
  signal(SIGTTOU, SIG_IGN); /* `stty tostop` would stop this rank */
  return fd;
}

void progress_start(progress_mode mode) {
  if (mode == PROGRESS_NEVER) return;
  bool always = mode == PROGRESS_ALWAYS;
  display.fd = always || isatty(STDERR_FILENO) ? STDERR_FILENO : open_launcher_terminal();
  display.is_terminal = display.fd >= 0 && isatty(display.fd);
  display.due = MPI_Wtime() + (always ? 0 : QUIET_AT_FIRST);
}

static void show(const char *text) {
  /* The cursor is left at the start of the line, so that any other output overwrites it. */
  dprintf(display.fd, display.is_terminal ? "\033[Kroost: %s\r" : "roost: %s\n", text);
  display.shown = true;
  display.due = MPI_Wtime() + (display.is_terminal ? TERMINAL_INTERVAL : LOG_INTERVAL);
}

void progress_update(const char *activity, int64_t done, int64_t total) {
  if (display.fd < 0 || total == 0 || MPI_Wtime() < display.due) return;
  char text[64];
  snprintf(text, sizeof text, "%s, %d%%", activity, (int)(100.0 * (double)done / (double)total));
  show(text);
}

void progress_step(const char *activity) {
  if (display.shown) show(activity);
}

void progress_erase() {
  if (display.shown && display.is_terminal) dprintf(display.fd, "\033[K");
  display.shown = false;
}

void progress_stop() {
  progress_erase();
  display.fd = -1;
}
