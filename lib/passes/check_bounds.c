// kiln-check-bounds: reports each subscript that is outside its dimension.
//
//   memref.load %m[%i]  ->  scf.if %i >= dim(%m, 0) { gpu.printf "index %ld ..." {kiln.fails} }
//                           memref.load %m[%i]
#include "passes/checks.h"

#include "ir/arith.h"
#include "ir/memref.h"

void kiln_build_failure(KilnBuilder *b, MlirValue fails, MlirValue first, MlirValue second,
                        const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = kiln_format_list(format, arguments);
  va_end(arguments);
  kiln_begin_if(b, fails);
  kiln_set_flag(mlirBlockGetParentOperation(b->block), KILN_FAILS);
  kiln_set_flag(kiln_build(b, "gpu.printf", KILN_VALUES(first, second),
                           .attrs = KILN_ATTRS({"format", kiln_text_attr(b, text)})),
                KILN_FAILS);
  kiln_end_if(b, fails);
  free(text);
}

// A null `applies` is true.
static void check(KilnBuilder *b, MlirValue applies, MlirValue index, int dim, MlirValue size) {
  int64_t known_index, known_size;
  if (kiln_constant_of(index, &known_index) && kiln_constant_of(size, &known_size) &&
      known_index >= 0 && known_index < known_size)
    return;
  kiln_build_failure(b, kiln_and(b, applies, kiln_compare(b, "uge", index, size)), index, size,
                     "index %%ld is out of bounds for dimension %d, of size %%ld", dim);
}

static KilnStatus check_access(MlirOperation op, void *) {
  KilnBuilder b = kiln_builder_before(op);
  int first = !mlirTypeIsAMemRef(kiln_type_of(kiln_operand(op, 0)));
  MlirValue memref = kiln_operand(op, first);
  MlirType moved = kiln_type_of(first ? kiln_operand(op, 0) : kiln_result(op));
  int rank = (int)mlirShapedTypeGetRank(kiln_type_of(memref));
  int64_t lanes =
      kiln_op_is(op, "vector.*") && !mlirTypeEqual(moved, kiln_element_type(kiln_type_of(memref)))
          ? kiln_shape_count(moved)
          : 1;
  for (int dim = 0; dim < rank; dim++) {
    MlirValue index = kiln_operand(op, first + 1 + dim), size = kiln_build_size(&b, memref, dim);
    check(&b, (MlirValue){nullptr}, index, dim, size);
    if (dim == rank - 1 && lanes > 1)
      check(&b, (MlirValue){nullptr}, kiln_plus(&b, index, lanes - 1), dim, size);
  }
  return KILN_OK;
}

// A matrix's lines are `leadDimension` apart, whatever the memref's rows are, so its last element
// is checked against the memref as a whole.
static KilnStatus check_matrix(MlirOperation op, void *user) {
  KILN_TRY(check_access(op, user));
  KilnBuilder b = kiln_builder_before(op);
  int first = !mlirOperationGetNumResults(op);
  KilnLayout known;
  if (!kiln_layout_of(kiln_type_of(kiln_operand(op, first)), &known) || !known.rank)
    return KILN_OK;
  KilnLayoutValues layout = kiln_build_layout_values(&b, kiln_operand(op, first));
  MlirType item = kiln_element_type(kiln_type_of(kiln_operand(op, first)));
  MlirValue last =
      kiln_index(&b, (kiln_matrix_reach(op) - 1) * kiln_type_bytes(kiln_element_type(item)) /
                         kiln_type_bytes(item));
  for (int dim = 0; dim < layout.rank; dim++)
    last = kiln_add(&b, last, kiln_mul(&b, kiln_operand(op, first + 1 + dim), layout.strides[dim]));
  check(&b, kiln_compare(&b, "sgt", layout.strides[0], kiln_index(&b, 0)),
        kiln_binary(&b, "arith.divui", last,
                    kiln_binary(&b, "arith.maxsi", layout.strides[0], kiln_index(&b, 1))),
        0, layout.sizes[0]);
  return KILN_OK;
}

void kiln_check_subview(MlirOperation op) {
  static const char *const lists[] = {"static_offsets", "static_sizes", "static_strides"};
  KilnBuilder b = kiln_builder_before(op);
  MlirValue source = kiln_operand(op, 0), entries[3][KILN_MAX_RANK], has_elements = {nullptr};
  int rank = (int)mlirShapedTypeGetRank(kiln_type_of(source));
  if (rank > KILN_MAX_RANK)
    return;
  for (int list = 0, operand = 1; list < 3; list++) {
    for (int dim = 0; dim < rank; dim++) {
      int64_t entry = mlirDenseI64ArrayGetElement(kiln_attr(op, lists[list]), dim);
      entries[list][dim] =
          entry == KILN_DYNAMIC ? kiln_operand(op, operand++) : kiln_index(&b, entry);
    }
  }
  for (int dim = 0; dim < rank; dim++)
    has_elements =
        kiln_and(&b, has_elements, kiln_compare(&b, "sgt", entries[1][dim], kiln_index(&b, 0)));
  for (int dim = 0; dim < rank; dim++) {
    MlirValue reach = kiln_mul(&b, kiln_plus(&b, entries[1][dim], -1), entries[2][dim]);
    MlirValue size = kiln_build_size(&b, source, dim);
    check(&b, has_elements, entries[0][dim], dim, size);
    check(&b, has_elements, kiln_add(&b, entries[0][dim], reach), dim, size);
  }
}

static KilnStatus check_subview(MlirOperation op, void *) {
  kiln_check_subview(op);
  return KILN_OK;
}

KilnStatus kiln_check_bounds(const KilnPassCall *call) {
  KILN_TRY(kiln_rewrite_each(call->root, "memref.subview", check_subview, nullptr));
  KILN_TRY(kiln_rewrite_each(call->root,
                             "gpu.subgroup_mma_load_matrix|gpu.subgroup_mma_store_matrix",
                             check_matrix, nullptr));
  return kiln_rewrite_each(call->root,
                           "memref.load|memref.store|vector.load|vector.store|memref.atomic_rmw|"
                           "memref.generic_atomic_rmw",
                           check_access, nullptr);
}
