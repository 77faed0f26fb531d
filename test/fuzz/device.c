// Device descriptions, and the text of KILN_DEVICE_MASK.
#include "harness.h"
#include "kiln/device_info.h"

// Creates what is printed after the name and the driver, which are free text.
static char *print(KilnDeviceInfo info) {
  KilnText text;
  strcpy(info.name, "name");
  info.driver[0] = '\0';
  kiln_device_info_print(&info, kiln_text_open(&text));
  return kiln_text_close(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = text_of(data, size);
  KilnDeviceInfo info;
  if (!succeeded(kiln_device_info_parse(text, "fuzzed", &info))) {
    require(succeeded(kiln_device_info_parse("", "least", &info)), "an empty description parses");
    succeeded(kiln_device_info_mask(&info, text));
  }
  char *printed = print(info);
  require(succeeded(kiln_device_info_parse(printed, "printed", &info)), "a printed device parses");
  char *reprinted = print(info);
  require(strcmp(printed, reprinted) == 0, "a printed device reads back exactly");
  free(reprinted);
  free(printed);
  free(text);
  return 0;
}
