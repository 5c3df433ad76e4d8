#include "fuzz.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

void broken_promise(const char *file, int line, const char *condition) {
  fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
  abort();
}

/* libFuzzer takes SIGUSR1 as a request to finish. */
int LLVMFuzzerInitialize([[maybe_unused]] const int *argc, [[maybe_unused]] char ***argv) {
  const char *seconds = getenv("ROOST_FUZZ_SECONDS");
  if (!seconds) return 0;
  struct sigevent alarm = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
  const struct itimerspec limit = {.it_value.tv_sec = strtol(seconds, nullptr, 10)};
  timer_t timer = nullptr;
  REQUIRE(timer_create(CLOCK_PROCESS_CPUTIME_ID, &alarm, &timer) == 0);
  REQUIRE(timer_settime(timer, 0, &limit, nullptr) == 0);
  return 0;
}

const char *file_holding(const void *bytes, size_t size) {
  static int file;
  static char path[32];
  if (!path[0]) {
    file = (int)syscall(SYS_memfd_create, "input", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  }
  REQUIRE(pwrite(file, bytes, size, 0) == (ssize_t)size && ftruncate(file, (off_t)size) == 0);
  return path;
}
