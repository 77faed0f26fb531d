// kiln-tile-loops: turns linalg on memrefs into loops that LLVM can vectorize. The innermost
// follows memory, loops are tiled where data is reused or transposed, and a sum stays in a
// register.
//
//   linalg.reduce ins(%a) outs(%r)  ->  scf.for %i { %sum = scf.for %j iter_args(%s = %r[%i]) {
//                                                      addf %s, %a[%i, %j] fastmath<reassoc> }
//                                                    %r[%i] = %sum }
#include "passes/cpu_passes.h"

#include "ir/arith.h"
#include "ir/nest.h"

#include <mlir-c/AffineExpr.h>

enum {
  TRANSPOSE_TILE = 32,
  // A reused block of this many rows and columns stays in L2.
  REUSE_ROWS = 64,
  REUSE_COLUMNS = 256,
  // A shorter loop isn't worth vectorizing.
  MIN_VECTOR_EXTENT = 4,
};

typedef struct {
  MlirOperation op;
  int count, inputs, operands;
  int order[KILN_MAX_LOOPS];
  int64_t tiles[KILN_MAX_LOOPS]; // 0 for none.
  MlirValue indices[KILN_MAX_LOOPS];
} Loops;

static bool is_dense_along(MlirOperation op, int operand, int loop) {
  KilnLayout layout;
  if (!kiln_layout_of(kiln_type_of(kiln_operand(op, operand)), &layout))
    return false;
  for (int dim = 0; dim < layout.rank; dim++)
    if ((layout.strides[dim] == 1 ||
         (layout.strides[dim] == KILN_DYNAMIC && dim == layout.rank - 1)) &&
        mlirAffineExprIsFunctionOfDim(mlirAffineMapGetResult(kiln_linalg_map(op, operand), dim),
                                      loop))
      return true;
  return false;
}

static bool is_strided_along(MlirOperation op, int operand, int loop) {
  return kiln_linalg_uses_loop(op, operand, loop) && !is_dense_along(op, operand, loop);
}

static int innermost_score(const Loops *loops, int loop) {
  int source, dim;
  kiln_linalg_extent_source(loops->op, loop, &source, &dim);
  int64_t extent = mlirShapedTypeGetDimSize(kiln_type_of(kiln_operand(loops->op, source)), dim);
  int score = extent != KILN_DYNAMIC && extent < MIN_VECTOR_EXTENT ? -4 * KILN_MAX_OPERANDS : 0;
  for (int i = 0; i < loops->operands; i++)
    score += (i < loops->inputs ? 2 : 3) *
             (is_dense_along(loops->op, i, loop) - is_strided_along(loops->op, i, loop));
  return score;
}

static void choose_order_and_tiles(Loops *loops) {
  int innermost = 0, place = 0;
  for (int loop = 1; loop < loops->count; loop++)
    if (innermost_score(loops, loop) >= innermost_score(loops, innermost))
      innermost = loop;
  for (int loop = 0; loop < loops->count; loop++)
    if (loop != innermost)
      loops->order[place++] = loop;
  loops->order[place] = innermost;

  for (int loop = 0; loop < loops->count; loop++)
    for (int i = 0; loop != innermost && i < loops->operands; i++) {
      if (is_strided_along(loops->op, i, innermost) && is_dense_along(loops->op, i, loop)) {
        loops->tiles[loop] = loops->tiles[innermost] = TRANSPOSE_TILE;
      } else if (loops->count > 2 && !loops->tiles[loop] && kiln_linalg_reduces(loops->op, loop) &&
                 !kiln_linalg_reduces(loops->op, innermost)) {
        loops->tiles[loop] = REUSE_ROWS;
        loops->tiles[innermost] = loops->tiles[innermost] ? TRANSPOSE_TILE : REUSE_COLUMNS;
      }
    }
}

static MlirValue build_index(KilnBuilder *b, const Loops *loops, MlirAffineMap map, intptr_t dim) {
  if (kiln_map_loop(map, (int)dim) >= 0)
    return loops->indices[kiln_map_loop(map, (int)dim)];
  return kiln_result(kiln_build(
      b, "affine.apply", {loops->indices, (size_t)loops->count}, KILN_TYPES(kiln_index_type(b)),
      KILN_ATTRS({"map", mlirAffineMapAttrGet(mlirAffineMapGetSubMap(map, 1, &dim))})));
}

// Stores `value` in an operand's current element, or loads that if `value` is null.
static MlirValue load_or_store(KilnBuilder *b, const Loops *loops, int operand, MlirValue value) {
  MlirValue memref = kiln_operand(loops->op, operand), values[2 + KILN_MAX_RANK] = {value, memref};
  if (!kiln_type_is_memref(kiln_type_of(memref)))
    return memref;
  MlirAffineMap map = kiln_linalg_map(loops->op, operand);
  size_t rank = (size_t)mlirAffineMapGetNumResults(map);
  for (size_t dim = 0; dim < rank; dim++)
    values[2 + dim] = build_index(b, loops, map, (intptr_t)dim);
  if (!value.ptr)
    return kiln_result(kiln_build(b, "memref.load", {values + 1, rank + 1},
                                  KILN_TYPES(kiln_element_type(kiln_type_of(memref)))));
  kiln_build(b, "memref.store", {values, rank + 2});
  return value;
}

static MlirValue substitute_index(KilnBuilder *, MlirOperation op, const void *loops) {
  if (!kiln_op_is(op, "linalg.index"))
    return (MlirValue){nullptr};
  return ((const Loops *)loops)->indices[mlirIntegerAttrGetValueInt(kiln_attr(op, "dim"))];
}

// Builds one iteration. If `sum` is set, it stands for the output's element.
static void build_body(KilnBuilder *b, const Loops *loops, MlirValue *sum) {
  MlirValue arguments[KILN_MAX_OPERANDS] = {}, results[KILN_MAX_OPERANDS];
  for (int i = 0; i < loops->operands; i++)
    if (kiln_linalg_reads(loops->op, i))
      arguments[i] =
          sum && i == loops->inputs ? *sum : load_or_store(b, loops, i, (MlirValue){nullptr});
  kiln_inline_block(b, kiln_body(loops->op), arguments, substitute_index, loops,
                    sum ? sum : results);
  if (sum && kiln_op_is(kiln_definer(*sum), "arith.addf|arith.mulf"))
    kiln_set_attr(kiln_definer(*sum), "fastmath", kiln_parse_attr(b, "#arith.fastmath<reassoc>"));
  for (int i = loops->inputs; !sum && i < loops->operands; i++)
    load_or_store(b, loops, i, results[i - loops->inputs]);
}

static void build_loops(Loops *loops) {
  KilnBuilder builder = kiln_builder_before(loops->op), *b = &builder;
  MlirValue begins[KILN_MAX_LOOPS], ends[KILN_MAX_LOOPS], one = kiln_index(b, 1), sum = {nullptr};
  int open = 0;
  for (int loop = 0, source, dim; loop < loops->count; loop++) {
    kiln_linalg_extent_source(loops->op, loop, &source, &dim);
    begins[loop] = loops->indices[loop] = kiln_index(b, 0);
    ends[loop] = kiln_build_layout_values(b, kiln_operand(loops->op, source)).sizes[dim];
  }
  for (int place = 0; place < loops->count; place++) {
    int loop = loops->order[place];
    int64_t tile = loops->tiles[loop], extent;
    if (!tile || (kiln_constant_of(ends[loop], &extent) && extent <= tile))
      continue;
    begins[loop] = kiln_begin_for(b, begins[loop], ends[loop], kiln_index(b, tile), nullptr, 0);
    ends[loop] = kiln_binary(b, "arith.minsi", ends[loop], kiln_plus(b, begins[loop], tile));
    open++;
  }
  for (int place = 0; place < loops->count; place++, open += !sum.ptr) {
    int loop = loops->order[place];
    if (place == loops->count - 1 && kiln_linalg_reduces(loops->op, loop))
      sum = load_or_store(b, loops, loops->inputs, (MlirValue){nullptr});
    loops->indices[loop] =
        kiln_begin_for(b, begins[loop], ends[loop], one, &sum, sum.ptr != nullptr);
  }
  build_body(b, loops, sum.ptr ? &sum : nullptr);
  if (sum.ptr) {
    kiln_end_for(b, &sum, 1);
    load_or_store(b, loops, loops->inputs, sum);
  }
  while (open--)
    kiln_end_for(b, nullptr, 0);
}

static bool is_supported(MlirOperation op) {
  if (!kiln_is_host_code(op) || mlirOperationGetNumOperands(op) > KILN_MAX_OPERANDS ||
      kiln_linalg_loop_count(op) > KILN_MAX_LOOPS || kiln_linalg_loop_count(op) == 0)
    return false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++) {
    KilnLayout layout;
    MlirType type = kiln_type_of(kiln_operand(op, i));
    if (mlirTypeIsAShaped(type) && !kiln_layout_of(type, &layout))
      return false;
  }
  for (int loop = 0, source, dim; loop < kiln_linalg_loop_count(op); loop++)
    if (!kiln_linalg_extent_source(op, loop, &source, &dim))
      return false;
  // A body with regions or side effects keeps the order that upstream's lowering gives it.
  KILN_EACH_OP (inner, kiln_body(op))
    if (!kiln_op_is(inner, "arith.*|math.*|index.*|complex.*|affine.apply|linalg.*|memref.load"))
      return false;
  return kiln_linalg_is_parallel(op) || kiln_is_reorderable_reduction(op);
}

KilnStatus kiln_tile_loops(const KilnPassCall *call) {
  KilnOpList ops = kiln_collect_structured(call->root);
  KILN_EACH (op, ops) {
    if (!is_supported(*op))
      continue;
    Loops loops = {*op, kiln_linalg_loop_count(*op), kiln_linalg_input_count(*op),
                   (int)mlirOperationGetNumOperands(*op)};
    choose_order_and_tiles(&loops);
    build_loops(&loops);
    mlirOperationDestroy(*op);
  }
  free(ops.items);
  return kiln_run_passes_for(call, "linalg.*", "convert-linalg-to-loops");
}
