#include "support/files.h"

#include "support/clock.h"
#include "support/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static int read_all(int file, char **out_data, size_t *out_size) {
  char *data = nullptr;
  size_t size = 0, capacity = 0;
  for (;;) {
    if (size + 1 >= capacity) {
      capacity = capacity ? 2 * capacity : 65536;
      char *grown = realloc(data, capacity);
      if (!grown) {
        free(data);
        return ENOMEM;
      }
      data = grown;
    }
    ssize_t count = read(file, data + size, capacity - size - 1);
    if (count < 0) {
      int error = errno;
      free(data);
      return error;
    }
    if (count == 0)
      break;
    size += (size_t)count;
  }
  data[size] = '\0';
  *out_data = data;
  *out_size = size;
  return 0;
}

KilnStatus kiln_file_read(const char *path, char **out_data, size_t *out_size) {
  bool is_stdin = strcmp(path, "-") == 0;
  int file = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
  int error = file < 0 ? errno : read_all(file, out_data, out_size);
  if (file >= 0 && !is_stdin)
    close(file);
  return error ? kiln_error("cannot read '%s': %s", path, strerror(error)) : KILN_OK;
}

// One write moves less than 2 GiB.
bool kiln_write_at(int file, const void *data, size_t size, size_t place) {
  for (size_t done = 0; done < size;) {
    ssize_t count = pwrite(file, (const char *)data + done, size - done, (off_t)(place + done));
    if (count < 0)
      return false;
    done += (size_t)count;
  }
  return true;
}

static int write_and_close(FILE *file, const struct iovec *parts, int count) {
  if (!file)
    return errno;
  int error = 0;
  for (const struct iovec *part = parts; part < parts + count && !error; part++)
    if (part->iov_len && fwrite(part->iov_base, 1, part->iov_len, file) != part->iov_len)
      error = errno;
  return (file == stdout ? fflush(file) : fclose(file)) == 0 ? error : errno;
}

static _Atomic(char *) unfinished;

void kiln_file_abandon_write(void) {
  char *temporary = atomic_exchange(&unfinished, nullptr);
  if (temporary)
    unlink(temporary);
}

static int replace_file(const char *path, const struct stat *old, const struct iovec *parts,
                        int count) {
  // A name of its own, since `path` may leave no room for a suffix.
  int folder_length = strrchr(path, '/') ? (int)(strrchr(path, '/') + 1 - path) : 0;
  char *temporary = kiln_format("%.*s.kiln-%d-%llx.tmp", folder_length, path, (int)gettid(),
                                (unsigned long long)(1e9 * kiln_now()));
  bool is_announced = atomic_compare_exchange_strong(&unfinished, &(char *){nullptr}, temporary);
  int error = write_and_close(fopen(temporary, "wbxe"), parts, count);
  if (!error && ((old && chmod(temporary, old->st_mode) != 0) || rename(temporary, path) != 0))
    error = errno;
  if (error)
    unlink(temporary);
  // A signal handler that took the name may still be using it.
  if (!is_announced || atomic_exchange(&unfinished, nullptr))
    free(temporary);
  return error;
}

static bool is_standard_output(const struct stat *file) {
  struct stat output;
  return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file->st_dev &&
         output.st_ino == file->st_ino;
}

KilnStatus kiln_file_write_parts(const char *path, const struct iovec *parts, int count) {
  struct stat old;
  int error;
  bool exists = stat(path, &old) == 0;
  if (strcmp(path, "-") == 0 || (exists && is_standard_output(&old))) {
    error = write_and_close(stdout, parts, count);
  } else if (!exists) {
    error = replace_file(path, nullptr, parts, count);
  } else if (S_ISREG(old.st_mode)) {
    char *target = realpath(path, nullptr); // A symbolic link stays a link.
    error = target && access(target, W_OK) == 0 ? replace_file(target, &old, parts, count) : errno;
    free(target);
  } else {
    error = write_and_close(fopen(path, "wbe"), parts, count);
  }
  return error ? kiln_error("cannot write '%s': %s", path, strerror(error)) : KILN_OK;
}

KilnStatus kiln_file_write(const char *path, const void *data, size_t size) {
  return kiln_file_write_parts(path, &(struct iovec){(void *)data, size}, 1);
}

char *kiln_cache_path(const char *name) {
  const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  bool has_cache = cache && cache[0] == '/';
  if (!has_cache && !home)
    return nullptr;
  char *path = has_cache ? kiln_format("%s/kiln/%s", cache, name)
                         : kiln_format("%s/.cache/kiln/%s", home, name);
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
  return path;
}
