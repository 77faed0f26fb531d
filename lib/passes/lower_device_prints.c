// kiln-lower-device-prints: Vulkan kernels cannot print or stop. So they append to a log, which the
// host prints, or fails on, after the launch.
//
//   gpu.printf "%d", %x  ->  %at = memref.atomic_rmw addi %log[0]; store the op's number and %x
#include "passes/passes.h"

#include "ir/memref.h"
#include "kiln/context.h"
#include "passes/host_calls.h"
#include "passes/kernel_interface.h"
#include "support/map.h"
#include "support/text.h"

typedef struct {
  MlirValue log;
  KilnText formats;
  int count;
} Logger;

static void append_argument(KilnBuilder *b, MlirValue value, KilnValueList *words, FILE *letters) {
  MlirType type = kiln_type_of(value), word = kiln_int_type(b, 32);
  bool is_float = mlirTypeIsAFloat(type), is_wide = kiln_type_bits(type) == 64;
  fputc(!is_float ? 'i' : is_wide ? 'd' : 'f', letters);
  if (is_float)
    value = is_wide
                ? kiln_bitcast(b, value, kiln_int_type(b, 64))
                : kiln_bitcast(b, kiln_resize(b, value, mlirF32TypeGet(b->context), false), word);
  MlirValue low = kiln_resize(b, value, word, kiln_type_bits(type) == 1);
  // Two shifts, because an index may be 32 bits wide.
  MlirValue high = is_wide ? value : low, half = kiln_integer(b, kiln_type_of(high), 16);
  for (int i = 0; i < 2; i++)
    high = kiln_binary(b, "arith.shrsi", high, half);
  KILN_APPEND(*words, low);
  KILN_APPEND(*words, kiln_resize(b, high, word, false));
}

static KilnStatus log_op(MlirOperation op, void *user) {
  Logger *logger = user;
  KilnBuilder b = kiln_builder_before(op);
  MlirType word = kiln_int_type(&b, 32);
  FILE *formats = logger->formats.file;
  bool is_assert = kiln_op_is(op, "cf.assert");
  char *location = kiln_location_text(b.location);
  fprintf(formats, "%s%c%s", location, '\0', is_assert || kiln_has_attr(op, KILN_FAILS) ? "!" : "");
  free(location);
  KilnValueList words = {};
  KILN_APPEND(words, kiln_integer(&b, word, logger->count++));
  MlirValue failed = {nullptr};
  if (is_assert)
    failed = kiln_compare(&b, "eq", kiln_operand(op, 0), kiln_integer(&b, kiln_int_type(&b, 1), 0));
  for (intptr_t i = 0; !is_assert && i < mlirOperationGetNumOperands(op); i++)
    append_argument(&b, kiln_operand(op, i), &words, formats);
  fprintf(formats, "%c%s%c", '\0', kiln_attr_text(kiln_attr(op, is_assert ? "msg" : "format")),
          '\0');

  enum { ADD_INTEGER = 1 };
  kiln_begin_if(&b, failed);
  MlirValue at = kiln_result(kiln_build(
      &b, "memref.atomic_rmw",
      KILN_VALUES(kiln_integer(&b, word, (int64_t)words.count), logger->log, kiln_index(&b, 0)),
      {&word, 1}, KILN_ATTRS({"kind", kiln_int_attr(&b, 64, ADD_INTEGER)})));
  MlirValue fits = kiln_below(&b, at, KILN_LOG_WORDS - (int64_t)words.count);
  kiln_begin_if(&b, fits);
  kiln_build_store(&b, logger->log,
                   kiln_plus(&b, kiln_resize(&b, at, kiln_index_type(&b), true), 1),
                   (int64_t)words.count, words.items);
  kiln_end_if(&b, fits);
  kiln_end_if(&b, failed);
  free(words.items);
  mlirOperationDestroy(op);
  return KILN_OK;
}

static MlirOperation log_kernel(KilnHost *host, MlirOperation kernel) {
  KilnBuilder b = kiln_builder_before(kernel);
  Logger logger = {
      kiln_kernel_add_argument(kernel, kiln_parse_type(&b, "memref<%dxi32>", KILN_LOG_WORDS))};
  kiln_text_open(&logger.formats);
  kiln_status_destroy(kiln_rewrite_each(kernel, "gpu.printf|cf.assert", log_op, &logger));
  char *formats = kiln_text_close(&logger.formats);
  MlirOperation global =
      kiln_host_add_bytes(host, "kiln_formats", formats, logger.formats.size + 1);
  free(formats);
  return global;
}

KilnStatus kiln_lower_device_prints(const KilnPassCall *call) {
  KilnHost host = kiln_host_open(call->root);
  KilnOpList launches = kiln_collect(call->root, "gpu.launch_func");
  KilnMap formats_of = {};
  KILN_EACH (launch, launches) {
    MlirOperation kernel = kiln_launched_kernel(host.symbols, *launch);
    if (kernel.ptr && kiln_find(kernel, "gpu.printf|cf.assert").ptr)
      kiln_map_set(&formats_of, kernel.ptr, log_kernel(&host, kernel).ptr);
    MlirOperation formats = {kiln_map_get(&formats_of, kernel.ptr)};
    if (!formats.ptr)
      continue;
    KilnBuilder b = kiln_builder_before(*launch);
    MlirValue log = kiln_build_alloc(&b, kiln_int_type(&b, 32), KILN_LOG_WORDS, false);
    MlirValue empty = kiln_integer(&b, kiln_int_type(&b, 32), 0);
    kiln_build_store(&b, log, kiln_index(&b, 0), 1, &empty);
    kiln_launch_add_argument(*launch, log);
    b = kiln_builder_after(*launch);
    kiln_host_call(&host, &b, "print_log",
                   KILN_VALUES(kiln_build_base_address(&b, log), kiln_host_address(&b, formats)));
    kiln_build(&b, "memref.dealloc", {&log, 1});
  }
  kiln_map_clear(&formats_of, nullptr);
  free(launches.items);
  kiln_host_close(&host);
  return KILN_OK;
}
