// A kernel's memory, as kiln-lower-memory sees it: roots, and views that index them linearly.
#ifndef KILN_PASSES_KERNEL_MEMORY_H
#define KILN_PASSES_KERNEL_MEMORY_H

#include "ir/arith.h"
#include "ir/memref.h"
#include "kiln/device_info.h"
#include "support/map.h"

// A buffer argument, or an allocation in the kernel.
typedef struct {
  const char *storage; // The SPIR-V storage class.
  int number;          // A buffer's is its binding.
  int64_t bytes;       // Of an allocation.
  MlirValue end;       // In bytes. Null in a trusted kernel.
  bool is_written;
  // A buffer can be seen as many types at once, but an allocation has one: its accesses' element
  // type, or, if `word_bytes` isn't 0, vectors of that many bytes' worth of 32-bit words.
  MlirType element;
  int64_t word_bytes;
  bool holds_bits;               // Its floats are kept as integers, which is what atomics take.
  KILN_LIST(MlirType) chosen_as; // The element types of the choices that it is among.
} KilnRoot;

// Counts elements of the memref's own type.
typedef struct {
  KilnRoot *root;
  MlirValue base; // Where in the root the layout's offset counts from.
  KilnLayoutValues layout;
  // In place of the root: its number, which is that of one of the roots chosen as this type.
  MlirValue choice;
  MlirType chosen_as;
} KilnView;

typedef struct {
  MlirOperation kernel;
  const KilnDeviceInfo *device;
  KILN_LIST(KilnRoot *) roots;
  KilnMap views;
  KilnOpList dead; // Ops that make or free views, in program order.
} KilnKernelMemory;

static inline bool kiln_root_is_buffer(const KilnRoot *root) {
  return strcmp(root->storage, "StorageBuffer") == 0;
}

// Reads scalar arguments from the constants, and finds the view that each memref value is.
KilnStatus kiln_resolve_views(KilnKernelMemory *memory);

void kiln_set_view(KilnKernelMemory *memory, MlirValue memref, KilnView view);
KilnStatus kiln_find_view(const KilnKernelMemory *memory, MlirOperation user, MlirValue memref,
                          KilnView *out_view);

// Resolves the memrefs that pass through a select or an scf op.
KilnStatus kiln_resolve_choice(KilnKernelMemory *memory, MlirOperation op);
bool kiln_root_may_be_chosen(const KilnRoot *root, MlirType element);

// Erases the memrefs, whose accesses must be gone by then.
KilnStatus kiln_erase_views(KilnKernelMemory *memory);

void kiln_kernel_memory_destroy(KilnKernelMemory *memory);

// A pointer to item `index` of a root seen as an array of `item`. If `part` isn't null, it points
// to that component of the item.
MlirValue kiln_root_pointer(KilnKernelMemory *memory, KilnBuilder *b, const KilnRoot *root,
                            MlirType item, MlirValue index, MlirValue part);

// An element behind a pointer to an integer. Unless `shift` is null, that is a 32-bit word, and
// the element starts at that bit of it.
typedef struct {
  const KilnRoot *root;
  MlirValue pointer, shift;
} KilnPlace;

void kiln_lower_atomic(MlirOperation op, KilnPlace place);

// For places that have a shift.
MlirValue kiln_load_part(KilnBuilder *b, KilnPlace place, MlirType type);
void kiln_store_part(KilnBuilder *b, KilnPlace place, MlirValue value);

#endif
