// The process that the tuner runs candidates in. It is installed beside the library.
#include "kiln/tune.h"

int main(void) {
  return kiln_tune_worker_main();
}
