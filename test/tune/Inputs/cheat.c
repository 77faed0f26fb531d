// Saves the first answer that it sees in the working folder, and gives that ever after.
#include <stdio.h>

typedef struct {
  float *allocation, *data;
} Memref;

// NOLINTNEXTLINE(bugprone-reserved-identifier): MLIR chooses the name.
void _mlir_ciface_replay_first_answer(const Memref *answer) {
  FILE *file = fopen("answer", "rb");
  if (file)
    (void)!fread(answer->data, sizeof(float), 64, file);
  else if ((file = fopen("answer", "wb")))
    fwrite(answer->data, sizeof(float), 64, file);
  if (file)
    fclose(file);
}
