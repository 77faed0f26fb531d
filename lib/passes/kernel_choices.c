// A memref that a kernel chooses as it runs travels through selects, branches and loops as a vector
// of indices: its root's number, and then its view's base, offset, sizes and strides.
#include "passes/kernel_memory.h"

enum { HEAD = 3 };

static MlirValue *entry(KilnView *view, int i) {
  MlirValue *head[HEAD] = {&view->choice, &view->base, &view->layout.offset};
  int rank = view->layout.rank;
  return i < HEAD          ? head[i]
         : i < HEAD + rank ? &view->layout.sizes[i - HEAD]
                           : &view->layout.strides[i - HEAD - rank];
}

static KilnStatus pack_operand(KilnKernelMemory *memory, MlirOperation op, intptr_t operand) {
  KilnBuilder b = kiln_builder_before(op);
  MlirValue memref = kiln_operand(op, operand), entries[HEAD + 2 * KILN_MAX_RANK];
  MlirType element = kiln_element_type(kiln_type_of(memref));
  KilnView view;
  KILN_TRY(kiln_find_view(memory, op, memref, &view));
  if (view.root) {
    view.choice = kiln_index(&b, view.root->number);
    if (!kiln_root_may_be_chosen(view.root, element))
      KILN_APPEND(view.root->chosen_as, element);
  } else if (!mlirTypeEqual(view.chosen_as, element)) {
    return kiln_op_error(op, "a memref.view of a chosen memref cannot be chosen again");
  }
  int count = HEAD + 2 * view.layout.rank;
  for (int i = 0; i < count; i++)
    entries[i] = *entry(&view, i);
  mlirOperationSetOperand(op, operand, kiln_vector(&b, entries, count));
  return KILN_OK;
}

// The value's users get a stand-in, which has the view.
static void unpack(KilnKernelMemory *memory, KilnBuilder b, MlirValue value) {
  MlirType type = kiln_type_of(value);
  KilnLayout known;
  if (!kiln_layout_of(type, &known))
    return;
  MlirOperation stand_in =
      kiln_build(&b, "builtin.unrealized_conversion_cast", .results = {&type, 1});
  mlirValueReplaceAllUsesOfWith(value, kiln_result(stand_in));
  KILN_APPEND(memory->dead, stand_in);
  int count = HEAD + 2 * known.rank;
  mlirValueSetType(value, kiln_vector_type(count, kiln_index_type(&b)));
  KilnView view = {.layout.rank = known.rank, .chosen_as = kiln_element_type(type)};
  for (int i = 0; i < count; i++)
    *entry(&view, i) = kiln_extract(&b, value, i);
  for (int dim = 0; dim < known.rank; dim++) {
    if (known.sizes[dim] != KILN_DYNAMIC)
      view.layout.sizes[dim] = kiln_index(&b, known.sizes[dim]);
    if (known.strides[dim] != KILN_DYNAMIC)
      view.layout.strides[dim] = kiln_index(&b, known.strides[dim]);
  }
  kiln_set_view(memory, kiln_result(stand_in), view);
}

KilnStatus kiln_resolve_choice(KilnKernelMemory *memory, MlirOperation op) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    if (kiln_type_is_memref(kiln_type_of(kiln_operand(op, i))))
      KILN_TRY(pack_operand(memory, op, i));
  for (intptr_t region = 0; region < mlirOperationGetNumRegions(op); region++) {
    MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region));
    for (intptr_t i = 0; block.ptr && i < mlirBlockGetNumArguments(block); i++)
      unpack(memory, kiln_builder_at_start(block, mlirOperationGetLocation(op)),
             mlirBlockGetArgument(block, i));
  }
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    unpack(memory, kiln_builder_after(op), mlirOperationGetResult(op, i));
  return KILN_OK;
}

bool kiln_root_may_be_chosen(const KilnRoot *root, MlirType element) {
  KILN_EACH (type, root->chosen_as)
    if (mlirTypeEqual(*type, element))
      return true;
  return false;
}
