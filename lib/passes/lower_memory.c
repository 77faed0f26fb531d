// kiln-lower-memory: replaces a kernel's arguments and memrefs by SPIR-V variables. A vector access
// becomes the widest words that its address is known to allow. An access that may be out of bounds
// is confined to its variable, wherever the device would not do that.
//
//   vector.load %m[%i] : vector<8xf16>  ->  %p = spirv.AccessChain @memory0_words4[0, %i / 8]
//                                           vector.bitcast (spirv.Load %p : vector<4xi32>)
#include "passes/passes.h"

#include "ir/ranges.h"
#include "ir/retype.h"
#include "ir/spirv.h"
#include "passes/kernel_memory.h"
#include "support/integers.h"

#include <inttypes.h>

// Vulkan states no limit, and lavapipe's compiler crashes at twice this one.
enum { MAX_PRIVATE_ELEMENTS = 1 << 15 };

typedef enum { LOAD, STORE, MATRIX, ATOMIC, COPIED } Kind;

typedef struct {
  MlirOperation op;
  Kind kind;
  KilnRoot *root;
  MlirType element; // A scalar.
  MlirValue index;  // Of the first element, in the root.
  int64_t count;
  int64_t width; // The most bytes, up to 16, that each piece of it is aligned to.
  bool may_stray;
  bool lacks_storage; // The device can't address such narrow elements in a buffer.
  MlirValue result;   // Of a COPIED op, whose copies in branches do its work.
} Access;

typedef struct {
  KilnKernelMemory memory;
  KILN_LIST(Access) accesses;
} Lowering;

static intptr_t stride_operand(MlirOperation matrix_op) {
  return mlirOperationGetNumOperands(matrix_op) - 1;
}

// SPIR-V can't choose between pointers, so each root that the view may have gets a copy of the op.
static void branch_on_choice(Lowering *lowering, Access access, const KilnView *view) {
  MlirOperation op = access.op;
  KilnBuilder b = kiln_builder_before(op);
  size_t original = lowering->accesses.count, results = (size_t)mlirOperationGetNumResults(op);
  KILN_APPEND(lowering->accesses, (Access){op, COPIED});
  KilnRoot **roots = lowering->memory.roots.items,
           **last = roots + lowering->memory.roots.count - 1;
  while (!kiln_root_may_be_chosen(*last, view->chosen_as))
    last--;
  MlirValue result = results ? kiln_result(op) : (MlirValue){nullptr};
  int branches = 0;
  for (KilnRoot **root = roots; root <= last; root++) {
    if (!kiln_root_may_be_chosen(*root, view->chosen_as))
      continue;
    if (root < last)
      kiln_begin_if_else(&b, kiln_compare(&b, "eq", view->choice, kiln_index(&b, (*root)->number)),
                         &result, results);
    access.root = *root;
    access.op = kiln_insert_clone(&b, op);
    KILN_APPEND(lowering->accesses, access);
    result = results ? kiln_result(access.op) : result;
    if (root < last)
      kiln_begin_else(&b, &result, results);
    branches += root < last;
  }
  while (branches--)
    kiln_end_if_else(&b, &result, results);
  lowering->accesses.items[original].result = result;
}

static KilnStatus find_access(MlirOperation op, void *user) {
  Lowering *lowering = user;
  KilnBuilder b = kiln_builder_before(op);
  Access access = {op,
                   kiln_op_is(op, "spirv.*")                     ? MATRIX
                   : kiln_op_is(op, "memref.load|vector.load")   ? LOAD
                   : kiln_op_is(op, "memref.store|vector.store") ? STORE
                                                                 : ATOMIC,
                   .count = 1};
  MlirOperation indexed = access.kind == MATRIX ? kiln_definer(kiln_operand(op, 0)) : op;
  intptr_t first = access.kind == STORE || kiln_op_is(op, "memref.atomic_rmw");
  if (!kiln_op_is(indexed, "memref.*|vector.*|builtin.unrealized_conversion_cast"))
    return KILN_OK;
  MlirValue memref = kiln_operand(indexed, first);
  KilnView found, *view = &found;
  KILN_TRY(kiln_find_view(&lowering->memory, op, memref, view));
  access.root = view->root;
  access.index = kiln_add(&b, view->base, view->layout.offset);
  for (int dim = 0; dim < view->layout.rank; dim++)
    access.index =
        kiln_add(&b, access.index,
                 kiln_mul(&b, kiln_operand(indexed, first + 1 + dim), view->layout.strides[dim]));
  MlirType item = kiln_element_type(kiln_type_of(memref));
  access.element = kiln_element_type(item);
  int64_t bytes = kiln_type_bytes(access.element);
  access.index = kiln_times(&b, access.index, kiln_type_bytes(item) / bytes);
  if (access.kind <= STORE) {
    MlirType type = kiln_type_of(access.kind == LOAD ? kiln_result(op) : kiln_operand(op, 0));
    access.count = mlirTypeIsAVector(type) ? kiln_shape_count(type) : 1;
    if (mlirTypeIsAVector(type) &&
        (mlirShapedTypeGetRank(type) != 1 || kiln_type_bits(access.element) % 8))
      return kiln_type_error(op, "a kernel cannot load or store", type);
  }
  int64_t run = kiln_max(16 / bytes, 1);
  if (access.kind == MATRIX)
    run = kiln_known_alignment(kiln_operand(op, stride_operand(op)), run);
  else
    run = kiln_alignment_of(access.count, run);
  access.width =
      bytes * kiln_known_alignment(access.index, mlirTypeIsAIndex(access.element) ? 1 : run);
  if (view->root)
    KILN_APPEND(lowering->accesses, access);
  else
    branch_on_choice(lowering, access, view);
  return KILN_OK;
}

static KilnStatus choose_storage(Lowering *lowering, KilnRoot *root) {
  int64_t widest = 0, narrowest = 16, widest_pointee = 16;
  bool needs_words = false;
  MlirOperation no_words = {nullptr};
  KILN_EACH (access, lowering->accesses) {
    if (access->root != root)
      continue;
    needs_words |= (root->element.ptr && !mlirTypeEqual(root->element, access->element)) ||
                   (access->kind == ATOMIC && access->width < 4);
    root->holds_bits |= access->kind == ATOMIC;
    root->element = access->element;
    widest = kiln_max(widest, access->width);
    narrowest = kiln_min(narrowest, access->width);
    if (access->kind == MATRIX)
      widest_pointee = kiln_min(widest_pointee, access->width);
    if (kiln_type_bytes(access->element) == 8 || (access->kind == MATRIX && access->width < 4))
      no_words = access->op;
  }
  if (needs_words && no_words.ptr)
    return kiln_op_error(no_words, "a kernel's own memory that is used as several types takes no "
                                   "64-bit type or unaligned matrix");
  if (needs_words && narrowest < 4)
    root->word_bytes = 4;
  else if (!no_words.ptr && narrowest >= 4 && (needs_words || widest > 4))
    root->word_bytes = kiln_min(widest, widest_pointee);
  return KILN_OK;
}

static KilnStatus lay_out_allocations(Lowering *lowering) {
  const KilnDeviceInfo *device = lowering->memory.device;
  int64_t shared_bytes = 0, private_elements = 0;
  KILN_EACH (root, lowering->memory.roots) {
    if (!kiln_root_is_buffer(*root))
      KILN_TRY(choose_storage(lowering, *root));
    if (strcmp((*root)->storage, "Workgroup") == 0 && (*root)->element.ptr)
      shared_bytes += kiln_round_up((*root)->bytes, 16);
    if (strcmp((*root)->storage, "Private") == 0 && (*root)->element.ptr)
      private_elements += (*root)->bytes / kiln_type_bytes((*root)->element);
  }
  if (private_elements > MAX_PRIVATE_ELEMENTS)
    return kiln_op_error(lowering->memory.kernel,
                         "a kernel's private memory may hold at most %d elements",
                         MAX_PRIVATE_ELEMENTS);
  if (shared_bytes > device->max_shared_bytes)
    return kiln_op_error(lowering->memory.kernel,
                         "the kernel takes %" PRId64
                         " bytes of workgroup memory; '%s' has %" PRId64,
                         shared_bytes, device->name, device->max_shared_bytes);
  return KILN_OK;
}

// The bytes in each of the words that carry the access, or 0 if it goes element by element.
static int64_t word_bytes_of(const Access *access) {
  if (!kiln_root_is_buffer(access->root))
    return access->root->word_bytes;
  int64_t bytes = kiln_type_bytes(access->element);
  return access->width > bytes && access->width >= 4 ? access->width : 0;
}

static MlirType words_type(KilnBuilder *b, int64_t bytes) {
  return bytes == 4 ? kiln_int_type(b, 32) : kiln_vector_type(bytes / 4, kiln_int_type(b, 32));
}

// SPIR-V has no i1 or index in memory, and Kiln computes bf16 without the device's help.
static MlirType stored_type(KilnBuilder *b, const Access *access) {
  MlirType element = access->element;
  if (mlirTypeIsAFloat(element) && !mlirTypeIsABF16(element) && !access->root->holds_bits)
    return element;
  return kiln_int_type(b, 8 * (int)kiln_type_bytes(element));
}

static MlirValue convert_stored(KilnBuilder *b, MlirValue value, MlirType type) {
  return mlirTypeIsAFloat(type) || mlirTypeIsAFloat(kiln_type_of(value))
             ? kiln_bitcast(b, value, type)
             : kiln_resize(b, value, type, kiln_type_bits(kiln_type_of(value)) == 1);
}

static int64_t reach_of(const Access *access) {
  MlirAttribute reach = kiln_attr(access->op, KILN_REACH);
  return reach.ptr ? mlirIntegerAttrGetValueInt(reach) : access->count;
}

// Robust access covers only buffers, and not cooperative matrices there. In a kernel made from
// linalg, matrices and workgroup memory are Kiln's own.
static bool is_confined(const KilnKernelMemory *memory, const Access *access) {
  if (kiln_has_attr(memory->kernel, KILN_GENERATED) &&
      (access->kind == MATRIX || strcmp(access->root->storage, "Workgroup") == 0))
    return true;
  return kiln_device_has(memory->device, KILN_FEATURE_ROBUST_ACCESS) &&
         kiln_root_is_buffer(access->root) && access->kind != MATRIX;
}

static void find_strays(Lowering *lowering) {
  KilnMap ranges = kiln_find_ranges(lowering->memory.kernel);
  KILN_EACH (access, lowering->accesses) {
    int64_t end;
    if (access->kind != COPIED && !is_confined(&lowering->memory, access))
      access->may_stray =
          !kiln_constant_of(access->root->end, &end) ||
          !kiln_is_within(&ranges, access->index, 0,
                          end / kiln_type_bytes(access->element) - reach_of(access));
  }
  kiln_map_clear(&ranges, free);
}

static MlirValue point_within(Lowering *lowering, KilnBuilder *b, const Access *access,
                              MlirType item, MlirValue index, MlirValue part) {
  if (access->may_stray && access->kind != MATRIX) {
    MlirType word = kiln_int_type(b, 32);
    MlirValue end = kiln_binary(b, "arith.maxui", access->root->end, kiln_index(b, 1));
    MlirValue last = kiln_div(b, kiln_plus(b, end, -1), kiln_type_bytes(item));
    index = kiln_resize(b, index, word, false);
    index = kiln_binary(b, "arith.minui", index, kiln_resize(b, last, word, true));
  }
  return kiln_root_pointer(&lowering->memory, b, access->root, item, index, part);
}

// Points at the piece that starts `ahead` bytes into the access.
static MlirValue point_at(Lowering *lowering, KilnBuilder *b, const Access *access, int64_t ahead) {
  int64_t bytes = kiln_type_bytes(access->element), word_bytes = word_bytes_of(access);
  MlirValue index = kiln_plus(b, access->index, ahead / bytes), part = {nullptr};
  MlirType item = stored_type(b, access);
  if (word_bytes > access->width) {
    index = kiln_exact_div(b, index, 4 / bytes);
    part = kiln_take_digit(b, &index, word_bytes / 4);
  } else if (word_bytes) {
    index = kiln_exact_div(b, index, word_bytes / bytes);
  } else if (access->kind == ATOMIC) {
    item = kiln_int_type(b, 8 * (int)bytes);
  }
  return point_within(lowering, b, access, word_bytes ? words_type(b, word_bytes) : item, index,
                      part);
}

static void lower_transfer(Lowering *lowering, const Access *access) {
  KilnBuilder b = kiln_builder_before(access->op);
  int64_t bytes = kiln_type_bytes(access->element), word_bytes = word_bytes_of(access);
  // It moves in pieces, which hold one or more parts: words, or else single elements.
  int64_t part_bytes = word_bytes ? 4 : bytes, parts = access->count * bytes / part_bytes;
  int64_t per_piece = word_bytes && word_bytes <= access->width ? word_bytes / 4 : 1;
  MlirType part_type = word_bytes ? kiln_int_type(&b, 32) : stored_type(&b, access);
  MlirValue value = access->kind == LOAD ? kiln_result(access->op) : kiln_operand(access->op, 0);
  MlirType type = kiln_type_of(value);
  bool is_vector = mlirTypeIsAVector(type);
  if (access->kind == STORE && is_vector && word_bytes)
    value = kiln_bitcast(&b, value, kiln_vector_type(parts, part_type));
  MlirValue *values = KILN_NEW(MlirValue, parts);
  for (int64_t first = 0; first < parts; first += per_piece) {
    MlirValue pointer = point_at(lowering, &b, access, first * part_bytes), piece = {nullptr};
    if (access->kind == LOAD)
      piece = kiln_value(&b, "spirv.Load", per_piece > 1 ? words_type(&b, word_bytes) : part_type,
                         pointer);
    for (int64_t i = first; i < first + per_piece; i++) {
      if (access->kind == STORE)
        values[i] = convert_stored(&b, is_vector ? kiln_extract(&b, value, i) : value, part_type);
      else
        values[i] = per_piece > 1 ? kiln_composite_extract(&b, piece, part_type, i - first) : piece;
      if (access->kind == LOAD && (!word_bytes || !is_vector))
        values[i] = convert_stored(&b, values[i], access->element);
    }
    if (access->kind == STORE)
      kiln_build(&b, "spirv.Store",
                 KILN_VALUES(pointer, per_piece > 1
                                          ? kiln_composite_vector(&b, values + first, per_piece)
                                          : values[first]));
  }
  if (access->kind == STORE)
    mlirOperationDestroy(access->op);
  else
    kiln_replace(access->op,
                 is_vector ? kiln_bitcast(&b, kiln_vector(&b, values, parts), type) : values[0]);
  free(values);
}

// Whether each element is only a part of the smallest thing that can be pointed to.
static bool is_in_parts(const Access *access) {
  return access->width < 4 &&
         (access->kind == ATOMIC || access->lacks_storage || word_bytes_of(access));
}

static KilnPlace place_of(Lowering *lowering, KilnBuilder *b, const Access *access,
                          int64_t element) {
  int64_t bytes = kiln_type_bytes(access->element);
  if (!is_in_parts(access))
    return (KilnPlace){access->root, point_at(lowering, b, access, element * bytes)};
  MlirType word = kiln_int_type(b, 32);
  MlirValue index = kiln_resize(b, kiln_plus(b, access->index, element), word, false);
  MlirValue shift = kiln_times(b, kiln_take_digit(b, &index, 4 / bytes), 8 * bytes);
  return (KilnPlace){access->root,
                     point_within(lowering, b, access, word, index, (MlirValue){nullptr}), shift};
}

static void lower_parts(Lowering *lowering, const Access *access) {
  KilnBuilder b = kiln_builder_before(access->op);
  MlirValue value = access->kind == LOAD ? kiln_result(access->op) : kiln_operand(access->op, 0);
  bool is_vector = mlirTypeIsAVector(kiln_type_of(value));
  MlirValue *loaded = KILN_NEW(MlirValue, access->count);
  for (int64_t i = 0; i < access->count; i++) {
    KilnPlace place = place_of(lowering, &b, access, i);
    if (access->kind == LOAD)
      loaded[i] = kiln_load_part(&b, place, access->element);
    else
      kiln_store_part(&b, place, is_vector ? kiln_extract(&b, value, i) : value);
  }
  if (access->kind == STORE)
    mlirOperationDestroy(access->op);
  else
    kiln_replace(access->op, is_vector ? kiln_vector(&b, loaded, access->count) : loaded[0]);
  free(loaded);
}

// A matrix that doesn't lie wholly inside its variable is not stored, and loads as anything.
static void skip_stray_matrix(const Access *access) {
  MlirOperation op = access->op;
  KilnBuilder b = kiln_builder_before(op);
  MlirValue count = kiln_div(&b, access->root->end, kiln_type_bytes(access->element));
  MlirValue room = kiln_binary(&b, "arith.subi", count, access->index);
  MlirValue starts_inside = kiln_compare(&b, "ult", access->index, count);
  MlirValue inside =
      kiln_and(&b, starts_inside, kiln_compare(&b, "uge", room, kiln_index(&b, reach_of(access))));
  size_t results = (size_t)mlirOperationGetNumResults(op);
  MlirValue result = results ? kiln_result(op) : (MlirValue){nullptr};
  kiln_begin_if_else(&b, inside, &result, results);
  if (results)
    mlirValueReplaceAllUsesOfWith(result, kiln_result(mlirBlockGetParentOperation(b.block)));
  mlirOperationRemoveFromParent(op);
  kiln_insert(&b, op);
  kiln_begin_else(&b, &result, results);
  if (results)
    result =
        kiln_result(kiln_build(&b, "spirv.Undef", .results = KILN_TYPES(kiln_type_of(result))));
  kiln_end_if_else(&b, &result, results);
}

// A cooperative matrix's stride counts the items that its pointer points to.
static void lower_matrix(Lowering *lowering, const Access *access) {
  MlirOperation op = access->op, cast = kiln_definer(kiln_operand(op, 0));
  if (access->may_stray)
    skip_stray_matrix(access);
  kiln_remove_attr(op, KILN_REACH);
  KilnBuilder b = kiln_builder_before(op);
  int64_t per_item = kiln_max(word_bytes_of(access) / kiln_type_bytes(access->element), 1);
  mlirOperationSetOperand(op, 0, point_at(lowering, &b, access, 0));
  mlirOperationSetOperand(op, stride_operand(op),
                          kiln_exact_div(&b, kiln_operand(op, stride_operand(op)), per_item));
  if (!mlirValueGetFirstUse(kiln_result(cast)).ptr)
    mlirOperationDestroy(cast);
}

static void erase_copied(const Access *access) {
  MlirOperation cast = kiln_definer(kiln_operand(access->op, 0));
  bool is_matrix = kiln_op_is(access->op, "spirv.*");
  if (access->result.ptr)
    mlirValueReplaceAllUsesOfWith(kiln_result(access->op), access->result);
  mlirOperationDestroy(access->op);
  if (is_matrix && !mlirValueGetFirstUse(kiln_result(cast)).ptr)
    mlirOperationDestroy(cast);
}

static KilnStatus lower_accesses(Lowering *lowering) {
  KILN_TRY(kiln_resolve_views(&lowering->memory));
  KILN_TRY(kiln_rewrite_each(lowering->memory.kernel,
                             "memref.load|memref.store|vector.load|vector.store|memref.atomic_rmw|"
                             "memref.generic_atomic_rmw|spirv.KHR.CooperativeMatrixLoad|"
                             "spirv.KHR.CooperativeMatrixStore",
                             find_access, lowering));
  KILN_TRY(lay_out_allocations(lowering));
  KILN_EACH (access, lowering->accesses)
    access->lacks_storage =
        access->kind <= STORE && kiln_root_is_buffer(access->root) &&
        !kiln_device_has(lowering->memory.device, kiln_type_bytes(access->element) == 1
                                                      ? KILN_FEATURE_STORAGE8
                                                      : KILN_FEATURE_STORAGE16);
  if (!kiln_is_trusted(lowering->memory.kernel))
    find_strays(lowering);
  // Backwards, because one access's address may be another's result.
  for (size_t i = lowering->accesses.count; i-- > 0;) {
    const Access *access = &lowering->accesses.items[i];
    KilnBuilder b = kiln_builder_before(access->op);
    if (access->kind == COPIED)
      erase_copied(access);
    else if (access->kind == MATRIX)
      lower_matrix(lowering, access);
    else if (access->kind == ATOMIC)
      kiln_lower_atomic(access->op, place_of(lowering, &b, access, 0));
    else if (is_in_parts(access))
      lower_parts(lowering, access);
    else
      lower_transfer(lowering, access);
  }
  return kiln_erase_views(&lowering->memory);
}

static KilnStatus lower_kernel(MlirOperation kernel, void *call) {
  Lowering lowering = {{kernel}};
  KILN_TRY(kiln_pass_device(call, kernel, &lowering.memory.device));
  KilnStatus status = lower_accesses(&lowering);
  kiln_kernel_memory_destroy(&lowering.memory);
  free(lowering.accesses.items);
  return status;
}

KilnStatus kiln_lower_memory(const KilnPassCall *call) {
  kiln_retype(call->root, kiln_signless_type);
  return kiln_rewrite_each(call->root, "gpu.func", lower_kernel, (void *)call);
}
