// Whole-file reading and writing.
#ifndef KILN_SUPPORT_FILES_H
#define KILN_SUPPORT_FILES_H

#include "kiln/status.h"

#include <stddef.h>
#include <sys/uio.h>

// Reads `path`, or standard input for "-". The caller frees the data, which ends in an extra NUL.
KilnStatus kiln_file_read(const char *path, char **out_data, size_t *out_size);

// Writes `path`, or standard output for "-". A regular file is replaced only once the new
// contents are whole, so a failure leaves the old one.
KilnStatus kiln_file_write(const char *path, const void *data, size_t size);
KilnStatus kiln_file_write_parts(const char *path, const struct iovec *parts, int count);

// Writes all of the data at a place in an open file, or fails and sets errno.
bool kiln_write_at(int file, const void *data, size_t size, size_t place);

// Removes the temporary file of a write in progress. For a signal handler that ends the process.
void kiln_file_abandon_write(void);

// Creates the path of `name` in Kiln's cache folder, making the folder. Null if there is none.
char *kiln_cache_path(const char *name);

#endif
