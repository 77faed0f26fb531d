#include "ir/memref.h"

#include "ir/arith.h"

#include <mlir-c/AffineMap.h>
#include <stdckdint.h>

bool kiln_layout_of(MlirType type, KilnLayout *out_layout) {
  if (!mlirTypeIsAMemRef(type) || mlirShapedTypeGetRank(type) > KILN_MAX_RANK)
    return false;
  *out_layout = (KilnLayout){(int)mlirShapedTypeGetRank(type)};
  for (int dim = 0; dim < out_layout->rank; dim++)
    out_layout->sizes[dim] = mlirShapedTypeGetDimSize(type, dim);
  if (!kiln_memref_is_plain(type))
    return mlirLogicalResultIsSuccess(
        mlirMemRefTypeGetStridesAndOffset(type, out_layout->strides, &out_layout->offset));
  // Upstream calls the strides of an empty memref dynamic.
  int64_t stride = 1;
  for (int dim = out_layout->rank - 1; dim >= 0; dim--) {
    out_layout->strides[dim] = stride;
    if (stride == KILN_DYNAMIC || out_layout->sizes[dim] == KILN_DYNAMIC ||
        ckd_mul(&stride, stride, out_layout->sizes[dim]))
      stride = KILN_DYNAMIC;
  }
  return true;
}

bool kiln_layout_is_static(const KilnLayout *layout) {
  bool is_static = layout->offset != KILN_DYNAMIC;
  for (int dim = 0; dim < layout->rank; dim++)
    is_static &= layout->sizes[dim] != KILN_DYNAMIC && layout->strides[dim] != KILN_DYNAMIC;
  return is_static;
}

int64_t kiln_layout_end(const KilnLayout *layout) {
  int64_t last = layout->offset, reach;
  bool overflows = false;
  for (int dim = 0; dim < layout->rank; dim++) {
    if (!layout->sizes[dim])
      return 0;
    if (layout->strides[dim] > 0)
      overflows |= ckd_mul(&reach, layout->sizes[dim] - 1, layout->strides[dim]) ||
                   ckd_add(&last, last, reach);
  }
  return overflows || last == INT64_MAX ? INT64_MAX : last + 1;
}

bool kiln_layout_is_dense(const KilnLayout *layout) {
  int64_t stride = 1;
  for (int dim = layout->rank - 1; dim >= 0; stride *= layout->sizes[dim--])
    if (layout->sizes[dim] != 1 && layout->strides[dim] != stride)
      return false;
  return true;
}

bool kiln_memref_is_plain(MlirType type) {
  if (!mlirTypeIsAMemRef(type))
    return false;
  MlirAttribute layout = mlirMemRefTypeGetLayout(type);
  return mlirAttributeIsAAffineMap(layout) &&
         mlirAffineMapIsIdentity(mlirAffineMapAttrGetValue(layout));
}

MlirType kiln_memref_type(MlirType element, const KilnLayout *layout) {
  MlirAttribute strided = {nullptr};
  if (layout->offset != 0 || !kiln_layout_is_dense(layout))
    strided = mlirStridedLayoutAttrGet(mlirTypeGetContext(element), layout->offset, layout->rank,
                                       layout->strides);
  return mlirMemRefTypeGet(element, layout->rank, layout->sizes, strided, mlirAttributeGetNull());
}

bool kiln_op_is_view(MlirOperation op) {
  return kiln_op_is(op, "memref.subview|memref.cast|memref.reinterpret_cast|memref.view|"
                        "memref.expand_shape|memref.collapse_shape|memref.transpose|memref.reshape|"
                        "memref.extract_strided_metadata|memref.assume_alignment|"
                        "memref.memory_space_cast|vector.type_cast");
}

MlirValue kiln_memref_root(MlirValue value) {
  while (kiln_op_is_view(kiln_definer(value)))
    value = kiln_operand(kiln_definer(value), 0);
  return value;
}

void kiln_erase_memref(MlirValue memref) {
  while (mlirValueGetFirstUse(memref).ptr) {
    MlirOperation user = mlirOpOperandGetOwner(mlirValueGetFirstUse(memref));
    if (kiln_op_is_view(user))
      kiln_erase_memref(kiln_result(user));
    else
      mlirOperationDestroy(user);
  }
  mlirOperationDestroy(kiln_definer(memref));
}

static bool is_function_argument(MlirValue value) {
  if (!mlirValueIsABlockArgument(value))
    return false;
  MlirBlock block = mlirBlockArgumentGetOwner(value);
  MlirOperation owner = mlirBlockGetParentOperation(block);
  return kiln_op_is(owner, "func.func") && mlirBlockEqual(block, kiln_body(owner));
}

bool kiln_memrefs_are_distinct(MlirValue a, MlirValue b) {
  MlirValue roots[] = {kiln_memref_root(a), kiln_memref_root(b)};
  int fresh = 0, known = 0;
  for (int i = 0; i < 2; i++) {
    fresh += kiln_op_is(kiln_definer(roots[i]), "memref.alloc|memref.alloca");
    known +=
        kiln_op_is(kiln_definer(roots[i]), "memref.get_global") || is_function_argument(roots[i]);
  }
  return !mlirValueEqual(roots[0], roots[1]) && fresh && fresh + known == 2;
}

KilnLayoutValues kiln_build_layout_values(KilnBuilder *b, MlirValue memref) {
  MlirType type = kiln_type_of(memref);
  KilnLayout layout = {};
  kiln_layout_of(type, &layout);
  int rank = layout.rank;
  MlirOperation metadata = {nullptr};
  if (!kiln_layout_is_static(&layout)) {
    MlirType types[2 + 2 * KILN_MAX_RANK] = {mlirMemRefTypeContiguousGet(
        kiln_element_type(type), 0, nullptr, mlirMemRefTypeGetMemorySpace(type))};
    for (int i = 1; i < 2 + 2 * rank; i++)
      types[i] = kiln_index_type(b);
    metadata = kiln_build(b, "memref.extract_strided_metadata", {&memref, 1},
                          {types, 2 + 2 * (size_t)rank});
  }
  KilnLayoutValues values = {rank};
  for (int i = 0; i <= 2 * rank; i++) {
    int64_t known = !i          ? layout.offset
                    : i <= rank ? layout.sizes[i - 1]
                                : layout.strides[i - 1 - rank];
    *(!i          ? &values.offset
      : i <= rank ? &values.sizes[i - 1]
                  : &values.strides[i - 1 - rank]) =
        known == KILN_DYNAMIC ? mlirOperationGetResult(metadata, i + 1) : kiln_index(b, known);
  }
  return values;
}

MlirValue kiln_build_view(KilnBuilder *b, MlirValue base, MlirType type,
                          const KilnLayoutValues *layout) {
  KilnLayout known = {};
  kiln_layout_of(type, &known);
  MlirValue operands[2 + 2 * KILN_MAX_RANK] = {base};
  const struct {
    int count;
    const int64_t *known;
    const MlirValue *values;
  } groups[] = {{1, &known.offset, &layout->offset},
                {known.rank, known.sizes, layout->sizes},
                {known.rank, known.strides, layout->strides}};
  size_t count = 1;
  int32_t dynamic[3] = {};
  MlirAttribute statics[3];
  for (int group = 0; group < 3; group++) {
    statics[group] = mlirDenseI64ArrayGet(b->context, groups[group].count, groups[group].known);
    for (int i = 0; i < groups[group].count; i++) {
      if (groups[group].known[i] == KILN_DYNAMIC) {
        operands[count++] = groups[group].values[i];
        dynamic[group]++;
      }
    }
  }
  return kiln_result(
      kiln_build(b, "memref.reinterpret_cast", {operands, count}, {&type, 1},
                 KILN_ATTRS({"static_offsets", statics[0]}, {"static_sizes", statics[1]},
                            {"static_strides", statics[2]},
                            KILN_SEGMENTS(b, 1, dynamic[0], dynamic[1], dynamic[2]))));
}

static MlirValue bound(KilnBuilder *b, const char *op, MlirValue x) {
  int64_t constant;
  if (!kiln_constant_of(x, &constant))
    return kiln_binary(b, op, x, kiln_index(b, 0));
  return (constant < 0) == (strcmp(op, "arith.minsi") == 0) ? x : kiln_index(b, 0);
}

void kiln_build_byte_span(KilnBuilder *b, MlirValue memref, const KilnLayoutValues *layout,
                          MlirValue *out_begin, MlirValue *out_end) {
  MlirValue begin = layout->offset, end = kiln_plus(b, begin, 1);
  MlirValue scale = kiln_index(b, kiln_type_bytes(kiln_element_type(kiln_type_of(memref))));
  for (int dim = 0; dim < layout->rank; dim++) {
    MlirValue reach = kiln_mul(b, kiln_plus(b, layout->sizes[dim], -1), layout->strides[dim]);
    begin = kiln_add(b, begin, bound(b, "arith.minsi", reach));
    end = kiln_add(b, end, bound(b, "arith.maxsi", reach));
    scale = kiln_mul(b, scale, kiln_at_most(b, layout->sizes[dim], 1));
  }
  *out_begin = kiln_mul(b, begin, scale);
  *out_end = kiln_mul(b, end, scale);
}

MlirValue kiln_build_base_address(KilnBuilder *b, MlirValue memref) {
  return kiln_value(b, "memref.extract_aligned_pointer_as_index", kiln_index_type(b), memref);
}

MlirValue kiln_build_address(KilnBuilder *b, MlirValue memref, MlirValue offset) {
  return kiln_scale_add(b, offset, kiln_type_bytes(kiln_element_type(kiln_type_of(memref))),
                        kiln_build_base_address(b, memref));
}

MlirValue kiln_build_size(KilnBuilder *b, MlirValue shaped, int64_t dim) {
  MlirType type = kiln_type_of(shaped);
  if (mlirShapedTypeHasRank(type) && !mlirShapedTypeIsDynamicDim(type, dim))
    return kiln_index(b, mlirShapedTypeGetDimSize(type, dim));
  if (kiln_op_is(kiln_definer(shaped), "memref.alloc")) {
    intptr_t operand = 0;
    for (int64_t earlier = 0; earlier < dim; earlier++)
      operand += mlirShapedTypeIsDynamicDim(type, earlier);
    return kiln_operand(kiln_definer(shaped), operand);
  }
  return kiln_value(b, mlirTypeIsATensor(type) ? "tensor.dim" : "memref.dim", kiln_index_type(b),
                    shaped, kiln_index(b, dim));
}

MlirValue kiln_build_expanded_size(KilnBuilder *b, MlirOperation op, int64_t dim) {
  MlirAttribute sizes = kiln_attr(op, "static_output_shape");
  intptr_t operand = 1;
  for (int64_t earlier = 0; earlier < dim; earlier++)
    operand += mlirDenseI64ArrayGetElement(sizes, earlier) == KILN_DYNAMIC;
  int64_t size = mlirDenseI64ArrayGetElement(sizes, dim);
  return size == KILN_DYNAMIC ? kiln_operand(op, operand) : kiln_index(b, size);
}

MlirValue kiln_build_alloc_like(KilnBuilder *b, MlirValue shaped, MlirType element) {
  MlirType like = kiln_type_of(shaped);
  int64_t sizes[KILN_MAX_RANK];
  MlirValue dynamic[KILN_MAX_RANK];
  int32_t count = 0;
  for (int dim = 0; dim < mlirShapedTypeGetRank(like); dim++) {
    sizes[dim] = mlirShapedTypeGetDimSize(like, dim);
    if (sizes[dim] == KILN_DYNAMIC)
      dynamic[count++] = kiln_build_size(b, shaped, dim);
  }
  MlirType type = mlirMemRefTypeContiguousGet(element, mlirShapedTypeGetRank(like), sizes,
                                              mlirAttributeGetNull());
  return kiln_result(kiln_build(b, "memref.alloc", {dynamic, (size_t)count}, {&type, 1},
                                KILN_ATTRS(KILN_SEGMENTS(b, count, 0))));
}

MlirValue kiln_build_alloc(KilnBuilder *b, MlirType element, int64_t count, bool in_workgroup) {
  MlirAttribute space =
      in_workgroup ? kiln_parse_attr(b, "#gpu.address_space<workgroup>") : mlirAttributeGetNull();
  return kiln_result(
      kiln_build(b, "memref.alloc",
                 .results = KILN_TYPES(mlirMemRefTypeContiguousGet(element, 1, &count, space)),
                 .attrs = KILN_ATTRS(KILN_SEGMENTS(b, 0, 0))));
}

MlirValue kiln_build_vector_load(KilnBuilder *b, MlirValue memref, MlirValue index, int64_t count) {
  MlirType type = kiln_vector_type(count, kiln_element_type(kiln_type_of(memref)));
  return kiln_value(b, "vector.load", type, memref, index);
}

void kiln_build_vector_store(KilnBuilder *b, MlirValue memref, MlirValue index, MlirValue vector) {
  kiln_build(b, "vector.store", KILN_VALUES(vector, memref, index));
}

void kiln_build_load(KilnBuilder *b, MlirValue memref, MlirValue index, int64_t count,
                     MlirValue *out_elements) {
  if (count == 1) {
    *out_elements =
        kiln_value(b, "memref.load", kiln_element_type(kiln_type_of(memref)), memref, index);
    return;
  }
  MlirValue vector = kiln_build_vector_load(b, memref, index, count);
  for (int64_t i = 0; i < count; i++)
    out_elements[i] = kiln_extract(b, vector, i);
}

void kiln_build_store(KilnBuilder *b, MlirValue memref, MlirValue index, int64_t count,
                      const MlirValue *elements) {
  if (count == 1)
    kiln_build(b, "memref.store", KILN_VALUES(*elements, memref, index));
  else
    kiln_build_vector_store(b, memref, index, kiln_vector(b, elements, count));
}
