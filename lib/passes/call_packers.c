// kiln-call-packers: replaces each linalg.pack and linalg.unpack that tiles both dimensions of a
// matrix by a call of the micro-kernel. Upstream cannot bufferize these ops, so this comes first.
//
//   %t = linalg.pack %m into %empty  ->  %tiles = memref.alloc()
//                                        call @kiln_pack(to_buffer(%m), %tiles, %padding)
//                                        %t = bufferization.to_tensor %tiles
#include "passes/cpu_passes.h"

#include "ir/function.h"
#include "ir/memref.h"
#include "passes/host_calls.h"

static bool is_swap(MlirOperation op, const char *name) {
  MlirAttribute order = kiln_attr(op, name);
  return order.ptr && mlirDenseArrayGetNumElements(order) && mlirDenseI64ArrayGetElement(order, 0);
}

// The call stands in a function of its own, so that later passes see the buffers being used.
// It passes a KilnPackRecord.
static const char *build_caller(KilnHost *host, MlirOperation op, KilnElement element,
                                KilnTypes types) {
  const bool packs = kiln_op_is(op, "linalg.pack"), swaps_inner = is_swap(op, "inner_dims_pos");
  KilnBuilder b = kiln_builder_at_end(kiln_body(host->module), mlirOperationGetLocation(op));
  MlirOperation function =
      kiln_build_function(&b, packs ? "kiln_pack" : "kiln_unpack", types, (KilnTypes){}, false);
  kiln_set_attr(function, "sym_visibility", kiln_text_attr(&b, "private"));
  mlirSymbolTableInsert(host->symbols, function);

  b = kiln_builder_at_end(kiln_body(function), b.location);
  MlirValue matrix = mlirBlockGetArgument(b.block, !packs),
            tiles = mlirBlockGetArgument(b.block, packs);
  KilnLayoutValues plain = kiln_build_layout_values(&b, matrix);
  KilnLayoutValues tiled = kiln_build_layout_values(&b, tiles);
  MlirValue padding = types.count > 2 ? mlirBlockGetArgument(b.block, 2) : kiln_index(&b, 0);
  MlirValue record = kiln_host_words(
      &b,
      KILN_VALUES(kiln_index(&b, packs), kiln_index(&b, element), padding, plain.sizes[0],
                  plain.sizes[1], tiled.sizes[2 + swaps_inner], tiled.sizes[3 - swaps_inner],
                  kiln_index(&b, is_swap(op, "outer_dims_perm")), kiln_index(&b, swaps_inner),
                  kiln_build_address(&b, matrix, plain.offset), plain.strides[0], plain.strides[1],
                  kiln_build_address(&b, tiles, tiled.offset), tiled.strides[0]));
  kiln_host_call(host, &b, "pack", KILN_VALUES(record));
  kiln_build(&b, "func.return", .regions = 0);
  return kiln_symbol_name(function);
}

static MlirValue build_buffer(KilnBuilder *b, MlirValue tensor) {
  MlirType type = kiln_type_of(tensor);
  int64_t sizes[4];
  for (int dim = 0; dim < mlirShapedTypeGetRank(type); dim++)
    sizes[dim] = mlirShapedTypeGetDimSize(type, dim);
  type = mlirMemRefTypeContiguousGet(kiln_element_type(type), mlirShapedTypeGetRank(type), sizes,
                                     mlirAttributeGetNull());
  return kiln_result(kiln_build(b, "bufferization.to_buffer", {&tensor, 1}, {&type, 1},
                                KILN_ATTRS({"read_only", mlirUnitAttrGet(b->context)})));
}

static KilnStatus call_packer(MlirOperation op, void *host) {
  const bool packs = kiln_op_is(op, "linalg.pack");
  MlirType matrix = kiln_type_of(kiln_operand(op, !packs)),
           tiles = kiln_type_of(kiln_operand(op, packs));
  KilnElement element;
  if (!kiln_is_host_code(op) || !mlirTypeIsATensor(matrix) || mlirShapedTypeGetRank(matrix) != 2 ||
      mlirShapedTypeGetRank(tiles) != 4 ||
      !kiln_element_for_type(kiln_element_type(matrix), &element))
    return KILN_OK;
  KilnBuilder b = kiln_builder_before(op);
  MlirValue target = kiln_build_alloc_like(&b, kiln_operand(op, 1), kiln_element_type(matrix));
  // The alignment marks it as a temporary of bufferization, which is freed after its last use.
  kiln_set_attr(kiln_definer(target), "alignment", kiln_int_attr(&b, 64, 64));
  const size_t count = packs && kiln_segment_size(op, 2) ? 3 : 2;
  MlirValue arguments[3] = {build_buffer(&b, kiln_operand(op, 0)), target,
                            kiln_operand(op, (intptr_t)count - 1)};
  MlirType types[3];
  for (size_t i = 0; i < count; i++)
    types[i] = kiln_type_of(arguments[i]);
  kiln_build_call(&b, build_caller(host, op, element, (KilnTypes){types, count}),
                  (KilnValues){arguments, count}, (KilnTypes){});
  MlirAttribute unit = mlirUnitAttrGet(b.context);
  kiln_replace(op, kiln_result(kiln_build(&b, "bufferization.to_tensor", {&target, 1},
                                          KILN_TYPES(kiln_type_of(kiln_result(op))),
                                          KILN_ATTRS({"restrict", unit}, {"writable", unit}))));
  return KILN_OK;
}

KilnStatus kiln_call_packers(const KilnPassCall *call) {
  KilnHost host = kiln_host_open(call->root);
  KilnStatus status =
      kiln_rewrite_each(call->root, "linalg.pack|linalg.unpack", call_packer, &host);
  kiln_host_close(&host);
  return status;
}
