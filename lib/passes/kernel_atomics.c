// Atomics: one SPIR-V instruction where there is one, and otherwise a compare-and-swap loop. An
// element narrower than the words that hold it is updated through its whole word.
#include "passes/kernel_memory.h"

#include "ir/spirv.h"

// For each arith::AtomicRMWKind, in the order of ArithBase.td.
static const struct {
  const char *arith, *instruction;
} kinds[] = {{"arith.addf"},
             {"arith.addi", "spirv.AtomicIAdd"},
             {"arith.andi", "spirv.AtomicAnd"},
             {nullptr, "spirv.AtomicExchange"},
             {"arith.maximumf"},
             {"arith.maxnumf"},
             {"arith.maxsi", "spirv.AtomicSMax"},
             {"arith.maxui", "spirv.AtomicUMax"},
             {"arith.minimumf"},
             {"arith.minnumf"},
             {"arith.minsi", "spirv.AtomicSMin"},
             {"arith.minui", "spirv.AtomicUMin"},
             {"arith.mulf"},
             {"arith.muli"},
             {"arith.ori", "spirv.AtomicOr"},
             {"arith.xori", "spirv.AtomicXor"}};

static MlirType bits_of(KilnBuilder *b, MlirType type) {
  return kiln_int_type(b, kiln_type_bits(type));
}

static MlirType word_of(KilnBuilder *b, KilnPlace place, MlirType type) {
  return place.shift.ptr ? kiln_int_type(b, 32) : bits_of(b, type);
}

static MlirValue from_word(KilnBuilder *b, KilnPlace place, MlirValue word, MlirType type) {
  if (place.shift.ptr)
    word = kiln_resize(b, kiln_binary(b, "arith.shrui", word, place.shift), bits_of(b, type), true);
  return mlirTypeIsAIndex(type) ? kiln_resize(b, word, type, false) : kiln_bitcast(b, word, type);
}

// The rest of the word is zero.
static MlirValue to_word(KilnBuilder *b, KilnPlace place, MlirValue value) {
  MlirType type = kiln_type_of(value);
  if (mlirTypeIsAFloat(type))
    value = kiln_bitcast(b, value, bits_of(b, type));
  value = kiln_resize(b, value, word_of(b, place, type), true);
  return place.shift.ptr ? kiln_binary(b, "arith.shli", value, place.shift) : value;
}

static MlirValue neighbours_mask(KilnBuilder *b, KilnPlace place, MlirType type) {
  MlirType word = kiln_int_type(b, 32);
  MlirValue own = kiln_integer(b, word, (1 << 8 * kiln_type_bytes(type)) - 1);
  return kiln_binary(b, "arith.xori", kiln_binary(b, "arith.shli", own, place.shift),
                     kiln_integer(b, word, -1));
}

static MlirValue merge(KilnBuilder *b, KilnPlace place, MlirValue word, MlirValue value) {
  MlirValue own = to_word(b, place, value);
  if (!place.shift.ptr)
    return own;
  return kiln_binary(b, "arith.ori", own,
                     kiln_and(b, word, neighbours_mask(b, place, kiln_type_of(value))));
}

static bool is_private(KilnPlace place) {
  return strcmp(place.root->storage, "Private") == 0;
}

static KilnAttr scope_of(KilnBuilder *b, KilnPlace place) {
  return (KilnAttr){"memory_scope",
                    kiln_scope_attr(b, kiln_root_is_buffer(place.root) ? "Device" : "Workgroup")};
}

static MlirAttribute relaxed(KilnBuilder *b) {
  return kiln_parse_attr(b, "#spirv.memory_semantics<None>");
}

static MlirValue build_instruction(KilnBuilder *b, const char *name, KilnPlace place,
                                   MlirValue word) {
  return kiln_result(kiln_build(b, name, KILN_VALUES(place.pointer, word),
                                KILN_TYPES(kiln_type_of(word)),
                                KILN_ATTRS(scope_of(b, place), {"semantics", relaxed(b)})));
}

MlirValue kiln_load_part(KilnBuilder *b, KilnPlace place, MlirType type) {
  return from_word(b, place, kiln_value(b, "spirv.Load", kiln_int_type(b, 32), place.pointer),
                   type);
}

// Other threads may be storing the word's other parts.
void kiln_store_part(KilnBuilder *b, KilnPlace place, MlirValue value) {
  if (is_private(place)) {
    MlirValue word = kiln_value(b, "spirv.Load", kiln_int_type(b, 32), place.pointer);
    kiln_build(b, "spirv.Store", KILN_VALUES(place.pointer, merge(b, place, word, value)));
    return;
  }
  build_instruction(b, "spirv.AtomicAnd", place, neighbours_mask(b, place, kiln_type_of(value)));
  build_instruction(b, "spirv.AtomicOr", place, to_word(b, place, value));
}

static MlirValue build_update(KilnBuilder *b, MlirOperation op, KilnPlace place, MlirValue word) {
  MlirValue old = from_word(b, place, word, kiln_type_of(kiln_result(op))), updated;
  MlirAttribute kind = kiln_attr(op, "kind");
  const char *arith = kind.ptr ? kinds[mlirIntegerAttrGetValueInt(kind)].arith : nullptr;
  if (kind.ptr)
    updated = arith ? kiln_binary(b, arith, old, kiln_operand(op, 0)) : kiln_operand(op, 0);
  else
    kiln_inline_block(b, kiln_body(op), &old, nullptr, nullptr, &updated);
  return merge(b, place, word, updated);
}

// Gives the word that the winning swap replaced. Its first guess is 0, and a wrong guess learns
// the real value.
static MlirValue build_swap_loop(KilnBuilder *b, MlirOperation op, KilnPlace place, MlirType word) {
  MlirOperation loop =
      kiln_build(b, "scf.while", KILN_VALUES(kiln_integer(b, word, 0)), {&word, 1}, .regions = 2);
  KilnBuilder body =
      kiln_builder_at_end(kiln_add_block(loop, 0, (KilnTypes){&word, 1}), b->location);
  MlirValue guess = mlirBlockGetArgument(body.block, 0);
  MlirValue updated = build_update(&body, op, place, guess);
  MlirValue found = kiln_result(kiln_build(
      &body, "spirv.AtomicCompareExchange", KILN_VALUES(place.pointer, updated, guess), {&word, 1},
      KILN_ATTRS(scope_of(b, place), {"equal_semantics", relaxed(b)},
                 {"unequal_semantics", relaxed(b)})));
  kiln_build(&body, "scf.condition", KILN_VALUES(kiln_compare(&body, "ne", found, guess), found));
  body = kiln_builder_at_end(kiln_add_block(loop, 1, (KilnTypes){&word, 1}), b->location);
  kiln_build(&body, "scf.yield", KILN_VALUES(mlirBlockGetArgument(body.block, 0)));
  return kiln_result(loop);
}

void kiln_lower_atomic(MlirOperation op, KilnPlace place) {
  KilnBuilder b = kiln_builder_before(op);
  MlirType type = kiln_type_of(kiln_result(op)), word = word_of(&b, place, type);
  MlirAttribute kind = kiln_attr(op, "kind");
  const char *instruction =
      kind.ptr ? kinds[mlirIntegerAttrGetValueInt(kind)].instruction : nullptr;
  MlirValue old;
  if (is_private(place)) {
    old = kiln_value(&b, "spirv.Load", word, place.pointer);
    kiln_build(&b, "spirv.Store", KILN_VALUES(place.pointer, build_update(&b, op, place, old)));
  } else if (instruction && !place.shift.ptr) {
    old = build_instruction(&b, instruction, place, to_word(&b, place, kiln_operand(op, 0)));
  } else {
    old = build_swap_loop(&b, op, place, word);
  }
  kiln_replace(op, from_word(&b, place, old, type));
}
