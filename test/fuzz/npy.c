// .npy files.
#include "harness.h"
#include "support/array_file.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  int file = memfd_create("fuzzed.npy", MFD_CLOEXEC);
  require(write(file, data, size) == (ssize_t)size, "the harness can write its file");
  char *path = kiln_format("/proc/self/fd/%d", file);
  KilnArray array;
  if (succeeded(kiln_array_load(path, nullptr, &array)))
    check_and_destroy(&array);
  free(path);
  close(file);
  return 0;
}
