// kiln-split-kernels: gives each launched kernel a gpu.module of its own, and settles its launch
// sizes: constants where all its launches agree, and otherwise more arguments.
//
//   gpu.module @m { gpu.func @a  gpu.func @b }  ->  gpu.module @m_a { gpu.func @a }
//                                                   gpu.module @m_b { gpu.func @b }
#include "passes/passes.h"

#include "ir/arith.h"
#include "ir/nest.h"
#include "passes/kernel_interface.h"
#include "support/integers.h"
#include "support/map.h"

enum { GRID = 0, BLOCK = 3, SIZES = 6 };

typedef struct {
  MlirOperation op;
  KilnOpList launches;
  int64_t sizes[SIZES]; // KILN_DYNAMIC unless they are the same constant in every launch.
} Kernel;

typedef struct {
  const KilnPassCall *call;
  MlirSymbolTable symbols;
  KILN_LIST(Kernel *) kernels;
  KilnMap by_op;
  KilnMap moved_globals; // From a gpu.module's global to its copy on the host.
} Splitter;

static KilnStatus record_launch(MlirOperation launch, void *user) {
  Splitter *splitter = user;
  MlirOperation op = kiln_launched_kernel(splitter->symbols, launch);
  if (!kiln_op_is(op, "gpu.func") || kiln_find(kiln_parent(op, "gpu.module"), "spirv.module").ptr)
    return KILN_OK;
  if (kiln_segment_size(launch, 7))
    return kiln_op_error(launch, "Vulkan has no clusters of workgroups");
  Kernel *kernel = kiln_map_get(&splitter->by_op, op.ptr);
  if (!kernel) {
    kernel = KILN_NEW(Kernel, 1);
    kernel->op = op;
    kiln_map_set(&splitter->by_op, op.ptr, kernel);
    KILN_APPEND(splitter->kernels, kernel);
  }
  for (int i = 0; i < SIZES; i++) {
    int64_t size;
    bool agrees = kiln_constant_of(kiln_operand(launch, i), &size) &&
                  (!kernel->launches.count || size == kernel->sizes[i]);
    kernel->sizes[i] = agrees ? size : KILN_DYNAMIC;
  }
  KILN_APPEND(kernel->launches, launch);
  return KILN_OK;
}

// As upstream, a size that the kernel states wins over the launch's.
static void read_stated_block(const Splitter *splitter, Kernel *kernel) {
  MlirAttribute abi = kiln_attr(kernel->op, "spirv.entry_point_abi");
  char *text = abi.ptr ? kiln_attr_print(abi) : nullptr;
  char *next = text ? strstr(text, "workgroup_size = [") : nullptr;
  bool differs = false;
  for (int dim = 0; next && dim < 3; dim++) {
    int64_t size = strtoll(next + strcspn(next, "0123456789"), &next, 10);
    differs |= kernel->sizes[BLOCK + dim] != size && kernel->sizes[BLOCK + dim] != KILN_DYNAMIC;
    kernel->sizes[BLOCK + dim] = size;
    KILN_EACH (launch, kernel->launches) {
      KilnBuilder b = kiln_builder_before(*launch);
      mlirOperationSetOperand(*launch, BLOCK + dim,
                              kiln_integer(&b, kiln_type_of(kiln_operand(*launch, 0)), size));
    }
  }
  free(text);
  if (differs)
    kiln_ir_report(splitter->call->environment->pipeline.ir, kernel->launches.items[0], "warning",
                   "the kernel runs with the workgroup size of its spirv.entry_point_abi, not with "
                   "this launch's");
}

static void settle_size(Kernel *kernel, int which) {
  KilnOpList queries = kiln_collect(kernel->op, which < BLOCK ? "gpu.grid_dim" : "gpu.block_dim");
  KilnBuilder b =
      kiln_builder_at_start(kiln_body(kernel->op), mlirOperationGetLocation(kernel->op));
  MlirAttribute dimension = kiln_parse_attr(&b, "#gpu<dim %c>", 'x' + which % 3);
  MlirValue size = {nullptr};
  KILN_EACH (query, queries) {
    if (!mlirAttributeEqual(kiln_attr(*query, "dimension"), dimension))
      continue;
    if (!size.ptr && kernel->sizes[which] != KILN_DYNAMIC) {
      size = kiln_index(&b, kernel->sizes[which]);
    } else if (!size.ptr) {
      size = kiln_kernel_add_argument(kernel->op, kiln_index_type(&b));
      KILN_EACH (launch, kernel->launches) {
        KilnBuilder host = kiln_builder_before(*launch);
        kiln_launch_add_argument(
            *launch, kiln_resize(&host, kiln_operand(*launch, which), kiln_index_type(&b), false));
      }
    }
    kiln_replace(*query, size);
  }
  free(queries.items);
}

// A bound that the user stated may be false, and safety rests on these.
static KilnStatus bound_id(MlirOperation id, void *user) {
  const Kernel *kernel = user;
  KilnBuilder b = kiln_builder_before(id);
  int64_t size =
      kernel->sizes[(kiln_op_is(id, "gpu.thread_id") ? BLOCK : GRID) + kiln_dimension_of(id)];
  kiln_set_attr(id, "upper_bound",
                mlirIntegerAttrGet(kiln_index_type(&b), size > 0 ? size : INT32_MAX));
  return KILN_OK;
}

static KilnStatus settle_sizes(const Splitter *splitter, Kernel *kernel) {
  const KilnDeviceInfo *device;
  KILN_TRY(kiln_pass_device(splitter->call, kernel->launches.items[0], &device));
  read_stated_block(splitter, kernel);
  int64_t block[3];
  for (int dim = 0; dim < 3; dim++) {
    block[dim] = kernel->sizes[BLOCK + dim] == KILN_DYNAMIC ? 1 : kernel->sizes[BLOCK + dim];
    if (kernel->sizes[GRID + dim] == KILN_DYNAMIC ||
        kernel->sizes[GRID + dim] > device->max_grid[dim])
      kiln_set_flag(kernel->op, KILN_SPLITS_GRID);
  }
  KILN_TRY(kiln_op_locate(kernel->launches.items[0], kiln_device_check_block(device, block)));
  KilnBuilder b = kiln_builder_before(kernel->op);
  kiln_set_attr(kernel->op, "spirv.entry_point_abi",
                kiln_parse_attr(&b, "#spirv.entry_point_abi<workgroup_size = [%d, %d, %d]>",
                                (int)block[0], (int)block[1], (int)block[2]));
  kiln_remove_attr(kernel->op, "known_block_size");
  kiln_remove_attr(kernel->op, "known_grid_size");
  for (int which = 0; which < SIZES; which++)
    settle_size(kernel, which);
  return kiln_rewrite_each(kernel->op, "gpu.thread_id|gpu.block_id", bound_id, kernel);
}

// A kernel's global in device memory becomes the host's, and one more argument.
static void pass_globals(Splitter *splitter, Kernel *kernel) {
  MlirOperation module = kiln_parent(kernel->op, "gpu.module");
  KilnOpList uses = kiln_collect(kernel->op, "memref.get_global");
  KILN_EACH (use, uses) {
    MlirType type = kiln_type_of(kiln_result(*use));
    MlirOperation global = kiln_lookup(module, kiln_attr_text(kiln_attr(*use, "name")));
    if (mlirMemRefTypeGetMemorySpace(type).ptr)
      continue;
    MlirOperation moved = {kiln_map_get(&splitter->moved_globals, global.ptr)};
    if (!moved.ptr) {
      moved = mlirOperationClone(global);
      mlirSymbolTableInsert(splitter->symbols, moved);
      kiln_map_set(&splitter->moved_globals, global.ptr, moved.ptr);
    }
    KILN_EACH (launch, kernel->launches) {
      KilnBuilder b = kiln_builder_before(*launch);
      kiln_launch_add_argument(
          *launch,
          kiln_result(kiln_build(
              &b, "memref.get_global", .results = {&type, 1},
              .attrs = KILN_ATTRS({"name", kiln_symbol_attr(&b, kiln_symbol_name(moved))}))));
    }
    kiln_replace(*use, kiln_kernel_add_argument(kernel->op, type));
  }
  free(uses.items);
}

static KilnStatus size_dynamic_shared_memory(MlirOperation op, void *user) {
  const Kernel *kernel = user;
  int64_t most = 0, bytes = 0;
  KILN_EACH (launch, kernel->launches) {
    if (kiln_segment_size(*launch, 10) &&
        !kiln_constant_of(kiln_operand(*launch, kiln_segment_start(*launch, 10)), &bytes))
      return kiln_op_error(*launch, "dynamic_shared_memory_size must be a constant");
    most = bytes > most ? bytes : most;
  }
  MlirOperation first = kiln_find(kernel->op, "memref.alloc");
  KilnBuilder b = kiln_builder_at_start(kiln_body(kernel->op), mlirOperationGetLocation(op));
  if (!first.ptr || !kiln_has_attr(first, "kiln.dynamic_shared")) {
    first = kiln_definer(kiln_build_alloc(&b, kiln_int_type(&b, 8), most, true));
    kiln_set_flag(first, "kiln.dynamic_shared");
  }
  b = kiln_builder_before(op);
  kiln_replace(op,
               kiln_value(&b, "memref.cast", kiln_type_of(kiln_result(op)), kiln_result(first)));
  return KILN_OK;
}

static void move_to_own_module(Splitter *splitter, const Kernel *kernel) {
  MlirOperation old = kiln_parent(kernel->op, "gpu.module");
  KilnBuilder b = kiln_builder_before(old);
  char *name = kiln_format("%s_module", kiln_symbol_name(kernel->op));
  MlirOperation module = kiln_build(
      &b, "gpu.module", .attrs = KILN_ATTRS({"sym_name", kiln_text_attr(&b, name)}), .regions = 1);
  free(name);
  mlirSymbolTableInsert(splitter->symbols, module);
  b = kiln_builder_at_end(kiln_add_block(module, 0, (KilnTypes){}), b.location);
  KILN_EACH_OP (op, kiln_body(old))
    if (kiln_op_is(op, "memref.global") &&
        mlirMemRefTypeGetMemorySpace(mlirTypeAttrGetValue(kiln_attr(op, "type"))).ptr)
      kiln_insert_clone(&b, op);
  mlirOperationRemoveFromParent(kernel->op);
  kiln_insert(&b, kernel->op);
  MlirAttribute leaf = kiln_symbol_attr(&b, kiln_symbol_name(kernel->op));
  KILN_EACH (launch, kernel->launches)
    kiln_set_attr(*launch, "kernel",
                  mlirSymbolRefAttrGet(b.context, kiln_string(kiln_symbol_name(module)), 1, &leaf));
}

// Packed tiles are words, in which kernels may count bytes.
static bool is_huge(MlirType type) {
  KilnLayout layout;
  return kiln_layout_of(type, &layout) && kiln_layout_is_static(&layout) &&
         mlirTypeIsAInteger(kiln_element_type(type)) &&
         kiln_layout_end(&layout) >
             INT32_MAX / kiln_max(kiln_type_bytes(kiln_element_type(type)), 1);
}

static KilnStatus split_kernel(Splitter *splitter, Kernel *kernel) {
  MlirOperation call = kiln_find(kernel->op, "func.call|func.call_indirect");
  if (call.ptr)
    return kiln_op_error(call,
                         "a kernel can call only functions that have a body and don't recurse");
  MlirOperation caller = kiln_parent(kernel->launches.items[0], "func.func");
  if (caller.ptr && kiln_has_attr(caller, KILN_DISPATCH))
    kiln_set_flag(kernel->op, KILN_GENERATED);
  if (caller.ptr &&
      (kiln_has_attr(caller, KILN_USER_INDICES) || kiln_find_type(kernel->op, is_huge).ptr))
    kiln_set_flag(kernel->op, KILN_USER_INDICES);
  KILN_TRY(settle_sizes(splitter, kernel));
  KILN_TRY(kiln_rewrite_each(kernel->op, "gpu.dynamic_shared_memory", size_dynamic_shared_memory,
                             kernel));
  pass_globals(splitter, kernel);
  move_to_own_module(splitter, kernel);
  return KILN_OK;
}

KilnStatus kiln_split_kernels(const KilnPassCall *call) {
  KilnOpList old_modules = kiln_collect(call->root, "gpu.module");
  Splitter splitter = {call, mlirSymbolTableCreate(call->root)};
  KilnStatus status = kiln_rewrite_each(call->root, "gpu.launch_func", record_launch, &splitter);
  KILN_EACH (kernel, splitter.kernels) {
    if (!status)
      status = split_kernel(&splitter, *kernel);
    free((*kernel)->launches.items);
    free(*kernel);
  }
  KILN_EACH (module, old_modules)
    if (!status && !kiln_find(*module, "spirv.module").ptr)
      mlirOperationDestroy(*module);
  free(old_modules.items);
  free(splitter.kernels.items);
  kiln_map_clear(&splitter.by_op, nullptr);
  kiln_map_clear(&splitter.moved_globals, nullptr);
  mlirSymbolTableDestroy(splitter.symbols);
  return status;
}
