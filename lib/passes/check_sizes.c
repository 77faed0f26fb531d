// kiln-check-sizes: the verifier compares an op's sizes only where they are static. This has host
// code compare the others, before the op runs off the end of a buffer.
//
//   memref.copy %a, %b : memref<?xf32> to memref<4xf32>
//     ->  scf.if dim(%a, 0) != 4 { gpu.printf "..." {kiln.fails} }; memref.copy %a, %b
#include "passes/checks.h"

#include "ir/arith.h"
#include "ir/linalg.h"
#include "ir/memref.h"

static bool is_ranked(MlirValue value) {
  return mlirTypeIsAMemRef(kiln_type_of(value));
}

static int rank_of(MlirValue shaped) {
  return (int)mlirShapedTypeGetRank(kiln_type_of(shaped));
}

static bool is_dynamic(MlirType type) {
  return mlirTypeIsAShaped(type) && !mlirShapedTypeHasStaticShape(type);
}

static bool are_alike(MlirValue x, MlirValue y) {
  int64_t first, second;
  return mlirValueEqual(x, y) ||
         (kiln_constant_of(x, &first) && kiln_constant_of(y, &second) && first == second);
}

static void require_size(KilnBuilder *b, MlirOperation op, int operand, int dim, MlirValue wanted) {
  MlirValue size = kiln_build_size(b, kiln_operand(op, operand), dim);
  if (!are_alike(size, wanted))
    kiln_build_failure(b, kiln_compare(b, "ne", size, wanted), size, wanted,
                       "'%s' got the size %%ld in dimension %d of operand %d, but needs %%ld",
                       kiln_op_name(op), dim, operand);
}

// An operand may be larger than the loops reach, unless a loop is its subscript.
static void check_reach(KilnBuilder *b, MlirOperation op, int operand, int dim,
                        const MlirValue *extents, MlirValue runs) {
  KilnLinearIndex index;
  if (!kiln_map_linear(kiln_linalg_map(op, operand), dim, &index))
    return;
  MlirValue wanted = kiln_index(b, index.constant + 1);
  for (int loop = 0; loop < kiln_linalg_loop_count(op); loop++)
    if (index.coefficients[loop] > 0)
      wanted = kiln_scale_add(b, kiln_plus(b, extents[loop], -1), index.coefficients[loop], wanted);
  MlirValue size = kiln_build_size(b, kiln_operand(op, operand), dim);
  kiln_build_failure(
      b, kiln_and(b, runs, kiln_compare(b, "slt", size, wanted)), size, wanted,
      "'%s' got the size %%ld in dimension %d of operand %d, but needs at least %%ld",
      kiln_op_name(op), dim, operand);
}

static void check_structured(KilnBuilder *b, MlirOperation op) {
  MlirValue extents[KILN_MAX_LOOPS] = {}, runs = {nullptr};
  int sources[KILN_MAX_LOOPS] = {}, dims[KILN_MAX_LOOPS] = {};
  for (int loop = 0; loop < kiln_linalg_loop_count(op); loop++) {
    if (loop == KILN_MAX_LOOPS || !kiln_linalg_extent_source(op, loop, &sources[loop], &dims[loop]))
      return;
    extents[loop] = kiln_build_size(b, kiln_operand(op, sources[loop]), dims[loop]);
    runs = kiln_and(b, runs, kiln_compare(b, "sgt", extents[loop], kiln_index(b, 0)));
  }
  for (int operand = 0; operand < mlirOperationGetNumOperands(op); operand++) {
    MlirValue memref = kiln_operand(op, operand);
    for (int dim = 0; is_ranked(memref) && dim < rank_of(memref); dim++) {
      int loop = kiln_map_loop(kiln_linalg_map(op, operand), dim);
      if (loop < 0)
        check_reach(b, op, operand, dim, extents, runs);
      else if (sources[loop] != operand || dims[loop] != dim)
        require_size(b, op, operand, dim, extents[loop]);
    }
  }
}

static void check_cast(KilnBuilder *b, MlirOperation op) {
  MlirValue source = kiln_operand(op, 0), result = kiln_result(op);
  if (!is_ranked(result))
    return;
  if (!is_ranked(source)) {
    MlirValue rank = kiln_value(b, "memref.rank", kiln_index_type(b), source);
    MlirValue wanted = kiln_index(b, rank_of(result));
    kiln_build_failure(b, kiln_compare(b, "ne", rank, wanted), rank, wanted,
                       "'memref.cast' got the rank %%ld, but needs %%ld");
  }
  for (int dim = 0; dim < rank_of(result); dim++)
    if (!mlirShapedTypeIsDynamicDim(kiln_type_of(result), dim))
      require_size(b, op, 0, dim, kiln_build_size(b, result, dim));
}

static void check_expansion(KilnBuilder *b, MlirOperation op) {
  MlirAttribute groups = kiln_attr(op, "reassociation");
  for (int group = 0, dim = 0; group < mlirArrayAttrGetNumElements(groups); group++) {
    MlirValue product = kiln_index(b, 1);
    for (intptr_t left = mlirArrayAttrGetNumElements(mlirArrayAttrGetElement(groups, group));
         left > 0; left--)
      product = kiln_mul(b, product, kiln_build_expanded_size(b, op, dim++));
    require_size(b, op, 0, group, product);
  }
}

static MlirValue element_count(KilnBuilder *b, MlirValue memref) {
  MlirValue count = kiln_index(b, 1);
  for (int dim = 0; dim < rank_of(memref); dim++)
    count = kiln_mul(b, count, kiln_build_size(b, memref, dim));
  return count;
}

static void check_reshape(MlirOperation op) {
  if (!is_ranked(kiln_operand(op, 0)) || !is_ranked(kiln_result(op)))
    return;
  KilnBuilder b = kiln_builder_after(op);
  MlirValue had = element_count(&b, kiln_operand(op, 0)), has = element_count(&b, kiln_result(op));
  kiln_build_failure(&b, kiln_compare(&b, "ne", had, has), had, has,
                     "a reshape got %%ld elements, but needs %%ld");
}

static void check_byte_view(MlirOperation op) {
  KilnBuilder b = kiln_builder_after(op);
  MlirValue view = kiln_result(op), size = kiln_build_size(&b, kiln_operand(op, 0), 0);
  MlirValue end =
      kiln_scale_add(&b, element_count(&b, view),
                     kiln_type_bytes(kiln_element_type(kiln_type_of(view))), kiln_operand(op, 1));
  kiln_build_failure(&b, kiln_compare(&b, "ugt", end, size), size, end,
                     "'memref.view' got %%ld bytes, but needs %%ld");
}

// A view may hang over its source's edge if the code that uses it stays inside.
static bool is_used_whole(MlirValue view) {
  KILN_EACH_USE (use, view) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (kiln_is_host_code(user) &&
        (kiln_op_is(user, "linalg.*|memref.copy|func.call|func.return") ||
         (kiln_op_is_view(user) && is_used_whole(kiln_result(user)))))
      return true;
  }
  return false;
}

static KilnStatus check_op(MlirOperation op, void *) {
  if (!kiln_is_host_code(op))
    return KILN_OK;
  if (kiln_op_is(op, "memref.subview|memref.view")) {
    if (is_used_whole(kiln_result(op)))
      (kiln_op_is(op, "memref.view") ? check_byte_view : kiln_check_subview)(op);
    return KILN_OK;
  }
  if (!kiln_find_type(op, is_dynamic).ptr)
    return KILN_OK;
  KilnBuilder b = kiln_builder_before(op);
  if (kiln_is_structured(op)) {
    check_structured(&b, op);
  } else if (kiln_op_is(op, "memref.cast")) {
    check_cast(&b, op);
  } else if (kiln_op_is(op, "memref.expand_shape")) {
    check_expansion(&b, op);
  } else if (kiln_op_is(op, "memref.reshape")) {
    check_reshape(op);
  } else if (kiln_op_is(op, "memref.copy") && is_ranked(kiln_operand(op, 0)) &&
             is_ranked(kiln_operand(op, 1))) {
    for (int dim = 0; dim < rank_of(kiln_operand(op, 0)); dim++)
      require_size(&b, op, 0, dim, kiln_build_size(&b, kiln_operand(op, 1), dim));
  }
  return KILN_OK;
}

KilnStatus kiln_check_sizes(const KilnPassCall *call) {
  return kiln_rewrite_each(call->root,
                           "linalg.*|memref.subview|memref.view|memref.cast|memref.expand_shape|"
                           "memref.reshape|memref.copy",
                           check_op, nullptr);
}

static KilnStatus check_pack(MlirOperation op, void *) {
  int tiled_at = kiln_op_is(op, "linalg.pack");
  MlirValue plain = kiln_operand(op, !tiled_at), tiled = kiln_operand(op, tiled_at);
  if (!kiln_is_host_code(op) || !kiln_find_type(op, is_dynamic).ptr)
    return KILN_OK;
  KilnBuilder b = kiln_builder_before(op);
  MlirAttribute order = kiln_attr(op, "outer_dims_perm"), inner = kiln_attr(op, "inner_dims_pos");
  bool is_permuted = order.ptr && mlirDenseArrayGetNumElements(order);
  for (int outer = 0; outer < rank_of(plain); outer++) {
    int64_t dim = is_permuted ? mlirDenseI64ArrayGetElement(order, outer) : outer;
    MlirValue wanted = kiln_build_size(&b, plain, dim);
    for (int i = rank_of(plain); i < rank_of(tiled); i++) {
      if (mlirDenseI64ArrayGetElement(inner, i - rank_of(plain)) != dim)
        continue;
      MlirValue tile =
          kiln_binary(&b, "arith.maxsi", kiln_build_size(&b, tiled, i), kiln_index(&b, 1));
      wanted = kiln_binary(&b, "arith.ceildivui", wanted, tile);
    }
    require_size(&b, op, tiled_at, outer, wanted);
  }
  return KILN_OK;
}

KilnStatus kiln_check_packs(const KilnPassCall *call) {
  return kiln_rewrite_each(call->root, "linalg.pack|linalg.unpack", check_pack, nullptr);
}
