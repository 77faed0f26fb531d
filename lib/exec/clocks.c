// A GPU that is idle or lightly used for some seconds lowers its clocks, an H200 to a fifth, and
// short kernels take seconds to raise them again. So before a timing, a heavy product runs until it
// is as quick as it has ever been.
#include "exec/exec.h"

#include "support/clock.h"

#include <math.h>

// Drivers raise the clocks for a new device, and answer a heavy load within the second figure.
static const double NEW_DEVICE_SECONDS = 1, RAMP_SECONDS = 0.35, PATIENCE_SECONDS = 1;
static const double TOLERANCE = 1.04;
enum { CALLS = 4 };

struct KilnPacer {
  KilnProgram *program;
  KilnMatmulData data;
};

void kiln_pacer_destroy(KilnSession *session) {
  KilnPacer *pacer = session->pacer;
  if (!pacer)
    return;
  kiln_program_destroy(pacer->program);
  for (int i = 0; i < pacer->data.array_count; i++)
    kiln_session_release(session, &pacer->data.arrays[i]);
  kiln_matmul_data_destroy(&pacer->data);
  free(pacer);
  session->pacer = nullptr;
}

// It has a tile of 128 x 128 for each compute unit.
static KilnStatus build_pacer(KilnSession *session, KilnPacer *pacer) {
  int64_t side = 128 * (int64_t)sqrt((double)kiln_session_device_info(session)->compute_units);
  KilnMatmul matmul = {KILN_F32F32F32, 0, side, side, 256};
  KilnModule *module;
  KILN_TRY(kiln_module_create_matmul(session, &matmul, &(KilnOptions){.config = {KILN_FORM_SIMT}},
                                     &module));
  KILN_TRY(kiln_program_create(module, &pacer->program));
  KILN_TRY(kiln_matmul_data_create(&matmul, 1, &pacer->data));
  for (int i = 0; i < pacer->data.array_count; i++)
    KILN_TRY(kiln_session_keep(session, &pacer->data.arrays[i]));
  return kiln_program_enqueue(pacer->program, pacer->data.arrays, pacer->data.array_count);
}

KilnStatus kiln_pacer_create(KilnSession *session) {
  if (session->pacer || kiln_session_device_info(session)->kind == KILN_DEVICE_SOFTWARE)
    return KILN_OK;
  session->pacer = KILN_NEW(KilnPacer, 1);
  KilnStatus status = build_pacer(session, session->pacer);
  if (status)
    kiln_pacer_destroy(session);
  return status;
}

KilnStatus kiln_session_raise_clocks(KilnSession *session) {
  if (!session->pacer && kiln_now() - session->opened_at < NEW_DEVICE_SECONDS)
    return KILN_OK;
  KILN_TRY(kiln_pacer_create(session));
  const KilnPacer *pacer = session->pacer;
  if (!pacer)
    return KILN_OK;
  double least = INFINITY, start = kiln_now();
  while (kiln_now() - start < (session->pace ? PATIENCE_SECONDS : RAMP_SECONDS) &&
         !(least <= TOLERANCE * session->pace)) {
    double seconds;
    KILN_TRY(kiln_program_time_calls(pacer->program, pacer->data.arrays, pacer->data.array_count,
                                     isinf(least) ? CALLS : 8 * CALLS, &seconds));
    least = fmin(least, seconds);
  }
  // A device that has grown hot may never be as quick again.
  if (!session->pace || least * TOLERANCE < session->pace || least > TOLERANCE * session->pace)
    session->pace = least;
  return kiln_device_set_timing(session->device, KILN_TIMING_OFF);
}
