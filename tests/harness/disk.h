/* A disk that fails on request, by standing in for some of the C library's calls. */
#ifndef ROOST_TESTS_DISK_H
#define ROOST_TESTS_DISK_H

#include <stddef.h>

/* Zeroed, the disk works. */
typedef struct {
  bool filling, sync_fails;
  size_t room; /* while filling */
  unsigned sync_seconds;
  enum { RENAME_WORKS, RENAME_FAILS, RENAME_SEEMS_TO_FAIL } rename;
  int failing_folder_sync; /* counts down to the one that fails */
} disk_faults;

/* This rank's. A case sets them, and takes them back before it ends. */
extern disk_faults disk;

#endif
