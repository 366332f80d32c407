/* Preloaded into a process, adds one millisecond to each of its syncs, as a cloud volume would.
 * It does so only while the file that SLOW_SYNC_SWITCH names exists, so one warm process serves every profile. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static void wait_for_the_volume(void) {
  const char *file = getenv("SLOW_SYNC_SWITCH");
  if (file == NULL || access(file, F_OK) != 0) {
    return;
  }
  struct timespec left = {0, 1000000};
  while (nanosleep(&left, &left) != 0 && errno == EINTR) {
  }
}

int fsync(int file) {
  wait_for_the_volume();
  return syscall(SYS_fsync, file);
}

int fdatasync(int file) {
  wait_for_the_volume();
  return syscall(SYS_fdatasync, file);
}

int msync(void *start, size_t length, int flags) {
  if (flags & MS_SYNC) {
    wait_for_the_volume();
  }
  return syscall(SYS_msync, start, length, flags);
}
