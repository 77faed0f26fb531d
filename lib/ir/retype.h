// Changes types throughout some IR, where the ops mean the same on the new ones.
#ifndef KILN_IR_RETYPE_H
#define KILN_IR_RETYPE_H

#include "ir/ir.h"

// Maps the types of values, functions and globals, and drops the casts that then do nothing.
void kiln_retype(MlirOperation root, MlirType (*map)(MlirType type));

// A ranked memref type with the sizes and layout of `type`.
MlirType kiln_memref_like(MlirType type, MlirType element, MlirAttribute space);

// The scalar, vector or tensor type with the shape of `type`.
MlirType kiln_type_with_element(MlirType type, MlirType element);

// The scalar, vector or ranked memref type whose integers have no signedness.
MlirType kiln_signless_type(MlirType type);

#endif
