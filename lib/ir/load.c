// Source text or bytecode to a module.
#include "ir/context.h"

#include "ir/nesting.h"
#include "support/files.h"
#include "support/text.h"
#include "support/upgrade.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

// The C API names a source only when it parses a single op, but a file may hold many with no
// module round them. So those are parsed unnamed, and their locations are named afterwards.
typedef struct {
  const char *name;
  const char *unnamed;
} Naming;

static MlirLocation rename_location(const Naming *naming, MlirLocation location) {
  if (!mlirLocationIsAFileLineColRange(location) ||
      strcmp(mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location)).data,
             naming->unnamed) != 0)
    return location;
  return mlirLocationFileLineColGet(mlirLocationGetContext(location), kiln_string(naming->name),
                                    mlirLocationFileLineColRangeGetStartLine(location),
                                    mlirLocationFileLineColRangeGetStartColumn(location));
}

static MlirWalkResult rename_op(MlirOperation op, void *naming) {
  mlirOperationSetLocation(op, rename_location(naming, mlirOperationGetLocation(op)));
  for (intptr_t region = 0; region < mlirOperationGetNumRegions(op); region++) {
    for (MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region)); block.ptr;
         block = mlirBlockGetNextInRegion(block)) {
      for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); i++) {
        MlirValue argument = mlirBlockGetArgument(block, i);
        mlirBlockArgumentSetLocation(argument,
                                     rename_location(naming, mlirValueGetLocation(argument)));
      }
    }
  }
  return MlirWalkResultAdvance;
}

static void rename_errors(KilnIr *ir, const Naming *naming) {
  for (size_t from = 0; ir->errors;) {
    char *found = strstr(ir->errors + from, naming->unnamed);
    if (!found)
      return;
    int before = (int)(found - ir->errors);
    char *renamed =
        kiln_format("%.*s%s%s", before, ir->errors, naming->name, found + strlen(naming->unnamed));
    free(ir->errors);
    ir->errors = renamed;
    from = (size_t)before + strlen(naming->name);
  }
}

// An unnamed string is its own name, copied into every diagnostic, so this goes by way of a file.
static KilnStatus parse_from_memory_file(KilnIr *ir, int file, const char *name,
                                         MlirOperation *out_module) {
  char path[40];
  snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  Naming naming = {name, path};
  MlirModule module = mlirModuleCreateParseFromFile(ir->context, kiln_string(path));
  if (mlirModuleIsNull(module)) {
    rename_errors(ir, &naming);
    return kiln_status_add_context(kiln_ir_take_errors(ir, "cannot parse it"), "%s", name);
  }
  *out_module = mlirModuleGetOperation(module);
  mlirOperationWalk(*out_module, rename_op, &naming, MlirWalkPreOrder);
  KilnStatus status = kiln_check_region_nesting(*out_module);
  if (status) {
    mlirOperationDestroy(*out_module);
    out_module->ptr = nullptr;
  }
  return status;
}

KilnStatus kiln_ir_parse(KilnIr *ir, const char *source, size_t size, const char *name,
                         MlirOperation *out_module) {
  if (size >= 2 && (memcmp(source, "\xff\xfe", 2) == 0 || memcmp(source, "\xfe\xff", 2) == 0))
    return kiln_error("%s is UTF-16; save it as UTF-8", name);
  size_t mark = kiln_byte_order_mark(source, size);
  KILN_TRY(kiln_check_text_nesting(ir->context, source, size, name));
  int file = memfd_create("kiln-source", MFD_CLOEXEC);
  KilnStatus status = file >= 0 && kiln_write_at(file, source + mark, size - mark, 0)
                          ? parse_from_memory_file(ir, file, name, out_module)
                          : kiln_error("cannot load %s: %s", name, strerror(errno));
  if (file >= 0)
    close(file);
  return status;
}

// The line of a diagnostic about `name`, or 0.
static long line_of(KilnStatus status, const char *name) {
  const char *message = kiln_status_message(status);
  size_t length = strlen(name);
  return strncmp(message, name, length) == 0 ? strtol(message + length + 1, nullptr, 10) : 0;
}

KilnStatus kiln_ir_load(KilnIr *ir, const char *source, size_t size, const char *name,
                        MlirOperation *out_module, char **out_upgraded) {
  size_t mark = kiln_byte_order_mark(source, size);
  source += mark, size -= mark;
  *out_upgraded = nullptr;
  KilnStatus as_written = kiln_ir_parse(ir, source, size, name, out_module);
  char *upgraded = as_written ? kiln_upgrade_syntax(source, size) : nullptr;
  if (!upgraded)
    return as_written;
  KilnStatus as_upgraded = kiln_ir_parse(ir, upgraded, strlen(upgraded), name, out_module);
  if (as_upgraded)
    free(upgraded);
  else
    *out_upgraded = upgraded;
  // Unless upgrading got past the first error, that error is the user's real one.
  bool upgrade_helped = !as_upgraded || line_of(as_upgraded, name) != line_of(as_written, name);
  kiln_status_destroy(upgrade_helped ? as_written : as_upgraded);
  return upgrade_helped ? as_upgraded : as_written;
}
