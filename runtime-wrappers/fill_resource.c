// The fillResource* helpers that upstream's Vulkan tests call.
#include "support/memref.h"

#include <string.h>

static void fill(const KilnMemrefDescriptor *memref, KilnElement element, int rank,
                 const void *value) {
  KilnArray target = kiln_memref_view((KilnMemref){rank, memref}, element);
  int64_t width = kiln_element_bytes(element), count = kiln_array_count(&target);
  bool row_major = kiln_array_is_row_major(&target);
  for (int64_t i = 0; i < count; i++)
    memcpy((char *)target.data + (row_major ? i : kiln_array_offset(&target, i)) * width, value,
           (size_t)width);
}

// NOLINTBEGIN(bugprone-reserved-identifier,misc-use-internal-linkage): MLIR calls these by name.
#define DEFINE_FILL(rank, name, element, type)                                                     \
  void _mlir_ciface_fillResource##rank##D##name(const KilnMemrefDescriptor *memref, type value) {  \
    fill(memref, element, rank, &value);                                                           \
  }
#define DEFINE_FILLS(name, element, type)                                                          \
  DEFINE_FILL(1, name, element, type)                                                              \
  DEFINE_FILL(2, name, element, type) DEFINE_FILL(3, name, element, type)

DEFINE_FILLS(Float, KILN_F32, float)
DEFINE_FILLS(Half, KILN_F16, _Float16)
DEFINE_FILLS(Int, KILN_I32, int32_t)
DEFINE_FILLS(Int16, KILN_I16, int16_t)
DEFINE_FILLS(Int8, KILN_I8, int8_t)
// NOLINTEND(bugprone-reserved-identifier,misc-use-internal-linkage)
