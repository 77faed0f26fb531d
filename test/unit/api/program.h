// What the tests of the C API share.
#ifndef KILN_TEST_API_PROGRAM_H
#define KILN_TEST_API_PROGRAM_H

#include "kiln/array_io.h"
#include "kiln/program.h"
#include "unit/unit.h"

static const char twice[] = "func.func @main(%x: tensor<?xi32>) -> tensor<?xi32> {\n"
                            "  %r = arith.addi %x, %x : tensor<?xi32>\n"
                            "  return %r : tensor<?xi32>\n"
                            "}";

// Launches through upstream's ABI, with SPIR-V that is no such thing.
static const char bad_binary[] =
    "module attributes {gpu.container_module} {\n"
    "gpu.binary @b [#gpu.object<#spirv.target_env<#spirv.vce<v1.0, [Shader], []>,"
    " #spirv.resource_limits<>>, \"junk\">]\n"
    "func.func @main() {\n"
    "  %c = arith.constant 1 : index\n"
    "  gpu.launch_func @b::@k blocks in (%c, %c, %c) threads in (%c, %c, %c)\n"
    "  return\n"
    "}}";

static inline KilnStatus load(KilnSession *session, const char *source, KilnOptions options,
                              KilnModule **out_module) {
  return kiln_module_load(session, source, strlen(source), "test", &options, out_module);
}

static inline KilnStatus compile(KilnSession *session, const char *source, KilnOptions options,
                                 KilnProgram **out_program) {
  KilnModule *module;
  KILN_TRY(load(session, source, options, &module));
  return kiln_program_create(module, out_program);
}

// Calls `twice` on `count` elements, and compares.
static inline KilnStatus check_twice(KilnProgram *program, int64_t count, int32_t first) {
  KilnArray argument, result = {};
  KILN_TRY(kiln_array_create(KILN_I32, 1, &count, &argument));
  for (int32_t i = 0; i < count; i++)
    ((int32_t *)argument.data)[i] = first + i;
  KilnStatus status = kiln_program_call(program, &argument, 1, &result);
  for (int32_t i = 0; !status && i < count; i++)
    if (((int32_t *)result.data)[i] != 2 * (first + i))
      status = kiln_error("element %d is wrong", i);
  kiln_array_destroy(&argument);
  kiln_array_destroy(&result);
  return status;
}

#endif
