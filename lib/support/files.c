#include "support/files.h"

#include "support/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static int read_all(int file, char **out_data, size_t *out_size) {
  char *data = NULL;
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

static int write_and_close(FILE *file, const void *data, size_t size) {
  if (!file)
    return errno;
  int error = fwrite(data, 1, size, file) == size ? 0 : errno;
  return (file == stdout ? fflush(file) : fclose(file)) == 0 ? error : errno;
}

static int replace_file(const char *path, const struct stat *old, const void *data, size_t size) {
  char *temporary = kiln_format("%s.%d.tmp", path, (int)gettid());
  int error = write_and_close(fopen(temporary, "wbe"), data, size);
  if (!error && ((old && chmod(temporary, old->st_mode) != 0) || rename(temporary, path) != 0))
    error = errno;
  if (error)
    unlink(temporary);
  free(temporary);
  return error;
}

KilnStatus kiln_file_write(const char *path, const void *data, size_t size) {
  struct stat old;
  int error;
  if (strcmp(path, "-") == 0) {
    error = write_and_close(stdout, data, size);
  } else if (stat(path, &old) != 0) {
    error = replace_file(path, NULL, data, size);
  } else if (S_ISREG(old.st_mode)) {
    char *target = realpath(path, NULL); // A symbolic link stays a link.
    error = target ? replace_file(target, &old, data, size) : errno;
    free(target);
  } else {
    error = write_and_close(fopen(path, "wbe"), data, size);
  }
  return error ? kiln_error("cannot write '%s': %s", path, strerror(error)) : KILN_OK;
}

char *kiln_cache_path(const char *name) {
  const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  bool has_cache = cache && cache[0] == '/';
  if (!has_cache && !home)
    return NULL;
  char *path = has_cache ? kiln_format("%s/kiln/%s", cache, name)
                         : kiln_format("%s/.cache/kiln/%s", home, name);
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
  return path;
}
