// The text of --config.
#include "kiln/config.h"
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = text_of(data, size);
  KilnConfig config = {}, again = {};
  if (succeeded(kiln_config_parse(text, &config))) {
    for (const KilnKnob *knob = kiln_knobs; knob->name; knob++)
      require((uint64_t)*kiln_knob_value(knob, &config) <= (uint64_t)knob->limit,
              "a knob stays within its limit");
    char *printed = kiln_config_print(&config);
    require(succeeded(kiln_config_parse(printed, &again)), "a printed config parses");
    char *reprinted = kiln_config_print(&again);
    require(strcmp(printed, reprinted) == 0, "a printed config reads back exactly");
    free(reprinted);
    free(printed);
  }
  free(text);
  return 0;
}
