// Launches on host addresses. A KilnMemory mirrors tracked host ranges on the device, knows which
// side of each is current, and moves data only when the other side needs it.
#ifndef KILN_MEMORY_H
#define KILN_MEMORY_H

#include "kiln/runtime.h"

typedef struct KilnMemory KilnMemory;

KilnMemory *kiln_memory_create(void);
void kiln_memory_destroy(KilnMemory *memory);

// Gives it a device, once, before the first launch. The device must outlive it.
void kiln_memory_attach(KilnMemory *memory, KilnDevice *device);

// Starts tracking a host range, whose contents are undefined unless `initialized`. A range that
// overlaps tracked ones merges with them.
KilnStatus kiln_memory_track(KilnMemory *memory, void *data, size_t size, bool initialized);

// Stops tracking the range that holds `data`, and drops its device copy unread.
void kiln_memory_forget(KilnMemory *memory, const void *data);

typedef enum {
  KILN_ACCESS_READ = 1,
  KILN_ACCESS_WRITE = 2,
  KILN_ACCESS_OVERWRITE = 4, // With WRITE: sets every byte and reads none of the old ones.
  KILN_ACCESS_SNAPSHOT = 8,  // With READ: must not see the same launch's writes.
} KilnAccess;

// Makes the host side of the range that holds `data` current. With KILN_ACCESS_WRITE, the device
// side then counts as stale. An untracked address needs nothing.
KilnStatus kiln_memory_access(KilnMemory *memory, const void *data, KilnAccess access);

// The kernel's binding starts at `base`, and it touches bytes `begin` to `end` of that.
typedef struct {
  char *base;
  int64_t begin, end;
  KilnAccess access;
} KilnHostBinding;

// Brings `bindings` to the device and lends the matching KilnBindings until the release.
KilnStatus kiln_memory_acquire(KilnMemory *memory, const KilnHostBinding *bindings, uint32_t count,
                               const KilnBinding **out_bindings);

// Ends an acquire. Untracked ranges that were written are copied back before it returns.
KilnStatus kiln_memory_release(KilnMemory *memory);

// Copies on the device if that is where the source is current, and otherwise on the host.
KilnStatus kiln_memory_copy(KilnMemory *memory, void *target, const void *source, size_t size);

#endif
