// Memref types and the ops that make views of them.
#ifndef KILN_IR_MEMREF_H
#define KILN_IR_MEMREF_H

#include "ir/builder.h"
#include "kiln/array.h"

// Counts elements. A dynamic entry is KILN_DYNAMIC.
typedef struct {
  int rank;
  int64_t offset;
  int64_t sizes[KILN_MAX_RANK];
  int64_t strides[KILN_MAX_RANK];
} KilnLayout;

#define KILN_DYNAMIC INT64_MIN

// False unless the type is a strided memref of at most KILN_MAX_RANK dimensions.
bool kiln_layout_of(MlirType type, KilnLayout *out_layout);
bool kiln_layout_is_static(const KilnLayout *layout);

// One past the highest element of a static layout, or 0 if it is empty. It stops at INT64_MAX.
int64_t kiln_layout_end(const KilnLayout *layout);

// Whether a static layout has its elements one after another, in row-major order.
bool kiln_layout_is_dense(const KilnLayout *layout);

// Whether the type has no layout of its own, and so is dense and starts at offset 0.
bool kiln_memref_is_plain(MlirType type);

MlirType kiln_memref_type(MlirType element, const KilnLayout *layout);

// Whether the op's result is another view of its first operand.
bool kiln_op_is_view(MlirOperation op);

// The memref that `value` is a view of, through any number of views.
MlirValue kiln_memref_root(MlirValue value);

// Erases a memref's op with all its users, which must be only views and deallocations.
void kiln_erase_memref(MlirValue memref);

// Whether two memrefs are sure to share no memory.
bool kiln_memrefs_are_distinct(MlirValue a, MlirValue b);

// The same numbers as values of the running program.
typedef struct {
  int rank;
  MlirValue offset;
  MlirValue sizes[KILN_MAX_RANK];
  MlirValue strides[KILN_MAX_RANK];
} KilnLayoutValues;

// The memref must have a KilnLayout.
KilnLayoutValues kiln_build_layout_values(KilnBuilder *b, MlirValue memref);

// A view of `base`'s allocation with that type. `layout` gives what the type leaves dynamic.
MlirValue kiln_build_view(KilnBuilder *b, MlirValue base, MlirType type,
                          const KilnLayoutValues *layout);

// The bytes that a memref spans from its base address; none if it is empty.
void kiln_build_byte_span(KilnBuilder *b, MlirValue memref, const KilnLayoutValues *layout,
                          MlirValue *out_begin, MlirValue *out_end);

// The address that the memref's offset counts from, as an index.
MlirValue kiln_build_base_address(KilnBuilder *b, MlirValue memref);

// The address of the element `offset` elements from that base.
MlirValue kiln_build_address(KilnBuilder *b, MlirValue memref, MlirValue offset);

// The size of a dimension of a memref or tensor.
MlirValue kiln_build_size(KilnBuilder *b, MlirValue shaped, int64_t dim);

// The size that a memref.expand_shape states for a dimension of its result.
MlirValue kiln_build_expanded_size(KilnBuilder *b, MlirOperation op, int64_t dim);

// Allocates a plain memref with the shape of a memref or a tensor.
MlirValue kiln_build_alloc_like(KilnBuilder *b, MlirValue shaped, MlirType element);

MlirValue kiln_build_alloc(KilnBuilder *b, MlirType element, int64_t count, bool in_workgroup);

// `count` elements of a one-dimensional memref.
void kiln_build_load(KilnBuilder *b, MlirValue memref, MlirValue index, int64_t count,
                     MlirValue *out_elements);
void kiln_build_store(KilnBuilder *b, MlirValue memref, MlirValue index, int64_t count,
                      const MlirValue *elements);
MlirValue kiln_build_vector_load(KilnBuilder *b, MlirValue memref, MlirValue index, int64_t count);
void kiln_build_vector_store(KilnBuilder *b, MlirValue memref, MlirValue index, MlirValue vector);

#endif
