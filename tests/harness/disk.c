#include "disk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "stand_in.h"

disk_faults disk;

STANDS_IN ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset) {
  if (disk.filling) {
    errno = ENOSPC;
    if (disk.room == 0) return -1;
    n = n / 2 + 1 < disk.room ? n / 2 + 1 : disk.room; /* most writes come up short */
    disk.room -= n;
  }
  return syscall(SYS_pwrite64, fd, buf, n, offset);
}

STANDS_IN int fsync(int fd) {
  if (disk.sync_seconds) sleep(disk.sync_seconds);
  struct stat facts;
  const bool is_folder = fstat(fd, &facts) == 0 && S_ISDIR(facts.st_mode);
  disk.failing_folder_sync -= is_folder;
  const bool folder_fails = is_folder && disk.failing_folder_sync == 0;
  errno = EIO;
  return disk.sync_fails || folder_fails ? -1 : (int)syscall(SYS_fsync, fd);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the library's are reserved.
STANDS_IN int rename(const char *from, const char *to) {
  const int result = disk.rename == RENAME_FAILS ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
  if (disk.rename == RENAME_WORKS) return result;
  errno = EIO;
  return -1;
}
