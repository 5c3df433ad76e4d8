#include "status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static thread_local char last_message[MESSAGE_SIZE];

roost_status fail(roost_status status, const char *format, ...) {
  char message[MESSAGE_SIZE] = "";
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  memcpy(last_message, message, sizeof message);
  return status;
}

void blame_rank(int rank) {
  if (strncmp(last_message, "rank ", strlen("rank ")) != 0) {
    fail(ROOST_OK, "rank %d: %s", rank, last_message);
  }
}

short_text bytes_text(double bytes) {
  static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
  int unit = 0;
  for (bytes /= 1024; bytes >= 1024 && unit < 3; unit++) bytes /= 1024;
  short_text size;
  (void)snprintf(size.text, sizeof size.text, "%.1f %s", bytes, units[unit]);
  return size;
}

const char *roost_last_error() { return last_message; }

const char *roost_version() { return ROOST_VERSION; }

const char *roost_status_string(roost_status status) {
  switch (status) {
    case ROOST_OK:
      return "success";
    case ROOST_ERR_ARGUMENT:
      return "bad argument";
    case ROOST_ERR_MEMORY:
      return "out of memory";
    case ROOST_ERR_FILE:
      return "file error";
    case ROOST_ERR_UNAVAILABLE:
      return "back end or transport unavailable";
    case ROOST_ERR_FATAL:
      return "fatal error";
    case ROOST_ERR_ROOM:
      return "output array too short";
  }
  return "unknown status";
}
