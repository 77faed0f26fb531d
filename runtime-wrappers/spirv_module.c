#include "spirv_module.h"

// From the SPIR-V specification, sections 2.3 and 3.
enum { BOUND_WORD = 3, HEADER_WORDS = 5 };
enum {
  OP_ENTRY_POINT = 15,
  OP_EXECUTION_MODE = 16,
  OP_CAPABILITY = 17,
  OP_TYPE_ARRAY = 28,
  OP_TYPE_STRUCT = 30,
  OP_TYPE_POINTER = 32,
  OP_CONSTANT = 43,
  OP_FUNCTION = 54,
  OP_FUNCTION_CALL = 57,
  OP_VARIABLE = 59,
  OP_LOAD = 61,
  OP_ACCESS_CHAIN = 65,
  OP_IN_BOUNDS_ACCESS_CHAIN = 66,
  OP_ARRAY_LENGTH = 68,
  OP_DECORATE = 71,
};
enum { MODEL_COMPUTE = 5, MODE_LOCAL_SIZE = 17, STORAGE_PUSH_CONSTANT = 9 };
enum { DECORATION_ARRAY_STRIDE = 6, DECORATION_BINDING = 33, DECORATION_SET = 34 };

typedef struct {
  uint64_t value; // A constant's value, or the fixed bytes of a type or variable.
  uint32_t stride;
  KilnSlot slot;
  bool is_resource, is_push_constant, is_used;
} Id;

typedef struct {
  KilnSpirvModule *module;
  const char *entry_name;
  uint32_t entry, function;
  Id *ids;
} Reader;

static void read_decoration(Id *id, uint32_t decoration, const uint32_t *value) {
  if (decoration == DECORATION_ARRAY_STRIDE)
    id->stride = *value;
  if (decoration == DECORATION_SET)
    id->slot.set = *value;
  if (decoration == DECORATION_BINDING) {
    id->slot.binding = *value;
    id->is_resource = true;
  }
}

static void read_instruction(Reader *reader, uint32_t *word) {
  Id *ids = reader->ids;
  switch (word[0] & 0xffff) {
  case OP_ENTRY_POINT:
    if (word[1] == MODEL_COMPUTE && strcmp((const char *)&word[3], reader->entry_name) == 0)
      ids[reader->entry = word[2]].is_used = true;
    break;
  case OP_EXECUTION_MODE:
    if (word[1] == reader->entry && word[2] == MODE_LOCAL_SIZE)
      reader->module->local_size = &word[3];
    break;
  case OP_DECORATE:
    read_decoration(&ids[word[1]], word[2], &word[3]);
    break;
  case OP_CONSTANT:
    ids[word[2]].value = word[3];
    break;
  case OP_TYPE_ARRAY:
    ids[word[1]].value = ids[word[3]].value * ids[word[1]].stride;
    break;
  case OP_TYPE_STRUCT:
    ids[word[1]].value = word[0] >> 16 == 3 ? ids[word[2]].value : 0;
    break;
  case OP_TYPE_POINTER:
    ids[word[1]].value = ids[word[3]].value;
    break;
  case OP_VARIABLE:
    ids[word[2]].value = ids[word[1]].value;
    ids[word[2]].is_push_constant = word[3] == STORAGE_PUSH_CONSTANT;
    break;
  case OP_FUNCTION:
    reader->function = word[2];
    break;
  case OP_FUNCTION_CALL:
  case OP_LOAD:
  case OP_ACCESS_CHAIN:
  case OP_IN_BOUNDS_ACCESS_CHAIN:
  case OP_ARRAY_LENGTH:
    ids[word[3]].is_used |= ids[reader->function].is_used;
    break;
  default:
    break;
  }
}

static KilnStatus read_module(Reader *reader, const KilnDeviceInfo *device) {
  KilnSpirvModule *module = reader->module;
  for (uint32_t *word = module->words + HEADER_WORDS; word < module->words + module->word_count;
       word += *word >> 16) {
    if ((*word & 0xffff) == OP_CAPABILITY)
      KILN_TRY(kiln_device_require_capability(device, word[1]));
    read_instruction(reader, word);
  }
  if (!reader->entry)
    return kiln_error("the SPIR-V has no compute entry point '%s'", reader->entry_name);
  for (const Id *id = reader->ids; id < reader->ids + module->words[BOUND_WORD]; id++) {
    module->uses_push_constants |= id->is_used && id->is_push_constant;
    if (id->is_used && id->is_resource)
      KILN_APPEND(module->resources, (KilnSpirvResource){id->slot, id->value});
  }
  return KILN_OK;
}

KilnStatus kiln_spirv_module_create(const void *spirv, size_t bytes, const char *entry_point,
                                    const KilnDeviceInfo *device, KilnSpirvModule *out_module) {
  *out_module = (KilnSpirvModule){0};
  KILN_TRY(kiln_spirv_validate(spirv, bytes, device->vulkan_minor));
  out_module->word_count = bytes / 4;
  out_module->words = memcpy(KILN_NEW(uint32_t, bytes / 4), spirv, bytes);
  if (out_module->words[0] != 0x07230203)
    return kiln_error("the SPIR-V is not in this machine's byte order");
  Reader reader = {out_module, entry_point, .ids = KILN_NEW(Id, out_module->words[BOUND_WORD])};
  KilnStatus status = read_module(&reader, device);
  free(reader.ids);
  return status;
}

void kiln_spirv_module_destroy(KilnSpirvModule *module) {
  free(module->words);
  free(module->resources.items);
  *module = (KilnSpirvModule){0};
}
