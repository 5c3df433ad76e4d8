#include "relay.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <threads.h>
#include <unistd.h>

/* Only a script that wraps the program, and keeps the terminal open, makes it wait so long. */
enum { LONGEST_WAIT_MS = 1000 };

bool is_relayed(int fd) { return getenv("PRTE_LAUNCHED") && isatty(fd); }

/* A pseudo-terminal does not tell its writer what is still unread. But the launcher closes it on
   reaching the end, and then its name is gone. */
void drain_relay() {
  char terminal[PATH_MAX];
  if (ttyname_r(STDOUT_FILENO, terminal, sizeof terminal) != 0) return;
  if (!freopen("/dev/null", "w", stdout)) return;
  for (int waited = 0; waited < LONGEST_WAIT_MS && access(terminal, F_OK) == 0; waited++)
    thrd_sleep(&(struct timespec){.tv_nsec = 1'000'000}, nullptr);
}
