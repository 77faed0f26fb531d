// Whether memrefs overlap: settled from the callers, or tested when the program runs.
#include "loops/dependence.h"

#include "ir/arith.h"
#include "ir/function.h"
#include "passes/kernel_interface.h"

enum { MAX_CALL_DEPTH = 4 };

static MlirOperation function_of_argument(MlirValue value) {
  if (!mlirValueIsABlockArgument(value))
    return (MlirOperation){nullptr};
  MlirBlock block = mlirBlockArgumentGetOwner(value);
  MlirOperation owner = mlirBlockGetParentOperation(block);
  return kiln_op_is(owner, "func.func") && mlirBlockEqual(block, kiln_body(owner))
             ? owner
             : (MlirOperation){nullptr};
}

static bool never_alias(MlirValue a, MlirValue b, int depth) {
  if (kiln_memrefs_are_distinct(a, b))
    return true;
  a = kiln_memref_root(a), b = kiln_memref_root(b);
  if (kiln_op_is(kiln_definer(a), "memref.get_global") &&
      kiln_op_is(kiln_definer(b), "memref.get_global"))
    return !mlirAttributeEqual(kiln_attr(kiln_definer(a), "name"),
                               kiln_attr(kiln_definer(b), "name"));
  // Only a private function's callers are all here.
  MlirOperation function = function_of_argument(a);
  if (!depth || !function.ptr || function.ptr != function_of_argument(b).ptr ||
      strcmp(kiln_attr_text(kiln_attr(function, "sym_visibility")), "private") != 0)
    return false;
  KilnOpList uses =
      kiln_collect(mlirOperationGetParentOperation(function), "func.call|func.constant");
  bool distinct = true;
  int callers = 0;
  KILN_EACH (use, uses) {
    bool is_call = kiln_op_is(*use, "func.call");
    if (strcmp(kiln_attr_text(kiln_attr(*use, is_call ? "callee" : "value")),
               kiln_symbol_name(function)) != 0)
      continue;
    callers++;
    distinct = distinct && is_call &&
               never_alias(kiln_operand(*use, mlirBlockArgumentGetArgNumber(a)),
                           kiln_operand(*use, mlirBlockArgumentGetArgNumber(b)), depth - 1);
  }
  free(uses.items);
  return distinct && callers;
}

bool kiln_never_alias(MlirValue a, MlirValue b) {
  return never_alias(a, b, MAX_CALL_DEPTH);
}

// Elements are apart if each stride passes all that the smaller strides can reach.
static MlirValue build_elements_apart(KilnBuilder *b, MlirValue memref) {
  KilnLayoutValues layout = kiln_build_layout_values(b, memref);
  MlirValue zero = kiln_index(b, 0), apart = {nullptr}, *strides = layout.strides;
  for (int dim = 0; dim < layout.rank; dim++)
    strides[dim] = kiln_binary(b, "arith.maxsi", strides[dim], kiln_times(b, strides[dim], -1));
  for (int dim = 0; dim < layout.rank; dim++) {
    MlirValue reach = zero;
    for (int other = 0; other < layout.rank; other++)
      if (other != dim)
        reach = kiln_add(
            b, reach,
            kiln_select(b, kiln_compare(b, "sle", strides[other], strides[dim]),
                        kiln_mul(b, kiln_plus(b, layout.sizes[other], -1), strides[other]), zero));
    apart = kiln_and(b, apart,
                     kiln_binary(b, "arith.ori", kiln_below(b, layout.sizes[dim], 2),
                                 kiln_compare(b, "sgt", strides[dim], reach)));
  }
  return apart;
}

MlirValue kiln_build_assumption_test(KilnBuilder *b, const KilnAssumption *assumption) {
  const MlirValue *memrefs = assumption->memrefs;
  if (mlirValueEqual(memrefs[0], memrefs[1]))
    return build_elements_apart(b, memrefs[0]);
  MlirValue begins[2], ends[2];
  for (int i = 0; i < 2; i++) {
    KilnLayoutValues layout = kiln_build_layout_values(b, memrefs[i]);
    kiln_build_byte_span(b, memrefs[i], &layout, &begins[i], &ends[i]);
    MlirValue base = kiln_build_base_address(b, memrefs[i]);
    kiln_set_flag(kiln_definer(base), KILN_ADDRESS_ONLY);
    begins[i] = kiln_add(b, base, begins[i]);
    ends[i] = kiln_add(b, base, ends[i]);
  }
  MlirValue first_is_lower = kiln_compare(b, "ule", ends[0], begins[1]);
  return kiln_binary(b, "arith.ori", first_is_lower, kiln_compare(b, "ule", ends[1], begins[0]));
}
