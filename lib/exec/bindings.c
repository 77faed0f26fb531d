#include "kiln/bindings.h"

#include "exec/exec.h"
#include "kiln/tune.h"
#include "support/arguments.h"
#include "support/text.h"

size_t kiln_struct_size(const char *name) {
#define SIZE_OF(type)                                                                              \
  {                                                                                                \
    #type, sizeof(type)                                                                            \
  }
  static const struct {
    const char *name;
    size_t size;
  } sizes[] = {SIZE_OF(KilnArray),       SIZE_OF(KilnParameter),    SIZE_OF(KilnSignature),
               SIZE_OF(KilnMatmul),      SIZE_OF(KilnMatmulData),   SIZE_OF(KilnCpuOptions),
               SIZE_OF(KilnElementInfo), SIZE_OF(KilnTuningRecord), SIZE_OF(KilnTuneEvent),
               SIZE_OF(KilnTuneOptions)};
  for (size_t i = 0; i < KILN_COUNT(sizes); i++)
    if (strcmp(sizes[i].name, name) == 0)
      return sizes[i].size;
  return 0;
}

KilnStatus kiln_options_create(const char *entry, const char *config, const char *schedule,
                               const char *const *shared_libraries, KilnCpu *cpu, bool map_loops,
                               KilnOptions **out_options) {
  KILN_REFUSE_NULL(config);
  KILN_REFUSE_NULL(out_options);
  KilnOptions options = {.entry = entry,
                         .schedule = schedule,
                         .shared_libraries = shared_libraries,
                         .cpu = cpu,
                         .map_loops = map_loops};
  KILN_TRY(kiln_status_add_context(kiln_options_set_config(&options, config), "config"));
  *out_options = kiln_allocate(1, sizeof options + strlen(config) + 1);
  if (options.choices)
    options.choices = memcpy(*out_options + 1, config, strlen(config) + 1);
  **out_options = options;
  return KILN_OK;
}

void kiln_options_set_database(KilnOptions *options, const char *database) {
  options->database = database;
}

KilnStatus kiln_session_get_device_name(KilnSession *session, const char **out_name) {
  KILN_REFUSE_NULL(out_name);
  KilnDevice *device;
  KILN_TRY(kiln_session_get_device(session, &device));
  *out_name = kiln_device_get_info(device)->name;
  return KILN_OK;
}

KilnStatus kiln_session_list_features(KilnSession *session, char **out_lines) {
  KILN_REFUSE_NULL(out_lines);
  KilnDevice *device;
  KILN_TRY(kiln_session_get_device(session, &device));
  const KilnDeviceInfo *info = kiln_device_get_info(device);
  KilnText text;
  fprintf(kiln_text_open(&text), "vulkan\nvulkan-%s\nvulkan-subgroup-%d\n",
          info->kind == KILN_DEVICE_SOFTWARE ? "software" : "hardware", (int)info->subgroup_size);
  for (KilnFeature feature = 0; feature < KILN_FEATURE_COUNT; feature++)
    if (kiln_device_has(info, feature))
      fprintf(text.file, "vulkan-%s\n", kiln_feature_name(feature));
  for (int i = 0; kiln_device_has(info, KILN_FEATURE_MATRIX) && i < info->shape_count; i++) {
    const KilnMatrixShape *shape = &info->shapes[i];
    fprintf(text.file, "vulkan-matrix-%dx%dx%d-%s-%s\n", shape->m, shape->n, shape->k,
            kiln_element_info(shape->input)->name, kiln_element_info(shape->accumulator)->name);
  }
  *out_lines = kiln_text_close(&text);
  return KILN_OK;
}

KilnStatus kiln_session_wait(KilnSession *session) {
  KILN_REFUSE_NULL(session);
  return session->device ? kiln_device_wait(session->device) : KILN_OK;
}
