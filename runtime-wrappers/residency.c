// Turns a launch's host ranges into device bindings, and back.
#include "mirror.h"

#include "support/arguments.h"
#include "support/integers.h"

static char *begin_of(const KilnResident *resident) {
  return resident->host.base + resident->host.begin;
}

static char *end_of(const KilnResident *resident) {
  return resident->host.base + resident->host.end;
}

static size_t size_of(const KilnResident *resident) {
  return (size_t)(resident->host.end - resident->host.begin);
}

static bool is_written(const KilnResident *resident) {
  return resident->host.access & KILN_ACCESS_WRITE;
}

static bool is_transient(const KilnResident *resident) {
  return resident->mirror && !resident->mirror->device_current;
}

// Untracked bindings that overlap share one buffer, so that each sees the others' writes.
static void add_transient(KilnMemory *memory, KilnResident *resident) {
  KilnMirror *own = resident->mirror = &resident->transient;
  *own = (KilnMirror){resident->host.base, end_of(resident)};
  for (KilnResident *other = memory->residents.items; other < resident; other++) {
    KilnMirror *met = other->mirror;
    if (!is_transient(other) || met == own || met->begin >= own->end || met->end <= own->begin)
      continue;
    own->begin = met->begin < own->begin ? met->begin : own->begin;
    own->end = met->end > own->end ? met->end : own->end;
    for (KilnResident *member = memory->residents.items; member < resident; member++)
      if (member->mirror == met)
        member->mirror = own;
  }
}

static KilnStatus find_mirror(KilnMemory *memory, KilnResident *resident, bool may_overwrite) {
  char *begin = begin_of(resident), *end = end_of(resident);
  KilnMirror *mirror = kiln_mirror_find(memory, begin, end);
  if (!mirror) {
    add_transient(memory, resident);
    return KILN_OK;
  }
  if (begin < mirror->begin || end > mirror->end)
    return kiln_error("a memref reaches outside its allocation of %zu bytes",
                      kiln_mirror_offset(mirror, mirror->end));
  resident->mirror = mirror;
  KilnAccess access = resident->host.access & ~(may_overwrite ? 0 : KILN_ACCESS_OVERWRITE);
  return kiln_mirror_use_on_device(memory, mirror, begin, end, access);
}

static KilnStatus upload_transient(KilnMemory *memory, KilnResident *resident) {
  KilnMirror *mirror = resident->mirror;
  if (!mirror->buffer)
    KILN_TRY(kiln_buffer_create(memory->device, kiln_mirror_offset(mirror, mirror->end),
                                &mirror->buffer));
  if (resident->host.access & KILN_ACCESS_OVERWRITE)
    return KILN_OK;
  return kiln_buffer_write(mirror->buffer, kiln_mirror_offset(mirror, begin_of(resident)),
                           begin_of(resident), size_of(resident));
}

// Whether another binding overlaps this one, and either is written.
static bool conflicts(const KilnMemory *memory, const KilnResident *resident,
                      bool count_snapshots) {
  KILN_EACH (other, memory->residents)
    if (other != resident && size_of(other) && (is_written(other) || is_written(resident)) &&
        (count_snapshots || !(other->host.access & KILN_ACCESS_SNAPSHOT)) &&
        begin_of(other) < end_of(resident) && begin_of(resident) < end_of(other))
      return true;
  return false;
}

static KilnStatus bind_resident(KilnMemory *memory, KilnResident *resident,
                                KilnBinding *out_binding) {
  KilnMirror *mirror = resident->mirror;
  // Shaders for devices without narrow storage reach the last bytes through a whole word.
  size_t range = (size_t)kiln_round_up(kiln_max(resident->host.end, 1), 4);
  *out_binding = (KilnBinding){.size = range, .read_only = !is_written(resident)};
  if (mirror) {
    int64_t offset = resident->host.base - mirror->begin;
    int64_t alignment = kiln_device_get_info(memory->device)->binding_alignment;
    bool snapshot = resident->host.access & KILN_ACCESS_SNAPSHOT;
    bool bindable = offset >= 0 && offset % kiln_max(alignment, 4) == 0;
    if (bindable && !(snapshot && conflicts(memory, resident, true))) {
      out_binding->buffer = mirror->buffer;
      out_binding->offset = (size_t)offset;
      return KILN_OK;
    }
    if (!snapshot && conflicts(memory, resident, false))
      return kiln_error("two memrefs overlap, and one starts %d bytes past a multiple of the "
                        "device's binding alignment; pass it as a subview instead",
                        (int)(offset % alignment));
  }
  KILN_TRY(kiln_buffer_create(memory->device, range, &resident->bounce));
  out_binding->buffer = resident->bounce;
  if (!mirror)
    return KILN_OK;
  return kiln_buffer_copy(mirror->buffer, kiln_mirror_offset(mirror, begin_of(resident)),
                          resident->bounce, (size_t)resident->host.begin, size_of(resident));
}

static KilnStatus acquire(KilnMemory *memory) {
  KILN_EACH (resident, memory->residents) {
    if (resident->host.begin < 0 || resident->host.end < resident->host.begin)
      return kiln_error("a memref has a negative size, or reaches before its allocation");
    if (size_of(resident) && !resident->host.base)
      return kiln_error("a memref has no data");
    if (size_of(resident))
      KILN_TRY(find_mirror(memory, resident, !conflicts(memory, resident, true)));
  }
  KILN_EACH (resident, memory->residents)
    if (is_transient(resident))
      KILN_TRY(upload_transient(memory, resident));
  KILN_EACH (resident, memory->residents) {
    KilnBinding binding;
    KILN_TRY(bind_resident(memory, resident, &binding));
    KILN_APPEND(memory->bindings, binding);
  }
  return KILN_OK;
}

void kiln_memory_drop_residents(KilnMemory *memory) {
  KILN_EACH (resident, memory->residents) {
    kiln_buffer_destroy(resident->bounce);
    kiln_buffer_destroy(resident->transient.buffer);
  }
  memory->residents.count = memory->bindings.count = 0;
}

KilnStatus kiln_memory_acquire(KilnMemory *memory, const KilnHostBinding *bindings, uint32_t count,
                               const KilnBinding **out_bindings) {
  KILN_REFUSE_NULL(memory);
  KILN_REFUSE_NULL(memory->device);
  KILN_REFUSE_NULL(out_bindings);
  if (count)
    KILN_REFUSE_NULL(bindings);
  kiln_memory_drop_residents(memory);
  for (uint32_t i = 0; i < count; i++)
    KILN_APPEND(memory->residents, (KilnResident){bindings[i]});
  KilnStatus status = acquire(memory);
  if (status)
    kiln_memory_drop_residents(memory);
  *out_bindings = memory->bindings.items;
  return status;
}

static KilnStatus write_back(KilnMemory *memory) {
  bool downloading = false;
  KILN_EACH (resident, memory->residents) {
    KilnMirror *mirror = resident->mirror;
    if (!mirror || !is_written(resident))
      continue;
    size_t offset = kiln_mirror_offset(mirror, begin_of(resident));
    if (resident->bounce)
      KILN_TRY(kiln_buffer_copy(resident->bounce, (size_t)resident->host.begin, mirror->buffer,
                                offset, size_of(resident)));
    if (is_transient(resident)) {
      KILN_TRY(kiln_buffer_read(mirror->buffer, offset, begin_of(resident), size_of(resident)));
      downloading = true;
    }
  }
  return downloading ? kiln_device_wait(memory->device) : KILN_OK;
}

KilnStatus kiln_memory_release(KilnMemory *memory) {
  KILN_REFUSE_NULL(memory);
  KilnStatus status = write_back(memory);
  kiln_memory_drop_residents(memory);
  return status;
}
