// kiln-lower-launches: turns launches, and dispatches with dynamic types, into calls of the direct
// API. A kernel's SPIR-V goes into its image global later.
//
//   gpu.launch_func @m::@k args(%a, %n)  ->  %record = {@k_image, grid, block, range of %a, %n}
//                                            call @kiln_context_launch(%context, %record)
#include "passes/passes.h"

#include "codegen/box.h"
#include "kiln/context.h"
#include "passes/host_calls.h"
#include "passes/kernel_interface.h"

typedef struct {
  const KilnPassCall *call;
  KilnHost host;
} Lowering;

static void append_binding(KilnBuilder *b, MlirValue memref, const KilnLayoutValues *layout,
                           KilnAccess access, KilnValueList *words) {
  MlirValue begin = kiln_index(b, 0), end = begin;
  if (access)
    kiln_build_byte_span(b, memref, layout, &begin, &end);
  KILN_APPEND(*words, kiln_build_base_address(b, memref));
  KILN_APPEND(*words, begin);
  KILN_APPEND(*words, end);
  KILN_APPEND(*words, kiln_index(b, access));
}

static void append_dynamic_layout(MlirType type, const KilnLayoutValues *values,
                                  KilnValueList *words) {
  KilnLayout layout = {};
  kiln_layout_of(type, &layout);
  if (layout.offset == KILN_DYNAMIC)
    KILN_APPEND(*words, values->offset);
  for (int dim = 0; dim < layout.rank; dim++)
    if (layout.sizes[dim] == KILN_DYNAMIC)
      KILN_APPEND(*words, values->sizes[dim]);
  for (int dim = 0; dim < layout.rank; dim++)
    if (layout.strides[dim] == KILN_DYNAMIC)
      KILN_APPEND(*words, values->strides[dim]);
}

static KilnAccess access_of(MlirOperation kernel, intptr_t argument, MlirValue passed) {
  KilnAccess access = kiln_memref_access(mlirBlockGetArgument(kiln_body(kernel), argument));
  MlirOperation view = kiln_definer(passed);
  if (access == KILN_ACCESS_READ && kiln_has_attr(kernel, KILN_GENERATED))
    return access | KILN_ACCESS_SNAPSHOT;
  if (access & KILN_ACCESS_WRITE && view.ptr && kiln_has_attr(view, KILN_OVERWRITE))
    return KILN_ACCESS_WRITE | KILN_ACCESS_OVERWRITE;
  return access;
}

static bool is_scalar(MlirType type) {
  return kiln_type_bits(type) && kiln_type_bits(type) <= 64;
}

static MlirValue fits_in_word(KilnBuilder *b, MlirValue index) {
  return kiln_below(b, kiln_plus(b, index, -(int64_t)INT32_MIN), (int64_t)1 << 32);
}

static void require(KilnBuilder *b, MlirValue condition, const char *message) {
  kiln_build(b, "cf.assert", {&condition, 1},
             .attrs = KILN_ATTRS({"msg", kiln_text_attr(b, message)}));
}

// A memref's layout travels in signed words, and SPIR-V's subscripts are signed words too.
static KilnStatus check_reach(KilnBuilder *b, MlirOperation launch, MlirValue memref,
                              KilnValues layout_words, MlirValue end) {
  static const char message[] = "a kernel's memref must end within 2^31 elements of its "
                                "allocation's start, with sizes and strides below 2^31";
  MlirType item = kiln_element_type(kiln_type_of(memref));
  int64_t bytes = kiln_type_bytes(kiln_element_type(item));
  KilnLayout layout = {};
  kiln_layout_of(kiln_type_of(memref), &layout);
  if (kiln_layout_is_static(&layout))
    return kiln_layout_end(&layout) > (bytes << 31) / kiln_type_bytes(item)
               ? kiln_op_error(launch, "%s", message)
               : KILN_OK;
  MlirValue fits = kiln_compare(b, "sle", end, kiln_index(b, bytes << 31));
  for (size_t i = 0; i < layout_words.count; i++)
    fits = kiln_and(b, fits, fits_in_word(b, layout_words.items[i]));
  require(b, fits, message);
  return KILN_OK;
}

static void append_scalar(KilnBuilder *b, const KilnDeviceInfo *device, MlirValue value,
                          KilnValueList *constants) {
  if (mlirTypeIsAIndex(kiln_type_of(value)) && !kiln_device_has(device, KILN_FEATURE_I64))
    require(b, fits_in_word(b, value), KILN_INDEX_TOO_WIDE);
  MlirValue bits = kiln_host_bits(b, value);
  KILN_APPEND(*constants, bits);
  if (kiln_argument_words(kiln_type_of(value)) == 2)
    KILN_APPEND(*constants, kiln_div(b, bits, (int64_t)1 << 32));
}

static KilnStatus pass_arguments(KilnBuilder *b, const KilnDeviceInfo *device, MlirOperation launch,
                                 MlirOperation kernel, KilnValueList *bindings,
                                 KilnValueList *constants) {
  for (int i = 0; kiln_has_attr(kernel, KILN_SPLITS_GRID) && i < KILN_GRID_OFFSET_WORDS; i++)
    KILN_APPEND(*constants, kiln_index(b, 0));
  for (intptr_t i = 0; i < kiln_kernel_argument_count(kernel); i++) {
    MlirValue value = kiln_operand(launch, kiln_segment_start(launch, 11) + i);
    MlirType type = kiln_type_of(value);
    KilnLayout known;
    if (kiln_layout_of(type, &known) && kiln_type_bytes(kiln_element_type(type))) {
      KilnLayoutValues layout = kiln_build_layout_values(b, value);
      append_binding(b, value, &layout, access_of(kernel, i, value), bindings);
      size_t first = constants->count;
      append_dynamic_layout(type, &layout, constants);
      KILN_TRY(check_reach(b, launch, value,
                           (KilnValues){constants->items + first, constants->count - first},
                           bindings->items[bindings->count - 2]));
    } else if (is_scalar(type)) {
      append_scalar(b, device, value, constants);
    } else if (mlirTypeIsAVector(type) && !mlirVectorTypeIsScalable(type) &&
               is_scalar(kiln_element_type(type)) && kiln_shape_count(type) <= KILN_MAX_VECTOR) {
      value = kiln_value(b, "vector.shape_cast",
                         kiln_vector_type(kiln_shape_count(type), kiln_element_type(type)), value);
      for (int64_t element = 0; element < kiln_shape_count(type); element++)
        append_scalar(b, device, kiln_extract(b, value, element), constants);
    } else {
      return kiln_type_error(
          launch, "a kernel takes scalars, vectors and ranked, strided memrefs, not", type);
    }
  }
  return KILN_OK;
}

static int64_t flags_of(MlirOperation kernel, const KilnDeviceInfo *device) {
  MlirOperation subgroup_op = kiln_find(
      kernel, "gpu.subgroup_*|gpu.lane_id|gpu.num_subgroups|gpu.shuffle|spirv.KHR.*|spirv.Group*");
  return (kiln_is_trusted(kernel) ? KILN_LAUNCH_TRUSTED : 0) |
         (subgroup_op.ptr ? KILN_LAUNCH_FIXED_SUBGROUP : 0) |
         (kiln_has_attr(kernel, KILN_SPLITS_GRID) ? KILN_LAUNCH_SPLITS_GRID : 0) |
         (kiln_constants_in_buffer(kernel, device) ? KILN_LAUNCH_CONSTANTS_IN_BUFFER : 0);
}

static MlirOperation image_of(KilnHost *host, MlirOperation kernel) {
  if (!kiln_has_attr(kernel, KILN_IMAGE)) {
    MlirOperation image = kiln_host_add_bytes(host, "kiln_image", "", 1);
    kiln_set_attr(kernel, KILN_IMAGE, kiln_attr(image, "sym_name"));
  }
  return mlirSymbolTableLookup(host->symbols,
                               kiln_string(kiln_attr_text(kiln_attr(kernel, KILN_IMAGE))));
}

static KilnStatus lower_launch(MlirOperation launch, void *user) {
  Lowering *lowering = user;
  KilnHost *host = &lowering->host;
  MlirOperation kernel = kiln_launched_kernel(host->symbols, launch);
  if (!kernel.ptr)
    return KILN_OK;
  const KilnDeviceInfo *device;
  KILN_TRY(kiln_pass_device(lowering->call, launch, &device));
  KilnBuilder b = kiln_builder_before(launch);
  KilnValueList bindings = {}, constants = {}, record = {};
  KilnStatus status = pass_arguments(&b, device, launch, kernel, &bindings, &constants);
  if (!status) {
    MlirValue header[] = {kiln_host_address(&b, image_of(host, kernel)),
                          kiln_host_text(host, &b, kiln_symbol_name(kernel)),
                          kiln_host_location(host, &b, launch),
                          kiln_index(&b, flags_of(kernel, device)),
                          kiln_index(&b, (int64_t)bindings.count / 4),
                          kiln_index(&b, (int64_t)constants.count)};
    for (size_t i = 0; i < KILN_COUNT(header); i++)
      KILN_APPEND(record, header[i]);
    for (int i = 0; i < 6; i++)
      KILN_APPEND(record, kiln_operand(launch, i));
    KILN_EACH (word, bindings)
      KILN_APPEND(record, *word);
    KILN_EACH (word, constants)
      KILN_APPEND(record, *word);
    kiln_host_call(host, &b, "launch", KILN_VALUES(kiln_host_words(&b, KILN_LIST_VALUES(record))));
    mlirOperationDestroy(launch);
  }
  free(record.items);
  free(constants.items);
  free(bindings.items);
  return status;
}

static KilnStatus lower_dynamic_dispatch(MlirOperation function, void *user) {
  Lowering *lowering = user;
  if (!kiln_has_attr(function, KILN_DYNAMIC_DISPATCH))
    return KILN_OK;
  const KilnDeviceInfo *device;
  KILN_TRY(kiln_pass_device(lowering->call, function, &device));
  kiln_remove_attr(function, KILN_DYNAMIC_DISPATCH);
  kiln_remove_attr(function, KILN_USER_INDICES);
  // Printed while it stands in the module, its aliases would be used but not defined.
  MlirOperation alone = mlirOperationClone(function);
  char *source = kiln_op_text(alone, true);
  mlirOperationDestroy(alone);
  MlirBlock body = kiln_body(function);
  KilnOpList old = {};
  KILN_EACH_OP (op, body)
    if (op_next.ptr)
      KILN_APPEND(old, op);
  for (size_t i = old.count; i-- > 0;)
    mlirOperationDestroy(old.items[i]);
  KilnBuilder b = kiln_builder_at_start(body, mlirOperationGetLocation(function));
  KilnValueList words = {};
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); i++) {
    MlirValue argument = mlirBlockGetArgument(body, i);
    if (!mlirTypeIsAMemRef(kiln_type_of(argument))) {
      KILN_APPEND(words, argument);
      continue;
    }
    KilnLayoutValues layout = kiln_build_layout_values(&b, argument);
    KILN_APPEND(words, kiln_build_base_address(&b, argument));
    KILN_APPEND(words, layout.offset);
    for (int j = 0; j < 2 * layout.rank; j++)
      KILN_APPEND(words, j < layout.rank ? layout.sizes[j] : layout.strides[j - layout.rank]);
  }
  kiln_host_call(&lowering->host, &b, "dispatch",
                 KILN_VALUES(kiln_host_text(&lowering->host, &b, source),
                             kiln_host_words(&b, KILN_LIST_VALUES(words))));
  free(words.items);
  free(old.items);
  free(source);
  return KILN_OK;
}

KilnStatus kiln_lower_launches(const KilnPassCall *call) {
  Lowering lowering = {call, kiln_host_open(call->root)};
  KilnStatus status = kiln_rewrite_each(call->root, "gpu.launch_func", lower_launch, &lowering);
  if (!status)
    status = kiln_rewrite_each(call->root, "func.func", lower_dynamic_dispatch, &lowering);
  kiln_host_close(&lowering.host);
  return status;
}
