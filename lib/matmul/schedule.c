#include "matmul/schedule.h"

#include "support/integers.h"

#include <inttypes.h>
#include <mlir-c/AffineExpr.h>

void kiln_schedule_write_opening(FILE *out) {
  fputs("!op = !transform.any_op\n"
        "module attributes {transform.with_named_sequence, " KILN_SCHEDULE_ATTR "} {\n"
        "  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {\n",
        out);
}

void kiln_schedule_write_closing(FILE *out) {
  fputs("    transform.yield\n  }\n}\n", out);
}

// Tiling the last op to workgroups pulls the others in after it. Where M or N is several loops,
// its tiles cut across them, which only a knob can say.
static void write_tiling(const KilnNest *nest, KilnConfig *config, FILE *out) {
  KilnContraction contraction = kiln_contraction_of(nest);
  int64_t sizes[KILN_MAX_LOOPS] = {};
  bool is_tiled = false;
  for (int side = 0; side < 2; side++) {
    int loop = kiln_sole_loop(&contraction.rows[side]);
    if (loop >= 0) {
      sizes[loop] = config->tile[side];
      config->tile[side] = 0;
      is_tiled = true;
    }
  }
  if (!is_tiled)
    return;
  for (int i = 0; config->tile_batch <= 1 && i < contraction.batch.count; i++)
    sizes[contraction.batch.loops[i]] = 1;
  const KilnStep *last = nest->epilogue.op.ptr ? &nest->epilogue : &nest->root;
  fputs("      %last = transform.get_producer_of_operand %result[0] : (!op) -> !op\n"
        "      %tiled, %workgroups = transform.structured.fuse %last tile_sizes [",
        out);
  for (int loop = 0; loop < kiln_linalg_loop_count(last->op); loop++)
    fprintf(out, "%s%" PRId64, loop ? ", " : "", sizes[last->root_loop[loop]]);
  fputs("] {use_forall}\n          : (!op) -> (!op, !op)\n", out);
  if (nest->epilogue.op.ptr)
    fputs("      transform.apply_patterns to %kernel {\n"
          "        transform.apply_patterns.tensor.fold_tensor_empty\n"
          "      } : !op\n",
          out);
}

void kiln_schedule_write_part(const KilnNest *nest, const KilnConfig *config, FILE *out) {
  char *name = kiln_attr_print(kiln_attr(nest->function, "sym_name"));
  fprintf(
      out,
      "    transform.sequence %%module : !op failures(propagate) {\n"
      "    ^bb0(%%all: !op):\n"
      "      %%kernel = transform.structured.match attributes {sym_name = %s} in %%all\n"
      "          : (!op) -> !op\n"
      "      %%result = transform.structured.match\n"
      "          ops {[\"bufferization.materialize_in_destination\"]} in %%kernel : (!op) -> !op\n",
      name);
  free(name);
  KilnConfig knobs = *config;
  write_tiling(nest, &knobs, out);
  fputs("      %knobs = transform.param.constant {", out);
  kiln_config_write(&knobs, true, out);
  fputs("} -> !transform.any_param\n"
        "      transform.annotate %kernel \"" KILN_CONFIG_ATTR
        "\" = %knobs : !op, !transform.any_param\n"
        "    }\n",
        out);
}

static KilnStatus read_knobs(MlirOperation function, KilnConfig *config) {
  MlirAttribute knobs = kiln_attr(function, KILN_CONFIG_ATTR);
  if (knobs.ptr && !mlirAttributeIsADictionary(knobs))
    return kiln_error(KILN_CONFIG_ATTR " must be a dictionary");
  for (intptr_t i = 0; knobs.ptr && i < mlirDictionaryAttrGetNumElements(knobs); i++) {
    MlirNamedAttribute knob = mlirDictionaryAttrGetElement(knobs, i);
    char *value = mlirAttributeIsAInteger(knob.attribute)
                      ? kiln_format("%" PRId64, mlirIntegerAttrGetValueInt(knob.attribute))
                      : kiln_format("%s", kiln_attr_text(knob.attribute));
    KilnStatus status = kiln_config_set(config, mlirIdentifierStr(knob.name).data, value);
    free(value);
    KILN_TRY(status);
  }
  return KILN_OK;
}

// The size of a whole tile along one dimension of a view: a constant, or the one in an affine.min.
static int64_t whole_tile_size(MlirValue view, int dim) {
  while (kiln_op_is(kiln_definer(view), "memref.cast"))
    view = kiln_operand(kiln_definer(view), 0);
  MlirType type = kiln_type_of(view);
  MlirOperation subview = kiln_definer(view);
  if (!mlirShapedTypeIsDynamicDim(type, dim))
    return mlirShapedTypeGetDimSize(type, dim);
  if (!kiln_op_is(subview, "memref.subview"))
    return 0;
  intptr_t operand = kiln_segment_start(subview, 2);
  for (int earlier = 0; earlier < dim; earlier++)
    operand += mlirShapedTypeIsDynamicDim(type, earlier);
  MlirOperation bound = kiln_definer(kiln_operand(subview, operand));
  if (!kiln_op_is(bound, "affine.min"))
    return 0;
  MlirAffineMap map = mlirAffineMapAttrGetValue(kiln_attr(bound, "map"));
  for (intptr_t i = 0; i < mlirAffineMapGetNumResults(map); i++)
    if (mlirAffineExprIsAConstant(mlirAffineMapGetResult(map, i)))
      return mlirAffineConstantExprGetValue(mlirAffineMapGetResult(map, i));
  return 0;
}

KilnStatus kiln_schedule_read_config(const KilnNest *nest, KilnConfig *out_config) {
  *out_config = (KilnConfig){};
  MlirOperation root = nest->root.op;
  KILN_TRY(kiln_op_locate(root, read_knobs(nest->function, out_config)));
  if (!kiln_has_attr(nest->function, KILN_CONFIG_ATTR))
    return KILN_OK;
  KilnContraction contraction = kiln_contraction_of(nest);
  for (int side = 0; side < 2; side++) {
    int loop = kiln_sole_loop(&contraction.rows[side]), operand, dim;
    if (out_config->tile[side] || loop < 0 ||
        !kiln_linalg_extent_source(root, loop, &operand, &dim))
      continue;
    out_config->tile[side] = whole_tile_size(kiln_operand(root, operand), dim);
  }
  return KILN_OK;
}
