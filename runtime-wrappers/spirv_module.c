// SPIRV-Tools checks a module alone. This checks it against a device, by the rules that the Vulkan
// specification names RuntimeSpirv.
#include "spirv_module.h"

#include "support/arguments.h"

#include <inttypes.h>

// From the SPIR-V specification, sections 2.3 and 3.
enum { BOUND_WORD = 3, HEADER_WORDS = 5 };
enum {
  OP_ENTRY_POINT = 15,
  OP_EXECUTION_MODE = 16,
  OP_CAPABILITY = 17,
  OP_TYPE_BOOL = 20,
  OP_TYPE_INT = 21,
  OP_TYPE_FLOAT = 22,
  OP_TYPE_VECTOR = 23,
  OP_TYPE_MATRIX = 24,
  OP_TYPE_ARRAY = 28,
  OP_TYPE_STRUCT = 30,
  OP_TYPE_POINTER = 32,
  OP_CONSTANT = 43,
  OP_CONSTANT_COMPOSITE = 44,
  OP_SPEC_CONSTANT = 50,
  OP_SPEC_CONSTANT_COMPOSITE = 51,
  OP_FUNCTION = 54,
  OP_FUNCTION_CALL = 57,
  OP_VARIABLE = 59,
  OP_LOAD = 61,
  OP_STORE = 62,
  OP_COPY_MEMORY = 63,
  OP_ACCESS_CHAIN = 65,
  OP_ARRAY_LENGTH = 68,
  OP_DECORATE = 71,
  OP_MEMBER_DECORATE = 72,
  OP_COPY_OBJECT = 83,
  OP_FIRST_ATOMIC_UPDATE = 229,
  OP_LAST_ATOMIC_UPDATE = 242,
  OP_EXECUTION_MODE_ID = 331,
  OP_FIRST_SUBGROUP = 333,
  OP_LAST_SUBGROUP = 366,
  OP_TYPE_COOPERATIVE_MATRIX = 4456,
  OP_COOPERATIVE_MULTIPLY_ADD = 4459,
};
enum { MODEL_COMPUTE = 5, MODE_LOCAL_SIZE = 17, MODE_LOCAL_SIZE_ID = 38, WORKGROUP_SIZE = 25 };
enum {
  STORAGE_UNIFORM = 2,
  STORAGE_WORKGROUP = 4,
  STORAGE_PUSH_CONSTANT = 9,
  STORAGE_BUFFER = 12,
};
enum {
  DECORATION_BLOCK = 2,
  DECORATION_BUFFER_BLOCK = 3,
  DECORATION_ARRAY_STRIDE = 6,
  DECORATION_BUILT_IN = 11,
  DECORATION_BINDING = 33,
  DECORATION_SET = 34,
  DECORATION_OFFSET = 35,
};

typedef struct {
  uint64_t value; // A constant's value, or the bytes of a type; 0 if they aren't fixed.
  uint32_t type;  // Of a variable or pointer; or the pointee of a pointer type.
  uint32_t storage, stride, block_kind;
  uint32_t last_member, last_offset; // A struct's.
  uint32_t rows, columns;            // A cooperative matrix type's.
  uint32_t bits;                     // Of a number, or of the numbers in a vector or matrix.
  KilnSlot slot;
  bool is_float, is_variable, is_resource, is_workgroup_size, is_used;
} Id;

typedef struct {
  KilnSpirvModule *module;
  const KilnDeviceInfo *device;
  const char *entry_name;
  uint32_t entry, function;
  const uint32_t *block_ids; // Constants that state the workgroup size.
  bool found_callee;
  Id *ids;
} Reader;

static void read_decoration(Id *id, uint32_t decoration, const uint32_t *value) {
  if (decoration == DECORATION_BLOCK || decoration == DECORATION_BUFFER_BLOCK)
    id->block_kind = decoration;
  if (decoration == DECORATION_ARRAY_STRIDE)
    id->stride = *value;
  if (decoration == DECORATION_BUILT_IN)
    id->is_workgroup_size = *value == WORKGROUP_SIZE;
  if (decoration == DECORATION_SET)
    id->slot.set = *value;
  if (decoration == DECORATION_BINDING) {
    id->slot.binding = *value;
    id->is_resource = true;
  }
}

static uint64_t multiply_saturating(uint64_t a, uint64_t b) {
  const uint64_t huge = (uint64_t)1 << 48;
  return b && a > huge / b ? huge : a * b;
}

static void read_type(Id *ids, const uint32_t *word) {
  Id *type = &ids[word[1]];
  uint32_t opcode = word[0] & 0xffff, length = word[0] >> 16;
  if (opcode == OP_TYPE_BOOL) {
    type->value = 4;
  } else if (opcode == OP_TYPE_INT || opcode == OP_TYPE_FLOAT) {
    *type = (Id){word[2] / 8, .bits = word[2], .is_float = opcode == OP_TYPE_FLOAT};
  } else if (opcode == OP_TYPE_VECTOR || opcode == OP_TYPE_MATRIX) {
    *type = ids[word[2]];
    type->value *= word[3];
  } else if (opcode == OP_TYPE_COOPERATIVE_MATRIX) {
    *type = ids[word[2]];
    type->rows = (uint32_t)ids[word[4]].value;
    type->columns = (uint32_t)ids[word[5]].value;
  } else if (opcode == OP_TYPE_ARRAY) {
    type->value =
        multiply_saturating(ids[word[3]].value, type->stride ? type->stride : ids[word[2]].value);
  } else if (opcode == OP_TYPE_POINTER) {
    type->storage = word[2];
    type->type = word[3];
  } else if (opcode == OP_TYPE_STRUCT && type->last_offset) {
    uint64_t last = type->last_member + 2 < length ? ids[word[2 + type->last_member]].value : 0;
    type->value = last ? type->last_offset + last : 0;
  } else if (opcode == OP_TYPE_STRUCT) {
    for (uint32_t member = 2; member < length; member++)
      type->value += ids[word[member]].value;
  }
}

static KilnStatus read_declaration(Reader *reader, uint32_t *word) {
  Id *ids = reader->ids;
  switch (word[0] & 0xffff) {
  case OP_CAPABILITY:
    return kiln_device_require_capability(reader->device, word[1]);
  case OP_ENTRY_POINT:
    if (word[1] == MODEL_COMPUTE && !reader->entry &&
        (!reader->entry_name || strcmp((const char *)&word[3], reader->entry_name) == 0))
      ids[reader->entry = word[2]].is_used = true;
    break;
  case OP_EXECUTION_MODE:
  case OP_EXECUTION_MODE_ID:
    if (word[1] == reader->entry && word[2] == MODE_LOCAL_SIZE)
      reader->module->local_size = &word[3];
    if (word[1] == reader->entry && word[2] == MODE_LOCAL_SIZE_ID)
      reader->block_ids = &word[3];
    break;
  case OP_DECORATE:
    read_decoration(&ids[word[1]], word[2], &word[3]);
    break;
  case OP_MEMBER_DECORATE:
    if (word[3] == DECORATION_OFFSET && word[4] > ids[word[1]].last_offset)
      ids[word[1]].last_member = word[2], ids[word[1]].last_offset = word[4];
    break;
  case OP_CONSTANT:
  case OP_SPEC_CONSTANT:
    ids[word[2]].value = word[3];
    break;
  case OP_CONSTANT_COMPOSITE:
  case OP_SPEC_CONSTANT_COMPOSITE:
    // This built-in overrides the execution mode.
    if (ids[word[2]].is_workgroup_size && word[0] >> 16 == 6)
      reader->block_ids = &word[3];
    break;
  case OP_VARIABLE:
    ids[word[2]].type = word[1];
    ids[word[2]].is_variable = true;
    break;
  case OP_TYPE_COOPERATIVE_MATRIX:
    reader->module->uses_matrices = true;
    read_type(ids, word);
    break;
  case OP_TYPE_BOOL ... OP_TYPE_POINTER:
    read_type(ids, word);
    break;
  default:
    break;
  }
  return KILN_OK;
}

// Only the result's type is at hand, which leaves the depth and the inputs unchecked.
static KilnStatus check_matrix_shape(const KilnDeviceInfo *device, const Id *sum) {
  for (const KilnMatrixShape *shape = device->shapes; shape < device->shapes + device->shape_count;
       shape++)
    if ((uint32_t)shape->m == sum->rows && (uint32_t)shape->n == sum->columns &&
        kiln_element_is_float(shape->accumulator) == sum->is_float &&
        8 * (uint32_t)kiln_element_bytes(shape->accumulator) == sum->bits)
      return KILN_OK;
  return kiln_error("'%s' has no cooperative matrix that sums into %ux%ux%c%u; see kiln-run "
                    "--list-devices",
                    device->name, sum->rows, sum->columns, sum->is_float ? 'f' : 'i', sum->bits);
}

static KilnStatus read_code(Reader *reader, uint32_t *word) {
  Id *ids = reader->ids;
  if ((word[0] & 0xffff) == OP_FUNCTION)
    reader->function = word[2];
  if (!ids[reader->function].is_used)
    return KILN_OK;
  switch (word[0] & 0xffff) {
  case OP_FUNCTION_CALL:
    reader->found_callee |= !ids[word[3]].is_used;
    for (uint32_t operand = 3; operand < word[0] >> 16; operand++)
      ids[word[operand]].is_used = true;
    break;
  case OP_STORE:
  case OP_COPY_MEMORY:
    ids[word[1]].is_used = ids[word[2]].is_used = true;
    break;
  case OP_LOAD:
  case OP_COPY_OBJECT:
  case OP_ACCESS_CHAIN ... OP_ARRAY_LENGTH:
    ids[word[2]].type = word[1];
    ids[word[3]].is_used = true;
    break;
  case OP_FIRST_ATOMIC_UPDATE ... OP_LAST_ATOMIC_UPDATE:
    ids[word[3]].is_used = true;
    if (ids[word[1]].bits == 64 && ids[ids[word[3]].type].storage == STORAGE_WORKGROUP)
      return kiln_device_require(reader->device, KILN_FEATURE_SHARED_ATOMIC_I64);
    break;
  case OP_FIRST_SUBGROUP ... OP_LAST_SUBGROUP: {
    const Id *type = &ids[word[1]];
    if (type->bits && (type->is_float ? type->bits < 32 : type->bits != 32))
      return kiln_device_require(reader->device, KILN_FEATURE_SUBGROUP_TYPES);
    break;
  }
  case OP_COOPERATIVE_MULTIPLY_ADD:
    return check_matrix_shape(reader->device, &ids[word[1]]);
  default:
    break;
  }
  return KILN_OK;
}

static KilnStatus read_each(Reader *reader, KilnStatus (*read)(Reader *reader, uint32_t *word)) {
  uint32_t *words = reader->module->words, *end = words + reader->module->word_count;
  reader->function = 0;
  for (uint32_t *word = words + HEADER_WORDS; word < end; word += *word >> 16)
    KILN_TRY(read(reader, word));
  return KILN_OK;
}

static KilnStatus read_variables(Reader *reader) {
  KilnSpirvModule *module = reader->module;
  uint64_t shared_bytes = 0;
  for (const Id *id = reader->ids; id < reader->ids + module->words[BOUND_WORD]; id++) {
    if (!id->is_variable || !id->is_used)
      continue;
    const Id *pointer = &reader->ids[id->type], *held = &reader->ids[pointer->type];
    if (pointer->storage == STORAGE_WORKGROUP)
      shared_bytes += held->value;
    if (pointer->storage == STORAGE_PUSH_CONSTANT)
      module->push_bytes = held->value;
    if (!id->is_resource)
      continue;
    if (!(pointer->storage == STORAGE_BUFFER && held->block_kind == DECORATION_BLOCK) &&
        !(pointer->storage == STORAGE_UNIFORM && held->block_kind == DECORATION_BUFFER_BLOCK))
      return kiln_error("set %u, binding %u is not a single storage buffer, which is all that "
                        "Kiln binds",
                        id->slot.set, id->slot.binding);
    KILN_APPEND(module->resources,
                (KilnSpirvResource){id->slot, held->last_offset ? 0 : held->value});
  }
  if (shared_bytes > (uint64_t)reader->device->max_shared_bytes)
    return kiln_error("it takes %" PRIu64 " bytes of workgroup memory; '%s' has %" PRId64,
                      shared_bytes, reader->device->name, reader->device->max_shared_bytes);
  return KILN_OK;
}

static KilnStatus read_module(Reader *reader) {
  KilnSpirvModule *module = reader->module;
  KILN_TRY(read_each(reader, read_declaration));
  if (!reader->entry)
    return kiln_error("the SPIR-V has no compute entry point '%s'",
                      reader->entry_name ? reader->entry_name : "");
  if (reader->block_ids)
    module->local_size = nullptr;
  for (int dim = 0; dim < 3 && (reader->block_ids || module->local_size); dim++)
    module->stated_block[dim] = reader->block_ids
                                    ? (int64_t)reader->ids[reader->block_ids[dim]].value
                                    : module->local_size[dim];
  // A function may come before its caller.
  do {
    reader->found_callee = false;
    KILN_TRY(read_each(reader, read_code));
  } while (reader->found_callee);
  return read_variables(reader);
}

KilnStatus kiln_spirv_module_create(const void *spirv, size_t bytes, const char *entry_point,
                                    const KilnDeviceInfo *device, KilnSpirvModule *out_module) {
  *out_module = (KilnSpirvModule){};
  KILN_TRY(kiln_spirv_validate(spirv, bytes, device->vulkan_minor));
  out_module->word_count = bytes / 4;
  out_module->words = memcpy(KILN_NEW(uint32_t, bytes / 4), spirv, bytes);
  if (out_module->words[0] != 0x07230203)
    return kiln_error("the SPIR-V is not in this machine's byte order");
  Reader reader = {out_module, device, entry_point,
                   .ids = KILN_NEW(Id, out_module->words[BOUND_WORD])};
  KilnStatus status = read_module(&reader);
  free(reader.ids);
  return status;
}

void kiln_spirv_module_destroy(KilnSpirvModule *module) {
  free(module->words);
  free(module->resources.items);
  *module = (KilnSpirvModule){};
}

KilnStatus kiln_spirv_module_set_block(KilnSpirvModule *module, const KilnDeviceInfo *device,
                                       const int64_t block[3]) {
  if (!module->local_size && memcmp(block, module->stated_block, sizeof module->stated_block) != 0)
    return kiln_error(
        "the SPIR-V fixes its workgroup size by constants, so a launch can't change it");
  KILN_TRY(kiln_device_check_block(device, block));
  if (module->uses_matrices && block[0] % device->subgroup_size)
    return kiln_error("cooperative matrices need whole subgroups of %" PRId64
                      " threads along x, but the workgroup has %" PRId64,
                      device->subgroup_size, block[0]);
  for (int dim = 0; module->local_size && dim < 3; dim++)
    module->local_size[dim] = (uint32_t)block[dim];
  return KILN_OK;
}

KilnStatus kiln_spirv_check(const void *spirv, size_t bytes, const KilnDeviceInfo *device) {
  KILN_REFUSE_NULL(device);
  KilnSpirvModule module;
  KilnStatus status = kiln_spirv_module_create(spirv, bytes, nullptr, device, &module);
  kiln_spirv_module_destroy(&module);
  return status;
}
