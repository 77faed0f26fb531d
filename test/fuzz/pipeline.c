// The text of --pass-pipeline. It is all parsed, but none of it runs, as some passes write files.
#include "ir/pipeline.h"
#include "harness.h"
#include "loops/mapping.h"

static KilnStatus stop(const KilnPassCall *) {
  return kiln_error("stopped");
}

static const KilnPass passes[] = {{"stop", "", stop}, {"kiln-pass", "", stop, "a size"}, {}};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static KilnIr *ir;
  static MlirOperation module;
  if (!ir) {
    ir = kiln_ir_create();
    require(succeeded(kiln_ir_parse(ir, "module {}", 9, "empty", &module)), "a module parses");
  }
  char *text = text_of(data, size), *pipeline = kiln_format("stop,%s", text);
  require(!succeeded(kiln_pipeline_run(&(KilnPipelineOptions){ir, passes}, pipeline, module)),
          "a pass's failure is the pipeline's");
  require(!ir->errors, "no error is left for the next caller");
  int64_t sizes[3];
  int count;
  KilnPassCall call = {&(KilnPassEnvironment){}, .options = text};
  succeeded(kiln_read_numbers(&call, "size", KILN_COUNT(sizes), 1, 1024, sizes, &count));
  free(pipeline);
  free(text);
  return 0;
}
