// How a kernel's arguments reach it: memrefs as bindings in order, and all else as 32-bit
// constants.
#ifndef KILN_PASSES_KERNEL_INTERFACE_H
#define KILN_PASSES_KERNEL_INTERFACE_H

#include "ir/memref.h"
#include "kiln/device_info.h"
#include "kiln/memory.h"

// On a kernel whose grid may be past the device's limit.
#define KILN_SPLITS_GRID "kiln.splits_grid"
// On a kernel: the name of the global that will hold its SPIR-V.
#define KILN_IMAGE "kiln.image"

// On an op that takes a memref's address only to compare it.
#define KILN_ADDRESS_ONLY "kiln.address_only"

enum { KILN_GRID_OFFSET_WORDS = 3 };

// The kernel that a launch names, or null if its module is already a binary.
MlirOperation kiln_launched_kernel(MlirSymbolTable symbols, MlirOperation launch);

// 0, 1 or 2, for an op such as gpu.thread_id.
int kiln_dimension_of(MlirOperation query);

intptr_t kiln_kernel_argument_count(MlirOperation kernel);

// Adds an argument to a kernel, and `value` to the arguments of a launch.
MlirValue kiln_kernel_add_argument(MlirOperation kernel, MlirType type);
void kiln_launch_add_argument(MlirOperation launch, MlirValue value);

// A memref's dynamic offset, sizes and strides, in that order, take a word each.
int kiln_argument_words(MlirType type);
int kiln_kernel_constant_count(MlirOperation kernel);

static inline bool kiln_constants_in_buffer(MlirOperation kernel, const KilnDeviceInfo *device) {
  return 4 * kiln_kernel_constant_count(kernel) > device->max_push_bytes;
}

// What the ops that use a memref, or views of it, do with its elements.
KilnAccess kiln_memref_access(MlirValue memref);

// The same for one use, not counting views.
KilnAccess kiln_use_access(MlirOperation user, intptr_t operand);

#endif
