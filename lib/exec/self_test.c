// The specification leaves a cooperative matrix's layout in its lanes to the driver, and doesn't
// promise that two kernels agree on it. So fragment order is tried on each device and driver first.
#include "exec/exec.h"

#include "support/files.h"

#include <unistd.h>

static KilnStatus try_product(KilnSession *session, const KilnMatmul *matmul) {
  KilnModule *module;
  KilnProgram *program;
  KilnOptions options = {.config = {KILN_FORM_FRAGMENT, .split_k = 1}};
  KILN_TRY(kiln_module_create_matmul(session, matmul, &options, &module));
  KILN_TRY(kiln_program_create(module, &program));
  KilnMatmulData data;
  KilnStatus status = kiln_matmul_data_create(matmul, 1, &data);
  if (!status)
    status = kiln_program_check_matmul(program, &data, true);
  kiln_matmul_data_destroy(&data);
  kiln_program_destroy(program);
  return status;
}

// Both operands are loaded by rows in one product, and by columns in the other.
static bool run_test(KilnSession *session, KilnElement element) {
  for (KilnMatmulType type = 0; type < KILN_MATMUL_TYPE_COUNT; type++) {
    if (kiln_matmul_type_info(type)->lhs != element)
      continue;
    KilnStatus status = KILN_OK;
    for (int transposed = 0; transposed < 2 && !status; transposed++)
      status = try_product(session, &(KilnMatmul){type, 0, 64, 64, 64, transposed, transposed});
    kiln_status_destroy(status);
    return status == KILN_OK;
  }
  return false;
}

bool kiln_fragment_order_works(void *user, KilnElement element) {
  KilnSession *session = user;
  KilnVerdict *verdict = &session->fragment_order[element];
  if (*verdict != KILN_UNTESTED)
    return *verdict == KILN_PASSED;
  // The test's own kernels ask too.
  *verdict = KILN_PASSED;
  if (kiln_session_device_info(session)->is_absent)
    return true;
  char *name =
      kiln_format("fragment-order/" KILN_VERSION "-%s-%s",
                  kiln_session_device_info(session)->identity, kiln_element_info(element)->name);
  char *record = kiln_cache_path(name);
  if (!record || access(record, F_OK) != 0) {
    if (!run_test(session, element))
      *verdict = KILN_FAILED;
    else if (record)
      kiln_status_destroy(kiln_file_write(record, "passed\n", strlen("passed\n")));
  }
  free(record);
  free(name);
  return *verdict == KILN_PASSED;
}
