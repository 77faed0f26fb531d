// Modules that are valid by themselves, but that the device must not be given.
// RUN: env KILN_DEVICE_MASK=subgroup_types,shared_atomic_i64,max_shared_bytes=1024 %unit
#include "kiln/runtime.h"
#include "shader.h"

static KilnDevice *device;

typedef struct {
  const char *capabilities, *decorations, *declarations, *body;
  uint32_t push_bytes;
  int64_t block;
} Parts;

static const char *or_nothing(const char *text) {
  return text ? text : "";
}

// The body is in a function that comes before its caller.
static KilnStatus launch(Parts parts) {
  char *text = kiln_format(
      "OpCapability Shader %s OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %%main "
      "\"main\"\n"
      "OpExecutionMode %%main LocalSize 1 1 1 %s %%void = OpTypeVoid\n"
      "%%function = OpTypeFunction %%void %%uint = OpTypeInt 32 0 %%c0 = OpConstant %%uint 0\n"
      "%%c1 = OpConstant %%uint 1 %%c2 = OpConstant %%uint 2 %%c3 = OpConstant %%uint 3 %s\n"
      "%%inner = OpFunction %%void None %%function %%a = OpLabel %s OpReturn OpFunctionEnd\n"
      "%%main = OpFunction %%void None %%function %%b = OpLabel\n"
      "%%call = OpFunctionCall %%void %%inner OpReturn OpFunctionEnd",
      or_nothing(parts.capabilities), or_nothing(parts.decorations), or_nothing(parts.declarations),
      or_nothing(parts.body));
  spv_binary spirv = assemble_text(text);
  KilnKernel *kernel = nullptr;
  KilnKernelSource source = {spirv->code, 4 * spirv->wordCount, "main",
                             .push_bytes = parts.push_bytes};
  KilnStatus status = kiln_kernel_create(device, &source, &kernel);
  if (!status)
    status = kiln_kernel_launch(
        kernel, &(KilnLaunch){{1, 1, 1}, {parts.block, 1, 1}, .push_constants = (int32_t[4]){}});
  kiln_kernel_destroy(kernel);
  spvBinaryDestroy(spirv);
  free(text);
  return status;
}

UNIT_TEST(capabilities_need_their_features) {
  assert_ok(launch((Parts){}));
  assert_error(launch((Parts){"OpCapability Geometry"}), "capability 2 needs a Vulkan feature");
  assert_error(launch((Parts){"OpCapability Int64 OpCapability GroupNonUniformArithmetic",
                              .declarations = "%long = OpTypeInt 64 0 %x = OpConstant %long 1",
                              .body = "%sum = OpGroupNonUniformIAdd %long %c3 Reduce %x"}),
               "subgroup_types");
  assert_error(launch((Parts){"OpCapability Int64 OpCapability Int64Atomics",
                              .declarations = "%long = OpTypeInt 64 0 %x = OpConstant %long 1 "
                                              "%p = OpTypePointer Workgroup %long "
                                              "%v = OpVariable %p Workgroup",
                              .body = "%old = OpAtomicIAdd %long %v %c2 %c0 %x"}),
               "shared_atomic_i64");
}

#define SHARED_WORDS(count)                                                                        \
  "%n = OpConstant %uint " #count " %array = OpTypeArray %uint %n "                                \
  "%p = OpTypePointer Workgroup %array %v = OpVariable %p Workgroup"

UNIT_TEST(workgroup_memory_must_fit) {
  const char *body = "%all = OpLoad %array %v";
  assert_ok(launch((Parts){.declarations = SHARED_WORDS(256), .body = body}));
  assert_error(launch((Parts){.declarations = SHARED_WORDS(257), .body = body}),
               "it takes 1028 bytes of workgroup memory");
}

#define BLOCK "OpDecorate %s Block OpMemberDecorate %s 0 Offset 0 OpMemberDecorate %s 1 Offset 8 "
#define VARIABLE(storage)                                                                          \
  "%s = OpTypeStruct %uint %uint %p = OpTypePointer " #storage " %s %v = OpVariable %p " #storage

UNIT_TEST(the_interface_must_be_what_is_bound) {
  const char *body = "%all = OpLoad %s %v";
  const char *bound = BLOCK "OpDecorate %v DescriptorSet 0 OpDecorate %v Binding 3";
  assert_ok(launch((Parts){nullptr, BLOCK, VARIABLE(PushConstant), body, 12}));
  assert_error(launch((Parts){nullptr, BLOCK, VARIABLE(PushConstant), body, 8}),
               "reads 12 bytes of push constants, but is given 8");
  assert_error(launch((Parts){nullptr, bound, VARIABLE(Uniform), body}),
               "binding 3 is not a single storage buffer");
  assert_error(launch((Parts){nullptr, bound, VARIABLE(StorageBuffer), body}),
               "binding 3, but nothing is bound there");
}

UNIT_TEST(a_launch_cannot_change_a_size_that_constants_fix) {
  Parts parts = {.decorations = "OpDecorate %size BuiltIn WorkgroupSize",
                 .declarations = "%uint3 = OpTypeVector %uint 3 "
                                 "%size = OpConstantComposite %uint3 %c2 %c1 %c1",
                 .block = 2};
  assert_ok(launch(parts));
  parts.block = 3;
  assert_error(launch(parts), "fixes its workgroup size");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(capabilities_need_their_features),
      cmocka_unit_test(workgroup_memory_must_fit),
      cmocka_unit_test(the_interface_must_be_what_is_bound),
      cmocka_unit_test(a_launch_cannot_change_a_size_that_constants_fix),
  };
  assert_ok(kiln_device_create(nullptr, &device));
  int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
  kiln_device_destroy(device);
  return failures;
}
