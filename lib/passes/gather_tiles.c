// kiln-gather-tiles: upstream lowers a pack or unpack only if its tile sizes are constants, and
// takes two or three passes over what is padded. Such ops become one that fetches each element of
// the result from where it lies in the source.
//
//   linalg.unpack %t inner_tiles = [%n]  ->  linalg.generic { tensor.extract %t[%i / %n, %i % %n] }
#include "passes/passes.h"

#include "ir/arith.h"
#include "ir/linalg.h"
#include "ir/memref.h"

// For each dimension of the plain tensor: where the tiled one has it, and its tile, if it has one.
typedef struct {
  int rank;
  struct {
    int64_t outer, inner;
    MlirValue size, tile;
  } dims[KILN_MAX_LOOPS];
} Tiling;

static int rank_of(MlirValue tensor) {
  return (int)mlirShapedTypeGetRank(kiln_type_of(tensor));
}

static Tiling read_tiling(KilnBuilder *b, MlirOperation op, MlirValue plain, MlirValue tiled) {
  Tiling tiling = {rank_of(plain)};
  MlirAttribute order = kiln_attr(op, "outer_dims_perm"), inner = kiln_attr(op, "inner_dims_pos");
  bool is_permuted = order.ptr && mlirDenseArrayGetNumElements(order);
  for (int i = 0; i < tiling.rank; i++) {
    tiling.dims[is_permuted ? mlirDenseI64ArrayGetElement(order, i) : i].outer = i;
    tiling.dims[i].size = kiln_build_size(b, plain, i);
  }
  for (int i = tiling.rank; i < rank_of(tiled); i++) {
    int64_t dim = mlirDenseI64ArrayGetElement(inner, i - tiling.rank);
    tiling.dims[dim].inner = i;
    tiling.dims[dim].tile = kiln_build_size(b, tiled, i);
  }
  return tiling;
}

static MlirValue extract(KilnBuilder *b, const MlirValue *operands) {
  return kiln_result(kiln_build(b, "tensor.extract", {operands, (size_t)rank_of(operands[0]) + 1},
                                KILN_TYPES(kiln_element_type(kiln_type_of(operands[0])))));
}

// An index outside the source becomes 0.
static void confine(KilnBuilder *b, MlirValue *index, MlirValue size, MlirValue *inside) {
  MlirValue exists = kiln_compare(b, "ult", *index, size);
  *index = kiln_select(b, exists, *index, kiln_index(b, 0));
  *inside = kiln_and(b, *inside, exists);
}

static MlirValue fetch_to_pack(KilnBuilder *b, MlirOperation op, const Tiling *tiling) {
  MlirValue operands[1 + KILN_MAX_LOOPS] = {kiln_operand(op, 0)}, inside = {nullptr};
  for (int i = 0; i < tiling->rank; i++) {
    MlirValue index = kiln_build_loop_index(b, tiling->dims[i].outer);
    if (tiling->dims[i].tile.ptr)
      index = kiln_add(b, kiln_mul(b, index, tiling->dims[i].tile),
                       kiln_build_loop_index(b, tiling->dims[i].inner));
    confine(b, &index, tiling->dims[i].size, &inside);
    operands[1 + i] = index;
  }
  MlirValue value = extract(b, operands);
  return kiln_segment_size(op, 2) ? kiln_select(b, inside, value, kiln_operand(op, 2)) : value;
}

static MlirValue fetch_to_unpack(KilnBuilder *b, MlirOperation op, const Tiling *tiling) {
  MlirValue operands[1 + KILN_MAX_LOOPS] = {kiln_operand(op, 0)};
  for (int i = 0; i < tiling->rank; i++) {
    MlirValue index = kiln_build_loop_index(b, i), tile = tiling->dims[i].tile;
    if (tile.ptr)
      operands[1 + tiling->dims[i].inner] = kiln_binary(b, "arith.remui", index, tile);
    operands[1 + tiling->dims[i].outer] =
        tile.ptr ? kiln_binary(b, "arith.divui", index, tile) : index;
  }
  return extract(b, operands);
}

// Replaces `op` by a generic op on `result`, and gives a builder for its body.
static KilnBuilder replace_by_generic(KilnBuilder *b, MlirOperation op, MlirValue result) {
  MlirAffineMap identity = mlirAffineMapMultiDimIdentityGet(b->context, rank_of(result));
  MlirOperation generic = kiln_build_generic(b, KILN_VALUES(result), 0, &identity);
  mlirValueReplaceAllUsesOfWith(kiln_result(op), kiln_result(generic));
  return kiln_builder_at_end(
      kiln_add_block(generic, 0, KILN_TYPES(kiln_element_type(kiln_type_of(result)))), b->location);
}

// Zero unless the sizes are static.
static int64_t count_of(MlirValue tensor) {
  return mlirShapedTypeHasStaticShape(kiln_type_of(tensor)) ? kiln_shape_count(kiln_type_of(tensor))
                                                            : 0;
}

static KilnStatus gather_tiles(MlirOperation op, void *on_device) {
  bool packs = kiln_op_is(op, "linalg.pack"), has_dynamic_tile = false;
  MlirValue plain = kiln_operand(op, !packs), tiled = kiln_operand(op, packs);
  for (int dim = rank_of(plain); dim < rank_of(tiled); dim++)
    has_dynamic_tile |= mlirShapedTypeIsDynamicDim(kiln_type_of(tiled), dim);
  bool is_padded = count_of(plain) && count_of(plain) < count_of(tiled);
  if (!has_dynamic_tile && !(is_padded && *(bool *)on_device))
    return KILN_OK;
  if (rank_of(tiled) > KILN_MAX_LOOPS)
    return kiln_op_error(op, "a packed tensor may have at most %d dimensions", KILN_MAX_LOOPS);
  KilnBuilder b = kiln_builder_before(op);
  Tiling tiling = read_tiling(&b, op, plain, tiled);
  b = replace_by_generic(&b, op, kiln_operand(op, 1));
  kiln_build(&b, "linalg.yield",
             KILN_VALUES((packs ? fetch_to_pack : fetch_to_unpack)(&b, op, &tiling)));
  mlirOperationDestroy(op);
  return KILN_OK;
}

static KilnStatus gather_padded(MlirOperation op, void *) {
  MlirValue source = kiln_operand(op, 0);
  MlirValue padding = kiln_operand(mlirBlockGetTerminator(kiln_body(op)), 0);
  if (!count_of(source) || !count_of(kiln_result(op)) || mlirOperationGetNumOperands(op) > 1 ||
      rank_of(source) > KILN_MAX_LOOPS || kiln_is_inside(padding, op))
    return KILN_OK;
  KilnBuilder b = kiln_builder_before(op);
  MlirValue empty = kiln_result(
      kiln_build(&b, "tensor.empty", .results = KILN_TYPES(kiln_type_of(kiln_result(op)))));
  b = replace_by_generic(&b, op, empty);
  MlirValue operands[1 + KILN_MAX_LOOPS] = {source}, inside = {nullptr};
  for (int dim = 0; dim < rank_of(source); dim++) {
    int64_t size = mlirShapedTypeGetDimSize(kiln_type_of(source), dim);
    int64_t low = mlirDenseI64ArrayGetElement(kiln_attr(op, "static_low"), dim);
    operands[1 + dim] = kiln_plus(&b, kiln_build_loop_index(&b, dim), -low);
    if (low || size != mlirShapedTypeGetDimSize(kiln_type_of(empty), dim))
      confine(&b, &operands[1 + dim], kiln_index(&b, size), &inside);
  }
  kiln_build(&b, "linalg.yield",
             KILN_VALUES(kiln_select(&b, inside, extract(&b, operands), padding)));
  mlirOperationDestroy(op);
  return KILN_OK;
}

KilnStatus kiln_gather_tiles(const KilnPassCall *call) {
  bool on_device = !call->environment->on_cpu;
  KILN_TRY(kiln_rewrite_each(call->root, "linalg.pack|linalg.unpack", gather_tiles, &on_device));
  return on_device ? kiln_rewrite_each(call->root, "tensor.pad", gather_padded, nullptr) : KILN_OK;
}
