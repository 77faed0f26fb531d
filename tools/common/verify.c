#include "common/verify.h"

#include "kiln/tuning_database.h"
#include "support/array_match.h"
#include "support/files.h"
#include "support/integers.h"
#include "support/memory.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <unistd.h>

typedef struct {
  const KilnArray *arguments;
  KilnArray *results;
  char *printed;
  size_t printed_size;
} Call;

// Compiled code and the user's libraries write to the file descriptor.
static KilnStatus call_and_capture(KilnProgram *program, int count, Call *call) {
  fflush(stdout);
  FILE *capture = tmpfile();
  int saved = capture ? dup(STDOUT_FILENO) : -1;
  KilnStatus status = KILN_OK;
  if (saved < 0 || dup2(fileno(capture), STDOUT_FILENO) < 0) {
    status = kiln_error("cannot capture the program's output: %s", strerror(errno));
  } else {
    status = kiln_program_call(program, call->arguments, count, call->results);
    fflush(stdout);
    dup2(saved, STDOUT_FILENO);
    char *path = kiln_format("/dev/fd/%d", fileno(capture));
    KilnStatus reading = kiln_file_read(path, &call->printed, &call->printed_size);
    kiln_status_destroy(status ? reading : KILN_OK);
    status = status ? status : reading;
    free(path);
  }
  if (saved >= 0)
    close(saved);
  if (capture)
    fclose(capture);
  return status;
}

static KilnStatus compare(const KilnArray *actual, const KilnArray *expected,
                          KilnTolerance tolerance) {
  double scale =
      kiln_element_is_float(expected->element) ? kiln_array_root_mean_square(expected) : 0;
  if (tolerance.absolute < 0 && scale > 0)
    tolerance.absolute = scale * kiln_sum_tolerance(expected->element);
  return kiln_array_compare(actual, expected, tolerance);
}

static bool starts_number(const char *text) {
  return isdigit((unsigned char)text[*text == '-']);
}

// Moves past a number on each side. Addresses always match, and integers must be equal.
static bool match_numbers(const char **actual, const char **expected, KilnTolerance tolerance) {
  const char *starts[] = {*actual, *expected};
  double values[] = {strtod(starts[0], (char **)actual), strtod(starts[1], (char **)expected)};
  size_t length = (size_t)(*actual - starts[0]), other = (size_t)(*expected - starts[1]);
  if ((strncmp(starts[0], "0x", 2) == 0 && strncmp(starts[1], "0x", 2) == 0) ||
      (length == other && memcmp(starts[0], starts[1], length) == 0))
    return true;
  if (strspn(starts[0], "-0123456789") == length && strspn(starts[1], "-0123456789") == other &&
      tolerance.absolute < 0 && tolerance.relative < 0)
    return values[0] == 0 && values[1] == 0;
  KilnStatus status =
      kiln_array_compare(&(KilnArray){KILN_F32, .data = &(float){(float)values[0]}},
                         &(KilnArray){KILN_F32, .data = &(float){(float)values[1]}}, tolerance);
  bool matches = !status;
  kiln_status_destroy(status);
  return matches;
}

static int shown_length(const char *text) {
  return (int)kiln_min((int64_t)strcspn(text, "\n"), 40);
}

static KilnStatus compare_text(const char *actual, const char *expected, KilnTolerance tolerance) {
  for (int line = 1; *actual || *expected;) {
    const char *got = actual, *wanted = expected;
    line += *got == '\n' && *wanted == '\n';
    if (starts_number(got) && starts_number(wanted) ? !match_numbers(&actual, &expected, tolerance)
                                                    : *actual++ != *expected++)
      return kiln_error("line %d of the output has '%.*s' where the CPU has '%.*s'", line,
                        shown_length(got), got, shown_length(wanted), wanted);
  }
  return KILN_OK;
}

static KilnStatus compare_calls(const KilnSignature *signature, const Call *actual,
                                const Call *expected, KilnTolerance tolerance) {
  bool has_outputs = signature->result_count || actual->printed_size || expected->printed_size;
  for (int i = 0; i < signature->result_count; i++)
    KILN_TRY(kiln_status_add_context(compare(&actual->results[i], &expected->results[i], tolerance),
                                     "result %d", i + 1));
  for (int i = 0; i < signature->argument_count; i++) {
    if (signature->arguments[i].kind != KILN_MEMREF)
      continue;
    has_outputs = true;
    KILN_TRY(kiln_status_add_context(
        compare(&actual->arguments[i], &expected->arguments[i], tolerance), "argument %d", i + 1));
  }
  if (!has_outputs)
    return kiln_error("the function returns, writes and prints nothing to compare");
  return compare_text(actual->printed ? actual->printed : "",
                      expected->printed ? expected->printed : "", tolerance);
}

static KilnStatus call_reference(const KilnReference *reference, const KilnSignature *signature,
                                 Call *call) {
  const KilnSource *source = reference->source;
  KilnOptions options = {reference->options->entry,
                         .shared_libraries = reference->options->shared_libraries,
                         .database = KILN_NO_DATABASE};
  KilnModule *module;
  KilnProgram *program = nullptr;
  KILN_TRY(kiln_cpu_create(&(KilnCpuOptions){}, &options.cpu));
  KilnStatus status = kiln_module_load(reference->session, source->text, source->size, source->name,
                                       &options, &module);
  if (!status)
    status = kiln_program_create(module, &program);
  if (!status && kiln_program_get_signature(program)->result_count != signature->result_count)
    status = kiln_error("the function has other results as written than after the experiment");
  if (!status)
    status = call_and_capture(program, signature->argument_count, call);
  kiln_program_destroy(program);
  kiln_cpu_destroy(options.cpu);
  if (!status)
    return KILN_OK;
  KilnStatus explained =
      kiln_error("the file as written does not run on the CPU\n%s", kiln_status_message(status));
  kiln_status_destroy(status);
  return explained;
}

KilnStatus kiln_call_verified(const KilnReference *reference, KilnProgram *program,
                              const KilnArray *arguments, int count, KilnArray *out_results) {
  const KilnSignature *signature = kiln_program_get_signature(program);
  int total = count + signature->result_count;
  KilnArray *copies = KILN_NEW(KilnArray, total);
  Call actual = {arguments, out_results}, expected = {copies, copies + count};
  KilnStatus status = KILN_OK;
  for (int i = 0; !status && i < count; i++)
    status = kiln_array_clone(&arguments[i], &copies[i]);
  if (!status)
    status = call_and_capture(program, count, &actual);
  if (actual.printed)
    fwrite(actual.printed, 1, actual.printed_size, stdout);
  if (!status) {
    status = call_reference(reference, signature, &expected);
    if (!status)
      status = compare_calls(signature, &actual, &expected, reference->tolerance);
    status = kiln_status_add_context(status, "--verify-against=cpu");
  }
  if (!status)
    fputs("the results match the CPU's\n", stderr);
  for (int i = 0; i < total; i++)
    kiln_array_destroy(&copies[i]);
  free(copies);
  free(actual.printed);
  free(expected.printed);
  return status;
}
