// Element types, and the operand type triples of a matmul.
#ifndef KILN_ELEMENT_H
#define KILN_ELEMENT_H

#include "kiln/status.h"

#include <stddef.h>
#include <stdint.h>

typedef enum {
  KILN_I1, // One byte in memory.
  KILN_I8,
  KILN_U8,
  KILN_I16,
  KILN_U16,
  KILN_I32,
  KILN_U32,
  KILN_I64,
  KILN_U64,
  KILN_F16,
  KILN_BF16,
  KILN_F32,
  KILN_F64,
  KILN_ELEMENT_COUNT
} KilnElement;

typedef struct {
  const char *name;
  int bytes;
  bool is_unsigned;
  int precision; // Significand bits of a float; 0 for an integer.
} KilnElementInfo;

const KilnElementInfo *kiln_element_info(KilnElement element);

static inline int kiln_element_bytes(KilnElement element) {
  return kiln_element_info(element)->bytes;
}

static inline bool kiln_element_is_float(KilnElement element) {
  return kiln_element_info(element)->precision != 0;
}

// Read and write element `index` of `data`. Floats round to nearest even, and integers wrap.
double kiln_element_load(KilnElement element, const void *data, int64_t index);
void kiln_element_store(KilnElement element, void *data, int64_t index, double value);
int64_t kiln_element_load_integer(KilnElement element, const void *data, int64_t index);
void kiln_element_store_integer(KilnElement element, void *data, int64_t index, int64_t value);

typedef enum {
  KILN_F32F32F32,
  KILN_F16F16F32,
  KILN_F16F16F16,
  KILN_BF16BF16F32,
  KILN_I8I8I32,
  KILN_U8U8U32,
  KILN_I16I16I32,
  KILN_I32I32I32,
  KILN_MATMUL_TYPE_COUNT
} KilnMatmulType;

typedef struct {
  const char *name;
  KilnElement lhs, rhs, result;
} KilnMatmulTypeInfo;

const KilnMatmulTypeInfo *kiln_matmul_type_info(KilnMatmulType type);
KilnStatus kiln_matmul_type_parse(const char *name, KilnMatmulType *out_type);

#endif
