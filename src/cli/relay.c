#include "relay.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <threads.h>
#include <unistd.h>

/* Only a script that wraps the program, and keeps the terminal open, makes it wait so long. */
enum { LONGEST_WAIT_MS = 1000 };

static int relayed_fd = -1;
static char terminal[PATH_MAX];

bool relay_watch(int fd) {
  if (getenv("PRTE_LAUNCHED") && ttyname_r(fd, terminal, sizeof terminal) == 0) relayed_fd = fd;
  return relayed_fd >= 0;
}

/* A pseudo-terminal does not tell its writer what is still unread. But the launcher closes it on
   reaching the end, and then its name is gone. */
void relay_drain() {
  int unwritable = relayed_fd < 0 ? -1 : open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (unwritable < 0) return;
  dup2(unwritable, relayed_fd);
  dup2(unwritable, STDOUT_FILENO);
  close(unwritable);
  relayed_fd = -1;
  for (int waited = 0; waited < LONGEST_WAIT_MS && access(terminal, F_OK) == 0; waited++)
    thrd_sleep(&(struct timespec){.tv_nsec = 1'000'000}, nullptr);
}
