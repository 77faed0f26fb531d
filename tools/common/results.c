#include "common/results.h"

#include <inttypes.h>

enum { ELEMENTS_SHOWN = 1024 };

static size_t results_named(const KilnResultFlags *flags) {
  return flags->outputs.count > flags->expected.count ? flags->outputs.count
                                                      : flags->expected.count;
}

static size_t memref_count(const KilnSignature *signature) {
  size_t count = 0;
  for (int i = 0; i < signature->argument_count; i++)
    count += signature->arguments[i].kind == KILN_MEMREF;
  return count;
}

KilnStatus kiln_results_check_flags(const KilnResultFlags *flags, const KilnSignature *signature) {
  const char *wanted = flags->entry_point_result;
  if (wanted && strcmp(wanted, "void") != 0 &&
      (signature->result_count != 1 || signature->results[0].kind != KILN_SCALAR ||
       strcmp(wanted, kiln_element_info(signature->results[0].element)->name) != 0))
    return kiln_error("--entry-point-result=%s, but that is not what the function returns", wanted);
  size_t available =
      signature->result_count ? (size_t)signature->result_count : memref_count(signature);
  if (results_named(flags) > available)
    return kiln_error("the function has %zu results, but --output or --expected-output names %zu",
                      available, results_named(flags));
  return KILN_OK;
}

// As mlir-runner prints it.
static void print_entry_point_result(const KilnArray *result) {
  if (kiln_element_is_float(result->element))
    printf("%e\n", kiln_element_load(result->element, result->data, 0));
  else
    printf("%" PRId64 "\n", kiln_element_load_integer(result->element, result->data, 0));
}

static KilnStatus compare(const KilnResultFlags *flags, const KilnArray *result, const char *spec) {
  KilnArray expected;
  KILN_TRY(kiln_status_add_context(kiln_array_parse(spec, &expected), "--expected-output"));
  KilnStatus status = kiln_array_compare(result, &expected, flags->tolerance);
  kiln_array_destroy(&expected);
  return status;
}

static KilnStatus deliver(const KilnResultFlags *flags, size_t index, const KilnArray *result) {
  const char *output = index < flags->outputs.count ? flags->outputs.items[index] : nullptr;
  if (output && strcmp(output, "-") == 0)
    kiln_array_print(result, -1, stdout);
  else if (output && *output)
    KILN_TRY(kiln_array_save(result, output + (*output == '@')));
  else if (!output && !flags->quiet && index >= flags->expected.count)
    kiln_array_print(result, ELEMENTS_SHOWN, stdout);
  if (index < flags->expected.count)
    KILN_TRY(kiln_status_add_context(compare(flags, result, flags->expected.items[index]),
                                     "result %zu", index + 1));
  return KILN_OK;
}

KilnStatus kiln_results_deliver(const KilnResultFlags *flags, const KilnSignature *signature,
                                const KilnArray *arguments, const KilnArray *results) {
  if (flags->entry_point_result && !results_named(flags) && !signature->argument_count) {
    if (strcmp(flags->entry_point_result, "void") != 0)
      print_entry_point_result(results);
    return KILN_OK;
  }
  for (int i = 0; i < signature->result_count; i++)
    KILN_TRY(deliver(flags, (size_t)i, &results[i]));
  size_t count = results_named(flags) ? results_named(flags) : 1, left = memref_count(signature);
  for (int i = 0; !signature->result_count && i < signature->argument_count; i++)
    if (signature->arguments[i].kind == KILN_MEMREF && left-- <= count)
      KILN_TRY(deliver(flags, count - left - 1, &arguments[i]));
  return KILN_OK;
}
