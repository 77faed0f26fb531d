#include "loops/dependence.h"

#include "loops/indices.h"
#include "passes/kernel_interface.h"

#include <mlir-c/AffineMap.h>

typedef struct {
  MlirOperation op;
  intptr_t operand;
  MlirValue base; // What the operand is a subview of.
  bool writes;
} Access;

typedef KILN_LIST(Access) Accesses;

static bool is_followed_view(MlirOperation op) {
  KilnLayout layout;
  return kiln_op_is(op, "memref.subview|memref.cast|memref.assume_alignment") &&
         kiln_layout_of(kiln_type_of(kiln_operand(op, 0)), &layout) &&
         kiln_layout_of(kiln_type_of(kiln_result(op)), &layout);
}

static void add_accesses(MlirOperation op, MlirOperation scope, Accesses *accesses) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++) {
    MlirValue base = kiln_operand(op, i), root = kiln_memref_root(base);
    KilnAccess use = kiln_type_is_memref(kiln_type_of(base)) ? kiln_use_access(op, i) : 0;
    if (!use || (kiln_op_is(kiln_definer(root), "memref.alloca") && kiln_is_inside(root, scope)))
      continue;
    while (is_followed_view(kiln_definer(base)))
      base = kiln_operand(kiln_definer(base), 0);
    bool is_input = kiln_op_is(op, "linalg.*") && kiln_has_attr(op, "operandSegmentSizes") &&
                    i < kiln_segment_size(op, 0);
    KILN_APPEND(*accesses, (Access){op, i, base, use & KILN_ACCESS_WRITE && !is_input});
  }
}

static Accesses accesses_of(MlirOperation scope) {
  Accesses accesses = {};
  KilnOpList ops = kiln_collect(scope, "*");
  add_accesses(scope, scope, &accesses);
  KILN_EACH (op, ops)
    add_accesses(*op, scope, &accesses);
  free(ops.items);
  return accesses;
}

static int rank_of(MlirValue shaped) {
  return (int)mlirShapedTypeGetRank(kiln_type_of(shaped));
}

// One of a subview's offsets (part 0), sizes (1) or strides (2).
static KilnLinear subview_entry(KilnIndexModel *model, int side, MlirOperation subview, int part,
                                int dim) {
  static const char *const names[] = {"static_offsets", "static_sizes", "static_strides"};
  MlirAttribute entries = kiln_attr(subview, names[part]);
  if (mlirDenseI64ArrayGetElement(entries, dim) != KILN_DYNAMIC)
    return kiln_linear_constant(mlirDenseI64ArrayGetElement(entries, dim));
  intptr_t operand = kiln_segment_start(subview, part + 1);
  for (int earlier = 0; earlier < dim; earlier++)
    operand += mlirDenseI64ArrayGetElement(entries, earlier) == KILN_DYNAMIC;
  return kiln_model_value(model, side, kiln_operand(subview, operand));
}

// Turns subscripts of a subview into those of its source. Which dimensions of size 1 it drops
// doesn't matter, since their subscripts are 0.
static void see_through(KilnIndexModel *model, int side, MlirOperation subview, bool is_whole,
                        KilnLinear *subscripts) {
  KilnSystem *system = &model->system;
  MlirType type = kiln_type_of(kiln_result(subview));
  int from = rank_of(kiln_result(subview));
  for (int dim = rank_of(kiln_operand(subview, 0)) - 1; dim >= 0; dim--) {
    KilnLinear index = {};
    if (mlirDenseI64ArrayGetElement(kiln_attr(subview, "static_sizes"), dim) != 1) {
      do
        from--;
      while (from > 0 && mlirShapedTypeGetDimSize(type, from) == 1);
      index = is_whole ? kiln_model_below(model, subview_entry(model, side, subview, 1, dim))
                       : subscripts[KILN_MAX_RANK + from];
    }
    KilnLinear stride = subview_entry(model, side, subview, 2, dim);
    subscripts[dim] = kiln_linear_is_constant(&stride)
                          ? kiln_linear_sum(system, subview_entry(model, side, subview, 0, dim),
                                            stride.terms[0], index)
                          : kiln_system_add_unknown(system);
  }
}

// False if the op may touch any element of its operand.
static bool read_subscripts(KilnIndexModel *model, int side, const Access *access,
                            KilnLinear *subscripts) {
  MlirOperation op = access->op;
  MlirValue memref = kiln_operand(op, access->operand);
  bool is_transfer =
      kiln_op_is(op, "vector.transfer_read|vector.transfer_write") &&
      mlirAffineMapIsMinorIdentity(mlirAffineMapAttrGetValue(kiln_attr(op, "permutation_map")));
  bool is_vector = is_transfer || kiln_op_is(op, "vector.load|vector.store");
  bool is_indexed = is_vector ? !mlirTypeIsAVector(kiln_element_type(kiln_type_of(memref)))
                              : kiln_op_is(op, "memref.load|memref.store|memref.atomic_rmw");
  int rank = rank_of(memref);
  for (int dim = 0; dim < rank; dim++)
    subscripts[dim] =
        is_indexed ? kiln_model_value(model, side, kiln_operand(op, access->operand + 1 + dim))
                   : kiln_system_add_unknown(&model->system);
  if (!is_indexed || !is_vector)
    return is_indexed;
  MlirValue vector = access->writes ? kiln_operand(op, 0) : kiln_result(op);
  for (int back = 1; back <= rank_of(vector) && back <= rank; back++) {
    int64_t lanes = mlirShapedTypeGetDimSize(kiln_type_of(vector), rank_of(vector) - back);
    subscripts[rank - back] = kiln_linear_sum(&model->system, subscripts[rank - back], 1,
                                              kiln_model_below(model, kiln_linear_constant(lanes)));
  }
  return true;
}

// Creates the subscripts of an access in its base, for the caller to free.
static KilnLinear *create_subscripts(KilnIndexModel *model, int side, const Access *access) {
  KilnLinear *subscripts = KILN_NEW(KilnLinear, (size_t)2 * KILN_MAX_RANK);
  bool is_whole = !read_subscripts(model, side, access, subscripts);
  for (MlirValue view = kiln_operand(access->op, access->operand);
       !mlirValueEqual(view, access->base); view = kiln_operand(kiln_definer(view), 0)) {
    if (!kiln_op_is(kiln_definer(view), "memref.subview"))
      continue;
    memcpy(subscripts + KILN_MAX_RANK, subscripts, sizeof(KilnLinear[KILN_MAX_RANK]));
    see_through(model, side, kiln_definer(view), is_whole, subscripts);
    is_whole = false;
  }
  return subscripts;
}

// False if it can't be checked before the launch.
static bool assume(KilnDependences *dependences, MlirValue a, MlirValue b) {
  if (kiln_is_inside(a, dependences->root) || kiln_is_inside(b, dependences->root))
    return false;
  KILN_EACH (known, dependences->assumptions)
    for (int i = 0; i < 2; i++)
      if (mlirValueEqual(known->memrefs[i], a) && mlirValueEqual(known->memrefs[!i], b))
        return true;
  KILN_APPEND(dependences->assumptions, (KilnAssumption){{a, b}});
  return true;
}

// With one scope on both sides, the question is about two different iterations of that loop.
static bool may_meet(KilnDependences *dependences, const MlirOperation scopes[2], const Access *a,
                     const Access *b) {
  KilnLayout layout;
  if (!kiln_layout_of(kiln_type_of(b->base), &layout) ||
      !kiln_layout_of(kiln_type_of(a->base), &layout))
    return true;
  if (!mlirValueEqual(a->base, b->base))
    return !kiln_never_alias(a->base, b->base) && !assume(dependences, a->base, b->base);
  if (kiln_is_inside(a->base, scopes[0]))
    return true;
  KilnIndexModel model = {{scopes[0], scopes[1]}};
  KilnLinear *first = create_subscripts(&model, 0, a), *second = create_subscripts(&model, 1, b);
  if (scopes[0].ptr == scopes[1].ptr) {
    MlirValue index = kiln_induction_variable(scopes[0]);
    KilnLinear step = kiln_model_value(&model, 0, kiln_operand(scopes[0], 2));
    KilnLinear next = kiln_linear_sum(&model.system, kiln_model_value(&model, 0, index), 1, step);
    kiln_system_add_ordered(&model.system, (KilnLinear){}, 1, step);
    kiln_system_add_ordered(&model.system, next, 0, kiln_model_value(&model, 1, index));
  }
  for (int dim = 0; dim < layout.rank; dim++)
    kiln_model_equate(&model, first[dim], second[dim]);
  bool meets = !kiln_system_is_empty(&model.system);
  free(first);
  free(second);
  kiln_model_destroy(&model);
  bool is_dense = kiln_memref_is_plain(kiln_type_of(a->base)) ||
                  (kiln_layout_is_static(&layout) && kiln_layout_is_dense(&layout));
  return meets || (!is_dense && !assume(dependences, a->base, a->base));
}

static bool find_conflict(KilnDependences *dependences, const MlirOperation scopes[2],
                          Access out_pair[2]) {
  Accesses first = accesses_of(scopes[0]), second = accesses_of(scopes[1]);
  bool found = false;
  KILN_EACH (a, first)
    KILN_EACH (b, second)
      if (!found && (a->writes || b->writes) && may_meet(dependences, scopes, a, b))
        found = true, out_pair[0] = *a, out_pair[1] = *b;
  free(first.items);
  free(second.items);
  return found;
}

char *kiln_why_sequential(KilnDependences *dependences, MlirOperation loop) {
  Access pair[2];
  size_t assumed = dependences->assumptions.count;
  if (!find_conflict(dependences, (MlirOperation[]){loop, loop}, pair))
    return nullptr;
  dependences->assumptions.count = assumed;
  char *earlier = kiln_location_text(mlirOperationGetLocation(pair[0].op));
  char *later = kiln_location_text(mlirOperationGetLocation(pair[1].op));
  char *reason = kiln_format("may carry a dependence from the %s at %s to the %s at %s",
                             pair[0].writes ? "write" : "read", earlier,
                             pair[1].writes ? "write" : "read", later);
  free(earlier);
  free(later);
  return reason;
}

bool kiln_ops_conflict(KilnDependences *dependences, MlirOperation first, MlirOperation second) {
  Access pair[2];
  return find_conflict(dependences, (MlirOperation[]){first, second}, pair);
}

bool kiln_op_writes(MlirOperation op) {
  Accesses accesses = accesses_of(op);
  bool writes = false;
  KILN_EACH (access, accesses)
    writes |= access->writes;
  free(accesses.items);
  return writes;
}

// How many elements an access moves for each unit of the loop's index; 0 if unknown.
static double stride_along(MlirOperation loop, const Access *access) {
  enum { TYPICAL_ROW = 1024 };
  KilnLayout layout;
  if (!kiln_layout_of(kiln_type_of(access->base), &layout))
    return 0;
  KilnIndexModel model = {{loop, loop}};
  kiln_model_value(&model, 0, kiln_induction_variable(loop)); // This makes it unknown 1.
  KilnLinear *subscripts = create_subscripts(&model, 0, access);
  double stride = 0;
  for (int dim = 0; dim < layout.rank; dim++)
    stride += (double)llabs(subscripts[dim].terms[1]) *
              (double)(layout.strides[dim] != KILN_DYNAMIC ? llabs(layout.strides[dim])
                       : dim == layout.rank - 1            ? 1
                                                           : TYPICAL_ROW);
  free(subscripts);
  kiln_model_destroy(&model);
  return stride;
}

double kiln_coalescing_score(MlirOperation loop) {
  Accesses accesses = accesses_of(loop);
  int64_t step = 1;
  kiln_constant_of(kiln_operand(loop, 2), &step);
  double score = 0;
  KILN_EACH (access, accesses) {
    double stride = stride_along(loop, access) * (double)step;
    score += stride > 0 ? (access->writes ? 3 : 2) / stride : 0;
  }
  free(accesses.items);
  return score;
}
