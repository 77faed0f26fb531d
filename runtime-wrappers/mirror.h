// A host range and its copy on the device.
#ifndef KILN_RUNTIME_MIRROR_H
#define KILN_RUNTIME_MIRROR_H

#include "kiln/memory.h"
#include "support/memory.h"

// With neither side current, the contents are undefined and nothing is copied.
typedef struct {
  char *begin, *end;
  KilnBuffer *buffer;
  bool host_current, device_current;
} KilnMirror;

// One binding of the launch in progress.
typedef struct {
  KilnHostBinding host;
  KilnMirror *mirror; // A tracked one, or the `transient` of this or an overlapping binding.
  KilnMirror transient;
  KilnBuffer *bounce; // A private copy, for a snapshot or an address that can't be bound.
} KilnResident;

struct KilnMemory {
  KilnDevice *device;
  void *mirrors; // A tsearch tree of KilnMirror.
  KilnMirror *last_found;
  KILN_LIST(KilnResident) residents;
  KILN_LIST(KilnBinding) bindings;
};

// Lends the tracked mirror that overlaps the range, or null.
KilnMirror *kiln_mirror_find(KilnMemory *memory, const char *begin, const char *end);

// Makes the device side usable for `access` to the range, and marks the host side stale on a write.
KilnStatus kiln_mirror_use_on_device(KilnMemory *memory, KilnMirror *mirror, const char *begin,
                                     const char *end, KilnAccess access);

// Ends an acquire without copying anything back.
void kiln_memory_drop_residents(KilnMemory *memory);

// Where a host address lies in the buffer of its mirror.
static inline size_t kiln_mirror_offset(const KilnMirror *mirror, const char *address) {
  return (size_t)(address - mirror->begin);
}

#endif
