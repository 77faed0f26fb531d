// The shader that the runtime's tests launch. Each workgroup is one thread, and does
//
//   at = offset + x * strides[0] + y * strides[1] + z * strides[2]
//   binding1[at] = binding0[at] + (x + 2 * y + 3 * z + 1)
#ifndef KILN_TEST_RUNTIME_SHADER_H
#define KILN_TEST_RUNTIME_SHADER_H

#include "kiln/element.h"
#include "support/memory.h"
#include "unit/unit.h"

#include <spirv-tools/libspirv.h>

typedef struct {
  KilnElement element;
  int offset, strides[3];
  int length; // Of the declared arrays; 0 leaves it open.
  int set;    // Of binding 1.
} Shader;

// These two create the SPIR-V, for spvBinaryDestroy.
static inline spv_binary assemble_text(const char *text) {
  spv_context context = spvContextCreate(SPV_ENV_VULKAN_1_1);
  spv_binary binary = nullptr;
  spv_diagnostic diagnostic = nullptr;
  if (spvTextToBinary(context, text, strlen(text), &binary, &diagnostic) != SPV_SUCCESS)
    assert_ok(kiln_error("%s", diagnostic->error));
  spvContextDestroy(context);
  return binary;
}

static inline spv_binary assemble(Shader shader) {
  int bytes = kiln_element_bytes(shader.element);
  bool is_float = kiln_element_is_float(shader.element);
  const char *capabilities = bytes == 4   ? ""
                             : bytes == 1 ? "OpCapability Int8 OpCapability StorageBuffer8BitAccess"
                             : is_float
                                 ? "OpCapability Float16 OpCapability StorageBuffer16BitAccess"
                                 : "OpCapability Int16 OpCapability StorageBuffer16BitAccess";
  char *text = kiln_format(
      "OpCapability Shader %s OpExtension \"SPV_KHR_8bit_storage\" OpMemoryModel Logical GLSL450\n"
      "OpEntryPoint GLCompute %%main \"main\" %%id OpExecutionMode %%main LocalSize 1 1 1\n"
      "OpDecorate %%id BuiltIn WorkgroupId OpDecorate %%array ArrayStride %d\n"
      "OpDecorate %%block Block OpMemberDecorate %%block 0 Offset 0\n"
      "OpDecorate %%in DescriptorSet 0 OpDecorate %%in Binding 0\n"
      "OpDecorate %%out DescriptorSet %d OpDecorate %%out Binding 1\n"
      "%%void = OpTypeVoid %%function = OpTypeFunction %%void\n"
      "%%uint = OpTypeInt 32 0 %%uint3 = OpTypeVector %%uint 3 %%element = OpType%s %d %s\n"
      "%%c0 = OpConstant %%uint 0 %%c1 = OpConstant %%uint 1 %%c2 = OpConstant %%uint 2\n"
      "%%c3 = OpConstant %%uint 3 %%offset = OpConstant %%uint %d %%sx = OpConstant %%uint %d\n"
      "%%sy = OpConstant %%uint %d %%sz = OpConstant %%uint %d %%length = OpConstant %%uint %d\n"
      "%%array = %s %%block = OpTypeStruct %%array\n"
      "%%to_block = OpTypePointer StorageBuffer %%block\n"
      "%%to_element = OpTypePointer StorageBuffer %%element %%to_id = OpTypePointer Input %%uint3\n"
      "%%in = OpVariable %%to_block StorageBuffer %%out = OpVariable %%to_block StorageBuffer\n"
      "%%id = OpVariable %%to_id Input\n"
      "%%main = OpFunction %%void None %%function %%entry = OpLabel %%xyz = OpLoad %%uint3 %%id\n"
      "%%x = OpCompositeExtract %%uint %%xyz 0 %%y = OpCompositeExtract %%uint %%xyz 1\n"
      "%%z = OpCompositeExtract %%uint %%xyz 2\n"
      "%%dx = OpIMul %%uint %%x %%sx %%dy = OpIMul %%uint %%y %%sy %%dz = OpIMul %%uint %%z %%sz\n"
      "%%a1 = OpIAdd %%uint %%offset %%dx %%a2 = OpIAdd %%uint %%a1 %%dy\n"
      "%%at = OpIAdd %%uint %%a2 %%dz\n"
      "%%y2 = OpIMul %%uint %%y %%c2 %%z3 = OpIMul %%uint %%z %%c3 %%t1 = OpIAdd %%uint %%x %%y2\n"
      "%%t2 = OpIAdd %%uint %%t1 %%z3 %%t3 = OpIAdd %%uint %%t2 %%c1 %%term = Op%s %%element %%t3\n"
      "%%from = OpAccessChain %%to_element %%in %%c0 %%at %%old = OpLoad %%element %%from\n"
      "%%to = OpAccessChain %%to_element %%out %%c0 %%at %%new = Op%s %%element %%old %%term\n"
      "OpStore %%to %%new OpReturn OpFunctionEnd",
      capabilities, bytes, shader.set, is_float ? "Float" : "Int", 8 * bytes, is_float ? "" : "1",
      shader.offset, shader.strides[0], shader.strides[1], shader.strides[2], shader.length,
      shader.length ? "OpTypeArray %element %length" : "OpTypeRuntimeArray %element",
      is_float     ? "ConvertUToF"
      : bytes == 4 ? "Bitcast"
                   : "SConvert",
      is_float ? "FAdd" : "IAdd");
  spv_binary binary = assemble_text(text);
  free(text);
  return binary;
}

#endif
