// IR as text, and errors that point into the user's source.
#include "ir/ir.h"

#include "support/text.h"

void kiln_write_to_file(MlirStringRef text, void *file) {
  fwrite(text.data, 1, text.length, file);
}

char *kiln_op_text(MlirOperation op, bool with_locations) {
  KilnText text;
  MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
  mlirOpPrintingFlagsEnableDebugInfo(flags, with_locations, false);
  mlirOperationPrintWithFlags(op, flags, kiln_write_to_file, kiln_text_open(&text));
  mlirOpPrintingFlagsDestroy(flags);
  return kiln_text_close(&text);
}

char *kiln_type_text(MlirType type) {
  KilnText text;
  mlirTypePrint(type, kiln_write_to_file, kiln_text_open(&text));
  return kiln_text_close(&text);
}

char *kiln_attr_print(MlirAttribute attribute) {
  KilnText text;
  mlirAttributePrint(attribute, kiln_write_to_file, kiln_text_open(&text));
  return kiln_text_close(&text);
}

static char *find_file_position(MlirLocation location) {
  if (mlirLocationIsAFileLineColRange(location))
    return kiln_format("%s:%d:%d",
                       mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location)).data,
                       mlirLocationFileLineColRangeGetStartLine(location),
                       mlirLocationFileLineColRangeGetStartColumn(location));
  if (mlirLocationIsAName(location))
    return find_file_position(mlirLocationNameGetChildLoc(location));
  if (mlirLocationIsACallSite(location))
    return find_file_position(mlirLocationCallSiteGetCallee(location));
  if (!mlirLocationIsAFused(location))
    return nullptr;
  unsigned count = mlirLocationFusedGetNumLocations(location);
  MlirLocation *parts = KILN_NEW(MlirLocation, count);
  mlirLocationFusedGetLocations(location, parts);
  char *position = nullptr;
  for (unsigned i = 0; i < count && !position; i++)
    position = find_file_position(parts[i]);
  free(parts);
  return position;
}

char *kiln_location_text(MlirLocation location) {
  char *position = find_file_position(location);
  return position ? position : kiln_format("<unknown>");
}

KilnStatus kiln_op_locate(MlirOperation op, KilnStatus status) {
  if (!status)
    return KILN_OK;
  char *location = kiln_location_text(mlirOperationGetLocation(op));
  status = kiln_status_locate(status, location);
  free(location);
  return status;
}

KilnStatus kiln_op_error(MlirOperation op, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *message = kiln_format_list(format, arguments);
  va_end(arguments);
  char *location = kiln_location_text(mlirOperationGetLocation(op));
  KilnStatus status = kiln_located_error("%s: error: %s", location, message);
  free(location);
  free(message);
  return status;
}

KilnStatus kiln_type_error(MlirOperation op, const char *message, MlirType type) {
  char *text = kiln_type_text(type);
  KilnStatus status = kiln_op_error(op, "%s '%s'", message, text);
  free(text);
  return status;
}
