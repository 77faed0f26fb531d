// Validation and disassembly, by SPIRV-Tools.
#include "kiln/runtime.h"
#include "support/arguments.h"
#include "support/memory.h"

#include <spirv-tools/libspirv.h>

// SPIRV-Tools wants aligned words, which a string constant need not be.
static uint32_t *copy_words(const void *spirv, size_t bytes) {
  return memcpy(KILN_NEW(uint32_t, bytes / 4 + 1), spirv, bytes);
}

static KilnStatus take_diagnostic(spv_result_t result, spv_diagnostic diagnostic) {
  KilnStatus status = KILN_OK;
  if (result != SPV_SUCCESS)
    status = kiln_error("invalid SPIR-V: %s", diagnostic ? diagnostic->error : "not a module");
  spvDiagnosticDestroy(diagnostic);
  return status;
}

KilnStatus kiln_spirv_validate(const void *spirv, size_t bytes, int64_t vulkan_minor) {
  if (!spirv || bytes % 4)
    return kiln_error("invalid SPIR-V: %zu bytes are not whole words", bytes);
  spv_context context = spvContextCreate(vulkan_minor >= 3   ? SPV_ENV_VULKAN_1_3
                                         : vulkan_minor == 2 ? SPV_ENV_VULKAN_1_2
                                                             : SPV_ENV_VULKAN_1_1);
  uint32_t *words = copy_words(spirv, bytes);
  spv_diagnostic diagnostic = nullptr;
  spv_result_t result = spvValidateBinary(context, words, bytes / 4, &diagnostic);
  free(words);
  spvContextDestroy(context);
  return take_diagnostic(result, diagnostic);
}

KilnStatus kiln_spirv_disassemble(const void *spirv, size_t bytes, char **out_text) {
  KILN_REFUSE_NULL(spirv);
  KILN_REFUSE_NULL(out_text);
  spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
  uint32_t *words = copy_words(spirv, bytes);
  spv_diagnostic diagnostic = nullptr;
  spv_text text = nullptr;
  spv_result_t result =
      spvBinaryToText(context, words, bytes / 4,
                      SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES | SPV_BINARY_TO_TEXT_OPTION_INDENT,
                      &text, &diagnostic);
  if (result == SPV_SUCCESS)
    *out_text = kiln_format("%s", text->str);
  spvTextDestroy(text);
  free(words);
  spvContextDestroy(context);
  return take_diagnostic(result, diagnostic);
}
