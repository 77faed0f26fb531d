#include "passes/kernel_memory.h"

#include "ir/linalg.h"
#include "ir/spirv.h"
#include "passes/kernel_interface.h"
#include "passes/passes.h"
#include "support/integers.h"

static MlirValue word_constant(KilnBuilder *b, int64_t value) {
  return kiln_result(kiln_build(b, "spirv.Constant", .results = KILN_TYPES(kiln_int_type(b, 32)),
                                .attrs = KILN_ATTRS({"value", kiln_int_attr(b, 32, value)})));
}

static void decorate_buffer(const KilnKernelMemory *memory, const KilnRoot *root,
                            MlirOperation variable) {
  KilnBuilder b = kiln_builder_before(variable);
  kiln_set_attr(variable, "descriptor_set", kiln_int_attr(&b, 32, 0));
  kiln_set_attr(variable, "binding", kiln_int_attr(&b, 32, root->number));
  if (!kiln_has_attr(memory->kernel, KILN_GENERATED) || root->is_written) {
    // A user may pass one buffer twice, and any buffer has a variable for each width of access.
    kiln_set_flag(variable, "aliased");
  } else {
    kiln_set_flag(variable, "non_writable");
    kiln_set_flag(variable, "restrict");
  }
}

static MlirOperation declare_root(KilnKernelMemory *memory, KilnBuilder *b, const KilnRoot *root,
                                  MlirType item) {
  char *item_text = kiln_type_text(item), *name;
  int64_t bytes = kiln_type_bytes(item), count = kiln_max(kiln_ceil_div(root->bytes, bytes), 1);
  bool is_vector = mlirTypeIsAVector(item);
  if (is_vector)
    name = kiln_format("memory%d_words%d", root->number, (int)bytes / 4);
  else
    name = kiln_format("memory%d_%s", root->number, item_text);
  MlirOperation variable = kiln_lookup(kiln_parent(memory->kernel, "gpu.module"), name);
  if (!variable.ptr) {
    // Each buffer has a struct of its own. NVIDIA's driver spreads NonWritable to every variable of
    // a type, and then hoists loads above stores.
    MlirType pointee =
        kiln_root_is_buffer(root)
            ? kiln_parse_type(b, "!spirv.struct<%s_block, (!spirv.rtarray<%s, stride=%d> [0])>",
                              name, item_text, (int)bytes)
        : strcmp(root->storage, "PushConstant") == 0
            ? kiln_parse_type(b, "!spirv.struct<(!spirv.array<%d x i32, stride=4> [0])>",
                              (int)count)
            : kiln_parse_type(b, "!spirv.array<%d x %s>", (int)count, item_text);
    variable = kiln_declare_variable(b, name, kiln_pointer_type(b, pointee, root->storage));
    if (kiln_root_is_buffer(root))
      decorate_buffer(memory, root, variable);
  }
  free(name);
  free(item_text);
  return variable;
}

MlirValue kiln_root_pointer(KilnKernelMemory *memory, KilnBuilder *b, const KilnRoot *root,
                            MlirType item, MlirValue index, MlirValue part) {
  MlirValue operands[4] = {kiln_variable_address(b, declare_root(memory, b, root, item))};
  size_t count = 1;
  if (kiln_root_is_buffer(root) || strcmp(root->storage, "PushConstant") == 0)
    operands[count++] = word_constant(b, 0);
  operands[count++] = kiln_resize(b, index, kiln_int_type(b, 32), false);
  if (part.ptr)
    operands[count++] = kiln_resize(b, part, kiln_int_type(b, 32), false);
  MlirType pointer = kiln_pointer_type(b, part.ptr ? kiln_element_type(item) : item, root->storage);
  return kiln_result(kiln_build(b, "spirv.AccessChain", {operands, count}, {&pointer, 1}));
}

static KilnRoot *add_root(KilnKernelMemory *memory, const char *storage, int64_t bytes) {
  KilnRoot *root = KILN_NEW(KilnRoot, 1);
  *root = (KilnRoot){storage, (int)memory->roots.count, bytes};
  KILN_APPEND(memory->roots, root);
  return root;
}

void kiln_set_view(KilnKernelMemory *memory, MlirValue memref, KilnView view) {
  KilnView *copy = KILN_NEW(KilnView, 1);
  *copy = view;
  kiln_map_set(&memory->views, memref.ptr, copy);
}

KilnStatus kiln_find_view(const KilnKernelMemory *memory, MlirOperation user, MlirValue memref,
                          KilnView *out_view) {
  const KilnView *view = kiln_map_get(&memory->views, memref.ptr);
  MlirOperation source = kiln_definer(memref).ptr ? kiln_definer(memref) : user;
  if (!view)
    return kiln_op_error(source, "the memref of this '%s' is not supported in a kernel",
                         kiln_op_name(source));
  *out_view = *view;
  return KILN_OK;
}

// Takes the dynamic entries of a layout from `next`, offset first.
typedef MlirValue NextValue(void *user);

static KilnLayoutValues fill_layout(KilnBuilder *b, const KilnLayout *layout, NextValue *next,
                                    void *user) {
  KilnLayoutValues values = {layout->rank};
  values.offset = layout->offset == KILN_DYNAMIC ? next(user) : kiln_index(b, layout->offset);
  for (int dim = 0; dim < layout->rank; dim++)
    values.sizes[dim] =
        layout->sizes[dim] == KILN_DYNAMIC ? next(user) : kiln_index(b, layout->sizes[dim]);
  for (int dim = 0; dim < layout->rank; dim++)
    values.strides[dim] =
        layout->strides[dim] == KILN_DYNAMIC ? next(user) : kiln_index(b, layout->strides[dim]);
  return values;
}

typedef struct {
  KilnKernelMemory *memory;
  KilnBuilder b;
  const KilnRoot *root;
  int taken;
} Constants;

static MlirValue next_word(Constants *constants) {
  KilnBuilder *b = &constants->b;
  MlirType word = kiln_int_type(b, 32);
  return kiln_value(b, "spirv.Load", word,
                    kiln_root_pointer(constants->memory, b, constants->root, word,
                                      kiln_index(b, constants->taken++), (MlirValue){nullptr}));
}

static MlirValue next_index(void *user) {
  Constants *constants = user;
  return kiln_resize(&constants->b, next_word(constants), kiln_index_type(&constants->b), false);
}

static MlirValue next_scalar(Constants *constants, MlirType type) {
  KilnBuilder *b = &constants->b;
  MlirValue bits = next_word(constants);
  if (kiln_argument_words(type) == 2) {
    MlirValue words[] = {bits, next_word(constants)};
    if (!mlirTypeIsAIndex(type) || kiln_device_has(constants->memory->device, KILN_FEATURE_I64))
      bits =
          kiln_value(b, "spirv.Bitcast", kiln_int_type(b, 64), kiln_composite_vector(b, words, 2));
  }
  if (!mlirTypeIsAFloat(type))
    return kiln_resize(b, bits, type, false);
  return kiln_bitcast(b, kiln_resize(b, bits, kiln_int_type(b, kiln_type_bits(type)), false), type);
}

static MlirValue next_argument(Constants *constants, MlirType type) {
  if (!mlirTypeIsAVector(type))
    return next_scalar(constants, type);
  int64_t count = kiln_shape_count(type);
  MlirValue *elements = KILN_NEW(MlirValue, count);
  for (int64_t i = 0; i < count; i++)
    elements[i] = next_scalar(constants, kiln_element_type(type));
  MlirValue vector = kiln_vector(&constants->b, elements, count);
  free(elements);
  return kiln_value(&constants->b, "vector.shape_cast", type, vector);
}

static void offset_block_ids(Constants *constants) {
  MlirValue offsets[KILN_GRID_OFFSET_WORDS];
  for (int dim = 0; dim < KILN_GRID_OFFSET_WORDS; dim++)
    offsets[dim] = next_index(constants);
  KilnOpList ids = kiln_collect(constants->memory->kernel, "gpu.block_id");
  KILN_EACH (id, ids) {
    KilnBuilder b = kiln_builder_before(*id);
    kiln_replace(*id, kiln_add(&b, kiln_result(kiln_insert_clone(&b, *id)),
                               offsets[kiln_dimension_of(*id)]));
  }
  free(ids.items);
}

static void resolve_arguments(KilnKernelMemory *memory) {
  MlirOperation kernel = memory->kernel;
  MlirBlock body = kiln_body(kernel);
  intptr_t count = kiln_kernel_argument_count(kernel);
  for (intptr_t i = 0; i < count; i++)
    if (mlirTypeIsAMemRef(kiln_type_of(mlirBlockGetArgument(body, i))))
      add_root(memory, "StorageBuffer", 0);
  const char *storage =
      kiln_constants_in_buffer(kernel, memory->device) ? "StorageBuffer" : "PushConstant";
  Constants constants = {memory, kiln_builder_at_start(body, mlirOperationGetLocation(kernel)),
                         add_root(memory, storage, 4 * kiln_kernel_constant_count(kernel))};
  if (kiln_has_attr(kernel, KILN_SPLITS_GRID)) {
    // The first op may be one of the ids, which go.
    constants.b.before = kiln_definer(kiln_index(&constants.b, 0));
    offset_block_ids(&constants);
  }
  for (intptr_t i = 0, binding = 0; i < count; i++) {
    MlirValue argument = mlirBlockGetArgument(body, i);
    KilnLayout layout;
    if (kiln_layout_of(kiln_type_of(argument), &layout)) {
      KilnRoot *root = memory->roots.items[binding++];
      root->is_written = kiln_memref_access(argument) & KILN_ACCESS_WRITE;
      KilnView view = {root, kiln_index(&constants.b, 0),
                       fill_layout(&constants.b, &layout, next_index, &constants)};
      MlirValue begin;
      if (!kiln_is_trusted(kernel))
        kiln_build_byte_span(&constants.b, argument, &view.layout, &begin, &root->end);
      kiln_set_view(memory, argument, view);
    } else {
      mlirValueReplaceAllUsesOfWith(argument, next_argument(&constants, kiln_type_of(argument)));
    }
  }
}

static bool is_workgroup_memory(MlirType type) {
  MlirAttribute space = mlirMemRefTypeGetMemorySpace(type);
  if (space.ptr && mlirAttributeIsAInteger(space))
    return mlirIntegerAttrGetValueInt(space) == 3;
  return kiln_attr_mentions(space, "orkgroup");
}

static KilnStatus resolve_allocation(KilnKernelMemory *memory, KilnBuilder *b, MlirOperation op,
                                     MlirValue memref, bool in_workgroup) {
  MlirType type = kiln_type_of(memref);
  KilnLayout layout;
  int64_t bytes = kiln_type_bytes(kiln_element_type(type));
  if (!kiln_layout_of(type, &layout) || !kiln_layout_is_static(&layout) || !bytes)
    return kiln_type_error(
        op, "a kernel can allocate only a fixed number of scalars or vectors, not", type);
  KilnRoot *root = add_root(memory, in_workgroup ? "Workgroup" : "Private",
                            kiln_min(kiln_layout_end(&layout), INT32_MAX) * bytes);
  KilnBuilder top = kiln_builder_at_start(kiln_body(memory->kernel), b->location);
  if (!kiln_is_trusted(memory->kernel))
    root->end = kiln_index(&top, root->bytes);
  kiln_set_view(memory, memref,
                (KilnView){root, kiln_index(b, 0), kiln_build_layout_values(b, memref)});
  return KILN_OK;
}

typedef struct {
  MlirOperation op;
  intptr_t next;
} Operands;

static MlirValue next_operand(void *user) {
  Operands *operands = user;
  return kiln_operand(operands->op, operands->next++);
}

static KilnLayoutValues reinterpreted_layout(KilnBuilder *b, MlirOperation op) {
  MlirAttribute sizes = kiln_attr(op, "static_sizes"), strides = kiln_attr(op, "static_strides");
  KilnLayout layout = {(int)mlirDenseArrayGetNumElements(sizes),
                       mlirDenseI64ArrayGetElement(kiln_attr(op, "static_offsets"), 0)};
  for (int dim = 0; dim < layout.rank; dim++) {
    layout.sizes[dim] = mlirDenseI64ArrayGetElement(sizes, dim);
    layout.strides[dim] = mlirDenseI64ArrayGetElement(strides, dim);
  }
  return fill_layout(b, &layout, next_operand, &(Operands){op, 1});
}

static KilnLayoutValues transposed_layout(MlirOperation op, const KilnLayoutValues *source) {
  MlirAffineMap map = mlirAffineMapAttrGetValue(kiln_attr(op, "permutation"));
  KilnLayoutValues layout = *source;
  for (int dim = 0; dim < layout.rank; dim++) {
    layout.sizes[dim] = source->sizes[kiln_map_loop(map, dim)];
    layout.strides[dim] = source->strides[kiln_map_loop(map, dim)];
  }
  return layout;
}

// memref.view reads a buffer of bytes as a row-major array of another type.
static void retype_view(KilnBuilder *b, MlirOperation op, KilnView *view) {
  MlirType type = kiln_type_of(kiln_result(op));
  KilnLayout layout = {};
  kiln_layout_of(type, &layout);
  memset(layout.strides, 0, sizeof layout.strides);
  view->base = kiln_div(b, kiln_add(b, view->base, kiln_operand(op, 1)),
                        kiln_max(kiln_type_bytes(kiln_element_type(type)), 1));
  view->layout = fill_layout(b, &layout, next_operand, &(Operands){op, 2});
  MlirValue stride = kiln_index(b, 1);
  for (int dim = layout.rank - 1; dim >= 0; stride = kiln_mul(b, stride, view->layout.sizes[dim--]))
    view->layout.strides[dim] = stride;
}

static void replace_metadata(KilnBuilder *b, MlirOperation op, KilnView *view) {
  KilnLayoutValues *layout = &view->layout;
  mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, 1), layout->offset);
  for (int dim = 0; dim < layout->rank; dim++) {
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, 2 + dim), layout->sizes[dim]);
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, 2 + layout->rank + dim),
                                  layout->strides[dim]);
  }
  *layout = (KilnLayoutValues){0, kiln_index(b, 0)};
}

static void replace_dim(KilnBuilder *b, MlirOperation op, const KilnLayoutValues *layout) {
  MlirValue which = kiln_operand(op, 1), size = layout->sizes[0];
  int64_t constant = 0;
  bool is_constant = kiln_constant_of(which, &constant);
  for (int dim = 1; dim < layout->rank; dim++)
    if (!is_constant)
      size = kiln_select(b, kiln_below(b, which, dim), size, layout->sizes[dim]);
    else if (dim == constant)
      size = layout->sizes[dim];
  mlirValueReplaceAllUsesOfWith(kiln_result(op), size);
}

static KilnStatus resolve_op(MlirOperation op, void *user) {
  KilnKernelMemory *memory = user;
  KilnBuilder b = kiln_builder_before(op);
  if (!kiln_op_is(op, "memref.*"))
    return kiln_resolve_choice(memory, op);
  KILN_APPEND(memory->dead, op);
  if (kiln_op_is(op, "memref.get_global")) {
    const KilnView *earlier = kiln_map_get(&memory->views, kiln_attr(op, "name").ptr);
    MlirValue memref = kiln_result(op);
    MlirAttribute initial =
        kiln_attr(kiln_lookup(kiln_parent(op, "gpu.module"), kiln_attr_text(kiln_attr(op, "name"))),
                  "initial_value");
    if (initial.ptr && !mlirAttributeIsAUnit(initial))
      return kiln_op_error(op,
                           "a global in workgroup or private memory cannot have an initial value");
    if (earlier) {
      kiln_set_view(
          memory, memref,
          (KilnView){earlier->root, kiln_index(&b, 0), kiln_build_layout_values(&b, memref)});
      return KILN_OK;
    }
    KILN_TRY(resolve_allocation(memory, &b, op, memref, is_workgroup_memory(kiln_type_of(memref))));
    kiln_set_view(memory, (MlirValue){kiln_attr(op, "name").ptr},
                  *(KilnView *)kiln_map_get(&memory->views, memref.ptr));
    return KILN_OK;
  }
  if (kiln_op_is(op, "memref.alloc|memref.alloca"))
    return resolve_allocation(memory, &b, op, kiln_result(op),
                              is_workgroup_memory(kiln_type_of(kiln_result(op))));
  KilnView view;
  KILN_TRY(kiln_find_view(memory, op, kiln_operand(op, 0), &view));
  if (kiln_op_is(op, "memref.reinterpret_cast"))
    view.layout = reinterpreted_layout(&b, op);
  else if (kiln_op_is(op, "memref.transpose"))
    view.layout = transposed_layout(op, &view.layout);
  else if (kiln_op_is(op, "memref.view"))
    retype_view(&b, op, &view);
  else if (kiln_op_is(op, "memref.extract_strided_metadata"))
    replace_metadata(&b, op, &view);
  else if (kiln_op_is(op, "memref.dim"))
    replace_dim(&b, op, &view.layout);
  if (kiln_op_is_view(op))
    kiln_set_view(memory, kiln_result(op), view);
  return KILN_OK;
}

KilnStatus kiln_resolve_views(KilnKernelMemory *memory) {
  MlirOperation kernel = memory->kernel;
  resolve_arguments(memory);
  MlirBlock body = kiln_body(kernel);
  KilnBuilder b = kiln_builder_at_start(body, mlirOperationGetLocation(kernel));
  MlirAttribute attributions = kiln_attr(kernel, "workgroup_attributions");
  intptr_t first = kiln_kernel_argument_count(kernel);
  intptr_t first_private =
      first + (attributions.ptr ? mlirIntegerAttrGetValueInt(attributions) : 0);
  for (intptr_t i = first; i < mlirBlockGetNumArguments(body); i++)
    KILN_TRY(
        resolve_allocation(memory, &b, kernel, mlirBlockGetArgument(body, i), i < first_private));
  return kiln_rewrite_each(
      kernel,
      "memref.alloc|memref.alloca|memref.get_global|memref.dealloc|memref.dim|memref.prefetch|"
      "memref.cast|memref.memory_space_cast|memref.assume_alignment|memref.view|"
      "memref.reinterpret_cast|memref.extract_strided_metadata|memref.transpose|"
      "arith.select|scf.if|scf.for|scf.while|scf.yield|scf.condition",
      resolve_op, memory);
}

static KilnStatus check_unused(MlirValue memref) {
  MlirOpOperand use = mlirValueGetFirstUse(memref);
  if (!use.ptr)
    return KILN_OK;
  MlirOperation user = mlirOpOperandGetOwner(use);
  return kiln_op_error(user, "'%s' on a memref is not supported in a kernel", kiln_op_name(user));
}

KilnStatus kiln_erase_views(KilnKernelMemory *memory) {
  for (size_t i = memory->dead.count; i-- > 0;) {
    if (mlirOperationGetNumResults(memory->dead.items[i]))
      KILN_TRY(check_unused(kiln_result(memory->dead.items[i])));
    mlirOperationDestroy(memory->dead.items[i]);
  }
  MlirOperation kernel = memory->kernel;
  for (intptr_t i = mlirBlockGetNumArguments(kiln_body(kernel)); i-- > 0;) {
    KILN_TRY(check_unused(mlirBlockGetArgument(kiln_body(kernel), i)));
    mlirBlockEraseArgument(kiln_body(kernel), (unsigned)i);
  }
  KilnBuilder b = kiln_builder_before(kernel);
  kiln_set_attr(kernel, "function_type", mlirTypeAttrGet(kiln_parse_type(&b, "() -> ()")));
  kiln_set_attr(kernel, "workgroup_attributions", kiln_int_attr(&b, 64, 0));
  kiln_remove_attr(kernel, "arg_attrs");
  kiln_remove_attr(kernel, "workgroup_attrib_attrs");
  kiln_remove_attr(kernel, "private_attrib_attrs");
  KILN_EACH_OP (op, b.block)
    if (kiln_op_is(op, "memref.global"))
      mlirOperationDestroy(op);
  return KILN_OK;
}

void kiln_kernel_memory_destroy(KilnKernelMemory *memory) {
  KILN_EACH (root, memory->roots) {
    free((*root)->chosen_as.items);
    free(*root);
  }
  free(memory->roots.items);
  free(memory->dead.items);
  kiln_map_clear(&memory->views, free);
}
