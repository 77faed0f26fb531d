// kiln-unroll-transfers: leaves a kernel only plain loads and stores of scalars and of rows.
//
//   vector.transfer_read %m[%i], %pad : vector<4xf32>
//     ->  four times: scf.if (%i + k < size) { memref.load %m[%i + k] } else { %pad }
#include "passes/passes.h"

#include "ir/arith.h"
#include "ir/linalg.h"
#include "ir/memref.h"
#include "ir/retype.h"

// Any of the vector dialect's memory ops. Null values are absent.
typedef struct {
  MlirOperation op;
  MlirValue memref, stored, mask, offsets,
      padding;     // Padding is a scalar, or a vector like the result.
  MlirValue moved; // How many elements an expanding load or compressing store has moved.
  intptr_t first_index;
  MlirType type;
  int rank, memref_rank;
  int memref_dim[KILN_MAX_RANK]; // For each of the vector's; -1 where it is broadcast.
  bool checked[KILN_MAX_RANK];
} Transfer;

static MlirValue flatten(KilnBuilder *b, MlirValue value) {
  MlirType type = value.ptr ? kiln_type_of(value) : (MlirType){nullptr};
  if (!value.ptr || !mlirTypeIsAVector(type))
    return value;
  return kiln_value(b, "vector.shape_cast",
                    kiln_vector_type(kiln_shape_count(type), kiln_element_type(type)), value);
}

static bool is_packed(MlirOperation op) {
  return kiln_op_is(op, "vector.expandload|vector.compressstore");
}

static Transfer describe(MlirOperation op) {
  bool is_load = mlirOperationGetNumResults(op);
  bool value_first = kiln_op_is(op, "vector.store|vector.transfer_write");
  Transfer t = {op, kiln_operand(op, value_first), .first_index = value_first + 1};
  t.memref_rank = (int)mlirShapedTypeGetRank(kiln_type_of(t.memref));
  intptr_t next = t.first_index + t.memref_rank, count = mlirOperationGetNumOperands(op);
  if (value_first)
    t.stored = kiln_operand(op, 0);
  if (kiln_op_is(op, "vector.transfer_read"))
    t.padding = kiln_operand(op, next++);
  if (kiln_op_is(op, "vector.gather|vector.scatter"))
    t.offsets = kiln_operand(op, next++);
  if (next < count)
    t.mask = kiln_operand(op, next++);
  if (next < count)
    *(is_load ? &t.padding : &t.stored) = kiln_operand(op, next);
  t.type = kiln_type_of(is_load ? kiln_result(op) : t.stored);
  t.rank = (int)mlirShapedTypeGetRank(t.type);
  MlirAttribute map = kiln_attr(op, "permutation_map"), in_bounds = kiln_attr(op, "in_bounds");
  for (int dim = 0; dim < t.rank && dim < KILN_MAX_RANK; dim++) {
    t.memref_dim[dim] = map.ptr ? kiln_map_loop(mlirAffineMapAttrGetValue(map), dim)
                        : t.offsets.ptr || is_packed(op) ? -1
                                                         : t.memref_rank - t.rank + dim;
    t.checked[dim] = in_bounds.ptr && t.memref_dim[dim] >= 0 &&
                     !mlirBoolAttrGetValue(mlirArrayAttrGetElement(in_bounds, dim));
  }
  return t;
}

// The elements that can move as one vector.
static int64_t row_length(const Transfer *t) {
  KilnLayout layout;
  bool plain = !t->mask.ptr && t->rank && kiln_layout_of(kiln_type_of(t->memref), &layout) &&
               layout.rank && t->memref_dim[t->rank - 1] == layout.rank - 1 &&
               layout.strides[layout.rank - 1] == 1 && !t->checked[t->rank - 1] &&
               kiln_type_bits(kiln_element_type(t->type)) % 8 == 0;
  return plain ? mlirShapedTypeGetDimSize(t->type, t->rank - 1) : 1;
}

// Sets the indices of an element, and gives the condition that it is to be touched.
static MlirValue locate(KilnBuilder *b, const Transfer *t, int64_t element, MlirValue *indices) {
  int64_t along[KILN_MAX_RANK] = {}, sizes[KILN_MAX_RANK] = {}, rest = element;
  MlirValue active = {nullptr};
  for (int dim = 0; dim < t->memref_rank; dim++)
    indices[dim] = kiln_operand(t->op, t->first_index + dim);
  for (int dim = t->rank - 1; dim >= 0; rest /= mlirShapedTypeGetDimSize(t->type, dim--)) {
    int target = t->memref_dim[dim];
    if (target < 0)
      continue;
    sizes[target] = mlirShapedTypeGetDimSize(t->type, dim);
    along[target] = rest % sizes[target];
    indices[target] = kiln_plus(b, indices[target], along[target]);
    if (t->checked[dim]) {
      MlirValue size =
          kiln_value(b, "memref.dim", kiln_index_type(b), t->memref, kiln_index(b, target));
      active = kiln_and(b, active, kiln_compare(b, "slt", indices[target], size));
    }
  }
  MlirValue offset = t->offsets.ptr ? kiln_resize(b, kiln_extract(b, t->offsets, element),
                                                  kiln_index_type(b), false)
                                    : t->moved;
  if (offset.ptr && t->memref_rank > 0)
    indices[t->memref_rank - 1] = kiln_add(b, indices[t->memref_rank - 1], offset);
  // A transfer's mask follows the memref's dimensions, not the vector's.
  int64_t bit = offset.ptr ? element : 0;
  for (int dim = 0; dim < t->memref_rank; dim++)
    bit = sizes[dim] ? bit * sizes[dim] + along[dim] : bit;
  return t->mask.ptr ? kiln_and(b, active, kiln_extract(b, t->mask, bit)) : active;
}

static void move_row(KilnBuilder *b, const Transfer *t, int64_t first, int64_t length,
                     MlirValue *elements) {
  MlirValue operands[KILN_MAX_RANK + 2] = {{nullptr}, t->memref};
  MlirValue active = locate(b, t, first, operands + 2);
  size_t count = (size_t)t->memref_rank + 1;
  for (int64_t i = 0; i < length && (t->stored.ptr || active.ptr); i++) {
    MlirValue source = t->stored.ptr ? t->stored : t->padding;
    elements[i] =
        mlirTypeIsAVector(kiln_type_of(source)) ? kiln_extract(b, source, first + i) : source;
  }
  if (t->stored.ptr) {
    operands[0] = length > 1 ? kiln_vector(b, elements, length) : elements[0];
    kiln_begin_if(b, active);
    kiln_build(b, length > 1 ? "vector.store" : "memref.store", {operands, count + 1});
    kiln_end_if(b, active);
    return;
  }
  if (active.ptr)
    kiln_begin_if_else(b, active, elements, (size_t)length);
  MlirType type = length > 1 ? kiln_vector_type(length, kiln_element_type(t->type))
                             : kiln_element_type(t->type);
  MlirValue row = kiln_result(
      kiln_build(b, length > 1 ? "vector.load" : "memref.load", {operands + 1, count}, {&type, 1}));
  MlirValue *loaded = active.ptr ? KILN_NEW(MlirValue, length) : elements;
  for (int64_t i = 0; i < length; i++)
    loaded[i] = length > 1 ? kiln_extract(b, row, i) : row;
  if (active.ptr) {
    kiln_begin_else(b, loaded, (size_t)length);
    kiln_end_if_else(b, elements, (size_t)length);
    free(loaded);
  }
}

static KilnStatus unroll(MlirOperation op, void *) {
  Transfer t = describe(op);
  bool holds_vectors = mlirTypeIsAVector(kiln_element_type(kiln_type_of(t.memref)));
  int64_t count = kiln_shape_count(t.type);
  if (kiln_op_is(op, "vector.load|vector.store") && t.rank == 1 &&
      (holds_vectors || row_length(&t) == count))
    return KILN_OK;
  if (holds_vectors || count > KILN_MAX_VECTOR || t.rank > KILN_MAX_RANK ||
      t.memref_rank > KILN_MAX_RANK)
    return kiln_type_error(op, "this op is not supported in a kernel for", t.type);
  int64_t length = row_length(&t);
  KilnBuilder b = kiln_builder_before(op);
  MlirValue *values[] = {&t.stored, &t.mask, &t.offsets, &t.padding};
  for (size_t i = 0; i < KILN_COUNT(values); i++)
    *values[i] = flatten(&b, *values[i]);
  MlirValue *elements = KILN_NEW(MlirValue, count);
  if (is_packed(op))
    t.moved = kiln_index(&b, 0);
  for (int64_t first = 0; first < count; first += length) {
    move_row(&b, &t, first, length, elements + first);
    if (t.moved.ptr)
      t.moved =
          kiln_select(&b, kiln_extract(&b, t.mask, first), kiln_plus(&b, t.moved, 1), t.moved);
  }
  if (t.stored.ptr)
    mlirOperationDestroy(op);
  else
    kiln_replace(op, kiln_value(&b, "vector.shape_cast", t.type, kiln_vector(&b, elements, count)));
  free(elements);
  return KILN_OK;
}

static KilnStatus copy_to_linalg(MlirOperation op, void *) {
  KilnBuilder b = kiln_builder_before(op);
  kiln_build_copy(&b, kiln_operand(op, 0), kiln_operand(op, 1));
  mlirOperationDestroy(op);
  return KILN_OK;
}

static bool is_nibble(MlirType type) {
  return mlirTypeIsAVector(type) && kiln_type_bits(kiln_element_type(type)) == 4;
}

// Upstream joins nibbles by shifts in the type that they were cut from, even if that is too narrow.
// The mask keeps the widening from folding away.
static KilnStatus widen_before_joining(MlirOperation bitcast, void *) {
  MlirOperation cut = kiln_definer(kiln_operand(bitcast, 0));
  if (!kiln_op_is(cut, "arith.trunci") || !is_nibble(kiln_type_of(kiln_result(cut))))
    return KILN_OK;
  MlirType from = kiln_type_of(kiln_operand(cut, 0));
  int bits = kiln_type_bits(kiln_element_type(kiln_type_of(kiln_result(bitcast))));
  if (kiln_type_bits(kiln_element_type(from)) >= bits)
    return KILN_OK;
  KilnBuilder b = kiln_builder_before(cut);
  MlirType word = kiln_int_type(&b, bits), words = kiln_type_with_element(from, word);
  MlirValue mask = kiln_value(&b, "vector.broadcast", words, kiln_integer(&b, word, 15));
  MlirValue wide = kiln_value(&b, "arith.extui", words, kiln_operand(cut, 0));
  mlirOperationSetOperand(cut, 0, kiln_binary(&b, "arith.andi", wide, mask));
  return KILN_OK;
}

KilnStatus kiln_unroll_transfers(const KilnPassCall *call) {
  KILN_TRY(kiln_rewrite_each(call->root, "vector.bitcast", widen_before_joining, nullptr));
  if (kiln_find(call->root, "vector.mask|vector.scan").ptr ||
      (kiln_find(call->root, "vector.bitcast").ptr && kiln_find_type(call->root, is_nibble).ptr))
    KILN_TRY(
        kiln_ir_transform_with(call->environment->pipeline.ir, call->root,
                               "transform.apply_patterns to %root {\n"
                               "  transform.apply_patterns.vector.lower_masked_transfers\n"
                               "  transform.apply_patterns.vector.lower_scan\n"
                               "  transform.apply_patterns.vector.rewrite_narrow_types\n} : !op"));
  KILN_TRY(kiln_rewrite_each(call->root, "memref.copy", copy_to_linalg, nullptr));
  return kiln_rewrite_each(call->root,
                           "vector.load|vector.store|vector.transfer_read|vector.transfer_write|"
                           "vector.maskedload|vector.maskedstore|vector.gather|vector.scatter|"
                           "vector.expandload|vector.compressstore",
                           unroll, nullptr);
}
