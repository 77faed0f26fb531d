// kiln-gather-tiles: upstream lowers a pack or unpack only if its tile sizes are constants. The
// others become an op that fetches each element of the result from where it lies in the source.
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

static MlirValue size_of(KilnBuilder *b, MlirValue tensor, int64_t dim) {
  return kiln_value(b, "tensor.dim", kiln_index_type(b), tensor, kiln_index(b, dim));
}

static int rank_of(MlirValue tensor) {
  return (int)mlirShapedTypeGetRank(kiln_type_of(tensor));
}

static Tiling read_tiling(KilnBuilder *b, MlirOperation op, MlirValue plain, MlirValue tiled) {
  Tiling tiling = {rank_of(plain)};
  MlirAttribute order = kiln_attr(op, "outer_dims_perm"), inner = kiln_attr(op, "inner_dims_pos");
  bool is_permuted = order.ptr && mlirDenseArrayGetNumElements(order);
  for (int i = 0; i < tiling.rank; i++) {
    tiling.dims[is_permuted ? mlirDenseI64ArrayGetElement(order, i) : i].outer = i;
    tiling.dims[i].size = size_of(b, plain, i);
  }
  for (int i = tiling.rank; i < rank_of(tiled); i++) {
    int64_t dim = mlirDenseI64ArrayGetElement(inner, i - tiling.rank);
    tiling.dims[dim].inner = i;
    tiling.dims[dim].tile = size_of(b, tiled, i);
  }
  return tiling;
}

static MlirValue extract(KilnBuilder *b, const MlirValue *operands) {
  return kiln_result(kiln_build(b, "tensor.extract", {operands, (size_t)rank_of(operands[0]) + 1},
                                KILN_TYPES(kiln_element_type(kiln_type_of(operands[0])))));
}

static MlirValue fetch_to_pack(KilnBuilder *b, MlirOperation op, const Tiling *tiling) {
  MlirValue operands[1 + KILN_MAX_LOOPS] = {kiln_operand(op, 0)}, inside = {NULL};
  for (int i = 0; i < tiling->rank; i++) {
    MlirValue index = kiln_build_loop_index(b, tiling->dims[i].outer);
    if (tiling->dims[i].tile.ptr)
      index = kiln_add(b, kiln_mul(b, index, tiling->dims[i].tile),
                       kiln_build_loop_index(b, tiling->dims[i].inner));
    MlirValue exists = kiln_compare(b, "ult", index, tiling->dims[i].size);
    operands[1 + i] = kiln_select(b, exists, index, kiln_index(b, 0));
    inside = kiln_and(b, inside, exists);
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

static KilnStatus gather(MlirOperation op, void *user) {
  (void)user;
  bool packs = kiln_op_is(op, "linalg.pack"), has_dynamic_tile = false;
  MlirValue plain = kiln_operand(op, !packs), tiled = kiln_operand(op, packs);
  for (int dim = rank_of(plain); dim < rank_of(tiled); dim++)
    has_dynamic_tile |= mlirShapedTypeIsDynamicDim(kiln_type_of(tiled), dim);
  if (!has_dynamic_tile)
    return KILN_OK;
  if (rank_of(tiled) > KILN_MAX_LOOPS)
    return kiln_op_error(op, "a packed tensor may have at most %d dimensions", KILN_MAX_LOOPS);
  KilnBuilder b = kiln_builder_before(op);
  Tiling tiling = read_tiling(&b, op, plain, tiled);
  MlirValue result = kiln_operand(op, 1);
  MlirAffineMap identity = mlirAffineMapMultiDimIdentityGet(b.context, rank_of(result));
  MlirOperation generic = kiln_build_generic(&b, KILN_VALUES(result), 0, &identity);
  b = kiln_builder_at_end(
      kiln_add_block(generic, 0, KILN_TYPES(kiln_element_type(kiln_type_of(result)))), b.location);
  kiln_build(&b, "linalg.yield",
             KILN_VALUES((packs ? fetch_to_pack : fetch_to_unpack)(&b, op, &tiling)));
  kiln_replace(op, kiln_result(generic));
  return KILN_OK;
}

KilnStatus kiln_gather_tiles(const KilnPassCall *call) {
  return kiln_rewrite_each(call->root, "linalg.pack|linalg.unpack", gather, NULL);
}
