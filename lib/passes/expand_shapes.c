// kiln-expand-shapes: upstream's expand-strided-metadata crashes on a memref.expand_shape that
// splits a dimension into several dynamic ones. This spells out the layout of such a view.
//
//   memref.expand_shape %m [[0, 1]] output_shape [%a, %b]
//     ->  memref.reinterpret_cast %m to sizes: [%a, %b], strides: [%b * %stride, %stride]
#include "passes/passes.h"

#include "ir/arith.h"
#include "ir/memref.h"

static bool splits_into_dynamic_sizes(MlirAttribute groups, const KilnLayout *result) {
  for (int group = 0, dim = 0; group < mlirArrayAttrGetNumElements(groups); group++) {
    int dynamic = 0;
    for (intptr_t left = mlirArrayAttrGetNumElements(mlirArrayAttrGetElement(groups, group));
         left > 0; left--)
      dynamic += result->sizes[dim++] == KILN_DYNAMIC;
    if (dynamic > 1)
      return true;
  }
  return false;
}

static KilnStatus expand_shape(MlirOperation op, void *) {
  MlirAttribute groups = kiln_attr(op, "reassociation");
  MlirType type = kiln_type_of(kiln_result(op));
  KilnLayout known;
  if (!kiln_layout_of(type, &known) || !splits_into_dynamic_sizes(groups, &known))
    return KILN_OK;
  KilnBuilder b = kiln_builder_before(op);
  KilnLayoutValues source = kiln_build_layout_values(&b, kiln_operand(op, 0)), result = source;
  for (int group = source.rank - 1, dim = known.rank - 1; group >= 0; group--) {
    MlirValue stride = source.strides[group];
    for (intptr_t left = mlirArrayAttrGetNumElements(mlirArrayAttrGetElement(groups, group));
         left > 0; left--, dim--) {
      result.sizes[dim] = kiln_build_expanded_size(&b, op, dim);
      result.strides[dim] = stride;
      stride = kiln_mul(&b, stride, result.sizes[dim]);
    }
  }
  kiln_replace(op, kiln_build_view(&b, kiln_operand(op, 0), type, &result));
  return KILN_OK;
}

KilnStatus kiln_expand_shapes(const KilnPassCall *call) {
  return kiln_rewrite_each(call->root, "memref.expand_shape", expand_shape, nullptr);
}
