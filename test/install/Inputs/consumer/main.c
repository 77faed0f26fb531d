// An outside program that multiplies two matrices with an installed Kiln.
#include <kiln/array_io.h>
#include <kiln/program.h>

static KilnStatus multiply(KilnSession *session, KilnArray *arrays, KilnProgram **out_program) {
  KilnModule *module;
  KILN_TRY(kiln_array_parse("2x2xf32=1 2 3 4", &arrays[0]));
  KILN_TRY(kiln_array_parse("2x2xf32=5 6 7 8", &arrays[1]));
  KILN_TRY(kiln_array_parse("2x2xf32", &arrays[2]));
  KilnMatmul matmul = {KILN_F32F32F32, .m = 2, .n = 2, .k = 2};
  KILN_TRY(kiln_module_create_matmul(session, &matmul, &(KilnOptions){0}, &module));
  KILN_TRY(kiln_program_create(module, out_program));
  return kiln_program_call(*out_program, arrays, 3, NULL);
}

int main(void) {
  KilnSession *session = kiln_session_create(NULL);
  KilnProgram *program = NULL;
  KilnArray arrays[3] = {0};
  KilnStatus status = multiply(session, arrays, &program);
  if (status)
    fprintf(stderr, "%s\n", kiln_status_message(status));
  else
    kiln_array_print(&arrays[2], -1, stdout);
  int failed = status != KILN_OK;
  kiln_status_destroy(status);
  for (int i = 0; i < 3; i++)
    kiln_array_destroy(&arrays[i]);
  kiln_program_destroy(program);
  kiln_session_destroy(session);
  return failed;
}
