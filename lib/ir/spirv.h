// Builders for the spirv ops that Kiln puts into kernels ahead of upstream's conversion.
#ifndef KILN_IR_SPIRV_H
#define KILN_IR_SPIRV_H

#include "ir/builder.h"

// `use` is "MatrixA", "MatrixB" or "MatrixAcc".
MlirType kiln_matrix_type(KilnBuilder *b, int64_t rows, int64_t columns, MlirType element,
                          const char *use);

MlirValue kiln_build_matrix_multiply_add(KilnBuilder *b, MlirValue lhs, MlirValue rhs,
                                         MlirValue sum, bool is_signed);

MlirType kiln_pointer_type(KilnBuilder *b, MlirType pointee, const char *storage);

// A pointer to an element of a memref, as a cast that kiln-lower-memory resolves.
MlirValue kiln_build_pointer(KilnBuilder *b, MlirValue memref, KilnValues indices);

MlirAttribute kiln_composite_position(KilnBuilder *b, int64_t index);
MlirValue kiln_composite_extract(KilnBuilder *b, MlirValue composite, MlirType type, int64_t index);
MlirValue kiln_composite_vector(KilnBuilder *b, const MlirValue *elements, int64_t count);

// Declares a variable beside the kernel that `b` is in, unless it has one of that name.
MlirOperation kiln_declare_variable(KilnBuilder *b, const char *name, MlirType pointer);
MlirValue kiln_variable_address(KilnBuilder *b, MlirOperation variable);

MlirAttribute kiln_scope_attr(KilnBuilder *b, const char *scope);

#endif
