// The specification leaves a cooperative matrix's layout in its lanes to the driver, and doesn't
// promise that two kernels agree on it. So fragment order is tried on each device and driver first,
// with the type, matrix and operand layouts that are about to be used.
#include "exec/exec.h"

#include "support/files.h"

#include <inttypes.h>
#include <unistd.h>

static KilnStatus try_product(KilnSession *session, const KilnMatmul *matmul,
                              const KilnConfig *config) {
  KilnModule *module;
  KilnProgram *program;
  KILN_TRY(kiln_module_create_matmul(session, matmul, &(KilnOptions){.config = *config}, &module));
  KILN_TRY(kiln_program_create(module, &program));
  KilnMatmulData data;
  KilnStatus status = kiln_matmul_data_create(matmul, 1, &data);
  if (!status)
    status = kiln_program_check_matmul(program, &data, true);
  kiln_matmul_data_destroy(&data);
  kiln_program_destroy(program);
  return status;
}

// One subgroup multiplies two matrices along each side, which is quick to compile.
static bool run_test(KilnSession *session, const KilnProblem *problem, const KilnConfig *like) {
  KilnConfig config = {KILN_FORM_FRAGMENT,
                       {2 * like->matrix[0], 2 * like->matrix[1]},
                       .tile_k = like->matrix_k,
                       .workers = {1, 1},
                       .matrix = {like->matrix[0], like->matrix[1]},
                       .matrix_k = like->matrix_k,
                       .prefetch = 1,
                       .split_k = 1};
  for (KilnMatmulType type = 0; type < KILN_MATMUL_TYPE_COUNT; type++) {
    if (kiln_matmul_type_info(type)->lhs != problem->sides->element)
      continue;
    KilnMatmul matmul = {type,
                         0,
                         config.tile[0],
                         config.tile[1],
                         2 * config.tile_k,
                         !problem->sides[KILN_LHS].k_major,
                         problem->sides[KILN_RHS].k_major};
    KilnStatus status = try_product(session, &matmul, &config);
    kiln_status_destroy(status);
    return status == KILN_OK;
  }
  return false;
}

static bool passes_or_has_passed(KilnSession *session, const char *name, const KilnProblem *problem,
                                 const KilnConfig *config) {
  char *record = kiln_cache_path(name);
  bool passes = record && access(record, F_OK) == 0;
  if (!passes) {
    passes = run_test(session, problem, config);
    if (passes && record)
      kiln_status_destroy(kiln_file_write(record, "passed\n", strlen("passed\n")));
  }
  free(record);
  return passes;
}

bool kiln_fragment_order_works(void *user, const KilnProblem *problem, const KilnConfig *config) {
  KilnSession *session = user;
  const KilnDeviceInfo *device = kiln_session_device_info(session);
  if (device->is_absent)
    return true;
  const KilnSide *sides = problem->sides;
  char *name =
      kiln_format("fragment-order/" KILN_VERSION "-%s-%" PRId64 "x%" PRId64 "x%" PRId64 "-%c%c-%s",
                  device->identity, config->matrix[0], config->matrix[1], config->matrix_k,
                  "mk"[sides[KILN_LHS].k_major], "nk"[sides[KILN_RHS].k_major],
                  kiln_element_info(sides->element)->name);
  KILN_EACH (verdict, session->fragment_order) {
    if (strcmp(verdict->name, name) == 0) {
      free(name);
      return verdict->passed;
    }
  }
  // The test's own kernels ask too.
  size_t index = session->fragment_order.count;
  KILN_APPEND(session->fragment_order, (KilnVerdict){name, true});
  bool passed = passes_or_has_passed(session, name, problem, config);
  return session->fragment_order.items[index].passed = passed;
}
