/* This thread's last failure. */
#ifndef ROOST_STATUS_H
#define ROOST_STATUS_H

#include "roost.h"

enum { MESSAGE_SIZE = 512 };

/* Records a message and returns the status, so that a failure reads `return fail(...)`. The
   arguments may include roost_last_error(). */
[[gnu::format(printf, 2, 3)]] roost_status fail(roost_status status, const char *format, ...);

static inline roost_status out_of_host_memory() {
  return fail(ROOST_ERR_MEMORY, "out of host memory");
}

static inline roost_status null_context() {
  return fail(ROOST_ERR_ARGUMENT, "the context is null");
}

/* Puts "rank N: " before the last message, unless it names a rank already. */
void blame_rank(int rank);

typedef struct {
  char text[32];
} short_text;

/* A size for a message, such as "2.1 GiB". */
short_text bytes_text(double bytes);

#endif
