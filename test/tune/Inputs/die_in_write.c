// Preloaded, this kills the process when SQLite has written one page of a change to its file.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pwrite64(int file, const void *data, size_t size, off64_t place) {
  ssize_t written = syscall(SYS_pwrite64, file, data, size, place);
  if (place == 0 && size > 16 && memcmp(data, "SQLite format 3", 16) == 0)
    raise(SIGKILL);
  return written;
}
