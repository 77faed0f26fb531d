#include "mirror.h"

#include "support/arguments.h"

#include <search.h>

// Overlapping ranges compare equal, so a search by any address inside a range finds it.
static int compare_ranges(const void *left, const void *right) {
  const KilnMirror *a = left, *b = right;
  return (a->begin >= b->end) - (a->end <= b->begin);
}

KilnMemory *kiln_memory_create(void) {
  return KILN_NEW(KilnMemory, 1);
}

void kiln_memory_attach(KilnMemory *memory, KilnDevice *device) {
  memory->device = device;
}

static void destroy_mirror(void *mirror) {
  kiln_buffer_destroy(((KilnMirror *)mirror)->buffer);
  free(mirror);
}

void kiln_memory_destroy(KilnMemory *memory) {
  if (!memory)
    return;
  kiln_memory_drop_residents(memory);
  tdestroy(memory->mirrors, destroy_mirror);
  free(memory->residents.items);
  free(memory->bindings.items);
  free(memory);
}

KilnMirror *kiln_mirror_find(KilnMemory *memory, const char *begin, const char *end) {
  KilnMirror key = {(char *)begin, (char *)end};
  if (memory->last_found && compare_ranges(&key, memory->last_found) == 0)
    return memory->last_found;
  KilnMirror **node = tfind(&key, &memory->mirrors, compare_ranges);
  return node ? memory->last_found = *node : nullptr;
}

static KilnMirror *find_address(KilnMemory *memory, const void *data) {
  return data ? kiln_mirror_find(memory, data, (const char *)data + 1) : nullptr;
}

void kiln_memory_forget(KilnMemory *memory, const void *data) {
  KilnMirror *mirror = find_address(memory, data);
  if (!mirror)
    return;
  tdelete(mirror, &memory->mirrors, compare_ranges);
  memory->last_found = nullptr;
  destroy_mirror(mirror);
}

KilnStatus kiln_memory_track(KilnMemory *memory, void *data, size_t size, bool initialized) {
  KILN_REFUSE_NULL(memory);
  if (!size)
    return KILN_OK;
  KILN_REFUSE_NULL(data);
  KilnMirror range = {data, (char *)data + size, .host_current = initialized};
  for (KilnMirror *old; (old = kiln_mirror_find(memory, range.begin, range.end));) {
    if (old->begin <= range.begin && old->end >= range.end)
      return KILN_OK;
    KILN_TRY(kiln_memory_access(memory, old->begin, KILN_ACCESS_READ));
    range.begin = old->begin < range.begin ? old->begin : range.begin;
    range.end = old->end > range.end ? old->end : range.end;
    range.host_current = true;
    kiln_memory_forget(memory, old->begin);
  }
  KilnMirror *mirror = KILN_NEW(KilnMirror, 1);
  *mirror = range;
  if (tsearch(mirror, &memory->mirrors, compare_ranges))
    return KILN_OK;
  free(mirror);
  return kiln_error("out of host memory");
}

KilnStatus kiln_memory_access(KilnMemory *memory, const void *data, KilnAccess access) {
  KILN_REFUSE_NULL(memory);
  KilnMirror *mirror = find_address(memory, data);
  if (!mirror)
    return KILN_OK;
  if (mirror->device_current && !mirror->host_current) {
    KILN_TRY(kiln_buffer_read(mirror->buffer, 0, mirror->begin,
                              kiln_mirror_offset(mirror, mirror->end)));
    KILN_TRY(kiln_device_wait(memory->device));
  }
  mirror->host_current = true;
  mirror->device_current &= !(access & KILN_ACCESS_WRITE);
  return KILN_OK;
}

KilnStatus kiln_mirror_use_on_device(KilnMemory *memory, KilnMirror *mirror, const char *begin,
                                     const char *end, KilnAccess access) {
  size_t size = kiln_mirror_offset(mirror, mirror->end);
  if (!mirror->buffer) {
    KILN_TRY(kiln_buffer_create(memory->device, size, &mirror->buffer));
  }
  bool replaced = access & KILN_ACCESS_OVERWRITE && begin == mirror->begin && end == mirror->end;
  if (mirror->host_current && !mirror->device_current && !replaced)
    KILN_TRY(kiln_buffer_write(mirror->buffer, 0, mirror->begin, size));
  mirror->device_current = true;
  mirror->host_current &= !(access & KILN_ACCESS_WRITE);
  return KILN_OK;
}

KilnStatus kiln_memory_copy(KilnMemory *memory, void *target, const void *source, size_t size) {
  KILN_REFUSE_NULL(memory);
  if (!size)
    return KILN_OK;
  KILN_REFUSE_NULL(target);
  KILN_REFUSE_NULL(source);
  KilnMirror *from = find_address(memory, source), *to = find_address(memory, target);
  char *target_end = (char *)target + size;
  if (from && to && from != to && from->device_current) {
    KILN_TRY(kiln_mirror_use_on_device(memory, to, target, target_end,
                                       KILN_ACCESS_WRITE | KILN_ACCESS_OVERWRITE));
    return kiln_buffer_copy(from->buffer, kiln_mirror_offset(from, source), to->buffer,
                            kiln_mirror_offset(to, target), size);
  }
  KILN_TRY(kiln_memory_access(memory, source, KILN_ACCESS_READ));
  if (to && to != from && to->begin == target && to->end == target_end)
    to->device_current = false;
  KILN_TRY(kiln_memory_access(memory, target, KILN_ACCESS_WRITE));
  memmove(target, source, size);
  return KILN_OK;
}
