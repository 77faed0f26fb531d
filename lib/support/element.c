#include "kiln/element.h"

#include "support/arguments.h"
#include "support/memory.h"

#include <math.h>

static const KilnElementInfo elements[KILN_ELEMENT_COUNT] = {
    [KILN_I1] = {"i1", 1, true},         [KILN_I8] = {"i8", 1},
    [KILN_U8] = {"u8", 1, true},         [KILN_I16] = {"i16", 2},
    [KILN_U16] = {"u16", 2, true},       [KILN_I32] = {"i32", 4},
    [KILN_U32] = {"u32", 4, true},       [KILN_I64] = {"i64", 8},
    [KILN_U64] = {"u64", 8, true},       [KILN_F16] = {"f16", 2, false, 11},
    [KILN_BF16] = {"bf16", 2, false, 8}, [KILN_F32] = {"f32", 4, false, 24},
    [KILN_F64] = {"f64", 8, false, 53},
};

static const KilnMatmulTypeInfo matmul_types[KILN_MATMUL_TYPE_COUNT] = {
    [KILN_F32F32F32] = {"f32f32f32", KILN_F32, KILN_F32, KILN_F32},
    [KILN_F16F16F32] = {"f16f16f32", KILN_F16, KILN_F16, KILN_F32},
    [KILN_F16F16F16] = {"f16f16f16", KILN_F16, KILN_F16, KILN_F16},
    [KILN_BF16BF16F32] = {"bf16bf16f32", KILN_BF16, KILN_BF16, KILN_F32},
    [KILN_I8I8I32] = {"i8i8i32", KILN_I8, KILN_I8, KILN_I32},
    [KILN_U8U8U32] = {"u8u8u32", KILN_U8, KILN_U8, KILN_U32},
    [KILN_I16I16I32] = {"i16i16i32", KILN_I16, KILN_I16, KILN_I32},
    [KILN_I32I32I32] = {"i32i32i32", KILN_I32, KILN_I32, KILN_I32},
};

const KilnElementInfo *kiln_element_info(KilnElement element) {
  return &elements[element];
}

const KilnMatmulTypeInfo *kiln_matmul_type_info(KilnMatmulType type) {
  return &matmul_types[type];
}

KilnStatus kiln_matmul_type_parse(const char *name, KilnMatmulType *out_type) {
  KILN_REFUSE_NULL(name);
  KILN_REFUSE_NULL(out_type);
  char known[KILN_MATMUL_TYPE_COUNT * 16], *end = known;
  for (int type = 0; type < KILN_MATMUL_TYPE_COUNT; type++) {
    if (strcmp(name, matmul_types[type].name) == 0) {
      *out_type = (KilnMatmulType)type;
      return KILN_OK;
    }
    end = stpcpy(stpcpy(end, type ? ", " : ""), matmul_types[type].name);
  }
  return kiln_error("unknown type '%s'; the types are %s", name, known);
}

typedef union {
  float value;
  uint32_t bits;
} FloatBits;

// Rounds in double first: going through float would round twice.
static uint16_t round_to_bf16(double value) {
  if (isfinite(value) && value != 0) {
    int last_place = (int)fmax(ilogb(value), -126) - 7;
    value = ldexp(nearbyint(ldexp(value, -last_place)), last_place);
  }
  return (uint16_t)((FloatBits){.value = (float)value}.bits >> 16);
}

int64_t kiln_element_load_integer(KilnElement element, const void *data, int64_t index) {
  bool is_unsigned = elements[element].is_unsigned;
  switch (elements[element].bytes) {
  case 1: {
    uint8_t byte = ((const uint8_t *)data)[index];
    if (element == KILN_I1)
      return byte & 1;
    return is_unsigned ? byte : (byte ^ 0x80) - 0x80;
  }
  case 2:
    return is_unsigned ? ((const uint16_t *)data)[index] : ((const int16_t *)data)[index];
  case 4:
    return is_unsigned ? (int64_t)((const uint32_t *)data)[index] : ((const int32_t *)data)[index];
  default:
    return ((const int64_t *)data)[index];
  }
}

void kiln_element_store_integer(KilnElement element, void *data, int64_t index, int64_t value) {
  switch (elements[element].bytes) {
  case 1:
    ((uint8_t *)data)[index] = (uint8_t)(element == KILN_I1 ? value & 1 : value);
    break;
  case 2:
    ((uint16_t *)data)[index] = (uint16_t)value;
    break;
  case 4:
    ((uint32_t *)data)[index] = (uint32_t)value;
    break;
  default:
    ((int64_t *)data)[index] = value;
  }
}

double kiln_element_load(KilnElement element, const void *data, int64_t index) {
  switch (element) {
  case KILN_F16:
    return (float)((const _Float16 *)data)[index];
  case KILN_BF16:
    return (FloatBits){.bits = (uint32_t)((const uint16_t *)data)[index] << 16}.value;
  case KILN_F32:
    return ((const float *)data)[index];
  case KILN_F64:
    return ((const double *)data)[index];
  case KILN_U64:
    return (double)((const uint64_t *)data)[index];
  default:
    return (double)kiln_element_load_integer(element, data, index);
  }
}

void kiln_element_store(KilnElement element, void *data, int64_t index, double value) {
  switch (element) {
  case KILN_F16:
    ((_Float16 *)data)[index] = (_Float16)value;
    break;
  case KILN_BF16:
    ((uint16_t *)data)[index] = round_to_bf16(value);
    break;
  case KILN_F32:
    ((float *)data)[index] = (float)value;
    break;
  case KILN_F64:
    ((double *)data)[index] = value;
    break;
  default:
    kiln_element_store_integer(element, data, index, (int64_t)value);
  }
}
