// Atomics: one SPIR-V instruction where there is one, and otherwise a compare-and-swap loop.
#include "passes/kernel_memory.h"

#include "ir/spirv.h"

// The op for each arith::AtomicRMWKind, in the order of ArithBase.td.
static const char *const kinds[] = {
    "arith.addf",     "spirv.AtomicIAdd", "spirv.AtomicAnd",  "spirv.AtomicExchange",
    "arith.maximumf", "arith.maxnumf",    "spirv.AtomicSMax", "spirv.AtomicUMax",
    "arith.minimumf", "arith.minnumf",    "spirv.AtomicSMin", "spirv.AtomicUMin",
    "arith.mulf",     "arith.muli",       "spirv.AtomicOr",   "spirv.AtomicXor"};

static MlirValue build_update(KilnBuilder *b, MlirOperation op, const char *arith, MlirValue old) {
  if (arith)
    return kiln_binary(b, arith, old, kiln_operand(op, 0));
  MlirValue updated;
  kiln_inline_block(b, kiln_body(op), &old, NULL, NULL, &updated);
  return updated;
}

// Gives the value that the winning swap replaced. Its first guess is 0, and a wrong guess learns
// the real value.
static MlirValue build_swap_loop(KilnBuilder *b, MlirOperation op, const char *arith,
                                 MlirValue pointer, MlirType bits, MlirAttribute scope) {
  MlirType type = kiln_type_of(kiln_result(op));
  MlirOperation loop =
      kiln_build(b, "scf.while", KILN_VALUES(kiln_integer(b, bits, 0)), {&bits, 1}, .regions = 2);
  KilnBuilder body =
      kiln_builder_at_end(kiln_add_block(loop, 0, (KilnTypes){&bits, 1}), b->location);
  MlirValue guess = mlirBlockGetArgument(body.block, 0);
  MlirValue updated = build_update(&body, op, arith, kiln_bitcast(&body, guess, type));
  MlirAttribute relaxed = kiln_parse_attr(b, "#spirv.memory_semantics<None>");
  MlirValue found = kiln_result(
      kiln_build(&body, "spirv.AtomicCompareExchange",
                 KILN_VALUES(pointer, kiln_bitcast(&body, updated, bits), guess), {&bits, 1},
                 KILN_ATTRS({"memory_scope", scope}, {"equal_semantics", relaxed},
                            {"unequal_semantics", relaxed})));
  kiln_build(&body, "scf.condition", KILN_VALUES(kiln_compare(&body, "ne", found, guess), found));
  body = kiln_builder_at_end(kiln_add_block(loop, 1, (KilnTypes){&bits, 1}), b->location);
  kiln_build(&body, "scf.yield", KILN_VALUES(mlirBlockGetArgument(body.block, 0)));
  return kiln_result(loop);
}

KilnStatus kiln_lower_atomic(MlirOperation op, MlirValue pointer, const KilnRoot *root) {
  KilnBuilder b = kiln_builder_before(op);
  MlirType type = kiln_type_of(kiln_result(op)), bits = kiln_int_type(&b, kiln_type_bits(type));
  if (kiln_type_bits(type) < 32 || strcmp(root->storage, "Private") == 0)
    return kiln_type_error(op,
                           "Vulkan's atomics work on 32 or 64 bits of a buffer or of workgroup "
                           "memory, not on this",
                           type);
  MlirAttribute scope = kiln_scope_attr(&b, kiln_root_is_buffer(root) ? "Device" : "Workgroup");
  MlirAttribute kind = kiln_attr(op, "kind");
  const char *name = kind.ptr ? kinds[mlirIntegerAttrGetValueInt(kind)] : NULL;
  MlirValue old;
  if (name && strncmp(name, "spirv.", 6) == 0)
    old = kiln_result(kiln_build(
        &b, name, KILN_VALUES(pointer, kiln_bitcast(&b, kiln_operand(op, 0), bits)), {&bits, 1},
        KILN_ATTRS({"memory_scope", scope},
                   {"semantics", kiln_parse_attr(&b, "#spirv.memory_semantics<None>")})));
  else
    old = build_swap_loop(&b, op, name, pointer, bits, scope);
  kiln_replace(op, kiln_bitcast(&b, old, type));
  return KILN_OK;
}
