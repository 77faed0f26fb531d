// kiln-copy-overlaps: lets loops on the CPU read an input as it was before the op, as kernels do.
// The copy has the input's own type, so the loops are compiled once and keep their known strides.
//
//   linalg.op ins(%a) outs(%b)  ->  %in = scf.if (%a and %b overlap) { a copy of %a } else { %a }
//                                   linalg.op ins(%in) outs(%b)
#include "passes/cpu_passes.h"

#include "ir/arith.h"
#include "ir/linalg.h"
#include "ir/memref.h"
#include "loops/dependence.h"

static bool is_strided(MlirValue value) {
  KilnLayout layout;
  MlirType type = kiln_type_of(value);
  return kiln_layout_of(type, &layout) && kiln_type_bytes(kiln_element_type(type));
}

// Gives the condition that an output overwrites what is still to be read. Null if none can.
static MlirValue build_overlap_test(KilnBuilder *b, MlirOperation op, int input) {
  MlirValue source = kiln_operand(op, input), overlaps = {nullptr};
  for (int i = kiln_linalg_input_count(op); i < mlirOperationGetNumOperands(op); i++) {
    MlirValue target = kiln_operand(op, i);
    bool is_same = mlirValueEqual(source, target);
    if (!is_strided(target) || kiln_never_alias(source, target) ||
        (is_same && kiln_linalg_is_parallel(op) &&
         mlirAffineMapEqual(kiln_linalg_map(op, input), kiln_linalg_map(op, i))))
      continue;
    MlirValue test = kiln_integer(b, kiln_int_type(b, 1), 1);
    if (!is_same)
      test = kiln_binary(b, "arith.xori", test,
                         kiln_build_assumption_test(b, &(KilnAssumption){{source, target}}));
    overlaps = overlaps.ptr ? kiln_binary(b, "arith.ori", overlaps, test) : test;
  }
  return overlaps;
}

// The allocation starts where the offset counts from, but only the elements are ever touched.
static MlirValue build_copy_with_layout(KilnBuilder *b, MlirValue source) {
  MlirType type = kiln_type_of(source), element = kiln_element_type(type);
  KilnLayoutValues layout = kiln_build_layout_values(b, source);
  MlirValue begin, end;
  kiln_build_byte_span(b, source, &layout, &begin, &end);
  MlirType flat = mlirMemRefTypeContiguousGet(element, 1, (int64_t[]){KILN_DYNAMIC},
                                              mlirMemRefTypeGetMemorySpace(type));
  MlirValue storage = kiln_result(
      kiln_build(b, "memref.alloc", KILN_VALUES(kiln_div(b, end, kiln_type_bytes(element))),
                 KILN_TYPES(flat), KILN_ATTRS(KILN_SEGMENTS(b, 1, 0))));
  MlirValue copy = kiln_build_view(b, storage, type, &layout);
  kiln_build(b, "memref.copy", KILN_VALUES(source, copy));
  return copy;
}

static void protect_input(MlirOperation op, int input) {
  MlirValue source = kiln_operand(op, input);
  if (!is_strided(source) || !kiln_linalg_reads(op, input))
    return;
  KilnBuilder b = kiln_builder_before(op), after = kiln_builder_after(op);
  MlirValue overlaps = build_overlap_test(&b, op, input);
  if (!overlaps.ptr)
    return;
  kiln_begin_if_else(&b, overlaps, &source, 1);
  MlirValue copy = build_copy_with_layout(&b, source);
  kiln_begin_else(&b, &copy, 1);
  kiln_end_if_else(&b, &source, 1);
  mlirOperationSetOperand(op, input, source);
  kiln_begin_if(&after, overlaps);
  kiln_build(&after, "memref.dealloc", KILN_VALUES(source));
  kiln_end_if(&after, overlaps);
}

KilnStatus kiln_copy_overlaps(const KilnPassCall *call) {
  KilnOpList ops = kiln_collect_structured(call->root);
  KILN_EACH (op, ops)
    for (int input = 0; kiln_is_host_code(*op) && input < kiln_linalg_input_count(*op); input++)
      protect_input(*op, input);
  free(ops.items);
  return KILN_OK;
}
