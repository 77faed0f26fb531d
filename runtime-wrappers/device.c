// Choosing, opening and closing a device.
#include "device.h"

#include "support/arguments.h"

typedef struct {
  KilnVulkan vulkan;
  KilnAdapter *adapters;
  int count;
} Survey;

static void survey_destroy(Survey *survey) {
  kiln_vulkan_destroy(&survey->vulkan);
  free(survey->adapters);
  *survey = (Survey){};
}

static KilnStatus survey_create(bool with_lavapipe, Survey *survey) {
  KILN_TRY(kiln_vulkan_create(with_lavapipe, &survey->vulkan));
  KILN_TRY(kiln_adapter_list(&survey->vulkan, &survey->adapters, &survey->count));
  if (with_lavapipe && survey->count == 0)
    return kiln_error("no Vulkan device was found: install a GPU driver with Vulkan 1.1 or later, "
                      "or lavapipe, and check VK_DRIVER_FILES if it is set");
  return KILN_OK;
}

KilnStatus kiln_device_list(KilnDeviceInfo **out_infos, int *out_count) {
  KILN_REFUSE_NULL(out_infos);
  KILN_REFUSE_NULL(out_count);
  Survey survey = {};
  KilnStatus status = survey_create(true, &survey);
  if (!status) {
    *out_infos = KILN_NEW(KilnDeviceInfo, survey.count);
    *out_count = survey.count;
    for (int i = 0; i < survey.count; i++)
      (*out_infos)[i] = survey.adapters[i].info;
  }
  survey_destroy(&survey);
  return status;
}

static bool is_index(const char *selector) {
  return *selector && !selector[strspn(selector, "0123456789")];
}

static const KilnAdapter *select_adapter(const Survey *survey, const char *selector) {
  if (is_index(selector)) {
    long index = strtol(selector, nullptr, 10);
    return index < survey->count ? &survey->adapters[index] : nullptr;
  }
  if (strcasecmp(selector, "lavapipe") == 0)
    selector = "llvmpipe"; // What lavapipe calls its device.
  const KilnAdapter *best = nullptr;
  for (int i = 0; i < survey->count; i++) {
    const KilnAdapter *adapter = &survey->adapters[i];
    if (strcasestr(adapter->info.name, selector) &&
        (!best || adapter->info.score > best->info.score))
      best = adapter;
  }
  return best;
}

// Lavapipe is slow to load, so it is left out when hardware answers the request.
static KilnStatus find_adapter(const char *selector, Survey *survey, KilnAdapter *out_adapter) {
  if (*selector == '@')
    return kiln_adapter_read(selector + 1, out_adapter);
  const KilnAdapter *adapter = nullptr;
  if (!is_index(selector)) {
    KILN_TRY(survey_create(false, survey));
    adapter = select_adapter(survey, selector);
  }
  if (!adapter || adapter->info.kind == KILN_DEVICE_SOFTWARE) {
    survey_destroy(survey);
    KILN_TRY(survey_create(true, survey));
    adapter = select_adapter(survey, selector);
  }
  if (!adapter)
    return kiln_error("no Vulkan device matches '%s'; see kiln-run --list-devices", selector);
  *out_adapter = *adapter;
  return KILN_OK;
}

KilnStatus kiln_device_open(KilnDevice *device) {
  KILN_REFUSE_NULL(device);
  KILN_TRY(kiln_adapter_open(&device->vk, &device->adapter, &device->handle));
  kiln_vulkan_load_device_functions(&device->vk, device->handle);
  KILN_TRY(kiln_stream_create(device));
  return kiln_environment_flag("KILN_LAUNCH_TIMES")
             ? kiln_device_set_timing(device, KILN_TIMING_PRINT)
             : KILN_OK;
}

KilnStatus kiln_device_find(const char *selector, KilnDevice **out_device) {
  KILN_REFUSE_NULL(out_device);
  if (!selector)
    selector = getenv("KILN_DEVICE");
  Survey survey = {};
  KilnAdapter adapter = {};
  KilnStatus status = find_adapter(selector ? selector : "", &survey, &adapter);
  KilnDevice *device = KILN_NEW(KilnDevice, 1);
  *device = (KilnDevice){survey.vulkan, adapter};
  free(survey.adapters);
  if (status)
    kiln_device_destroy(device);
  else
    *out_device = device;
  return status;
}

KilnStatus kiln_device_create(const char *selector, KilnDevice **out_device) {
  KILN_TRY(kiln_device_find(selector, out_device));
  KilnStatus status = kiln_device_open(*out_device);
  if (status) {
    kiln_device_destroy(*out_device);
    *out_device = nullptr;
  }
  return status;
}

void kiln_device_destroy(KilnDevice *device) {
  if (!device)
    return;
  if (device->handle) {
    device->vk.DeviceWaitIdle(device->handle);
    kiln_stream_destroy(device);
    kiln_buffer_pool_clear(device);
    device->vk.DestroyDevice(device->handle, nullptr);
  }
  kiln_vulkan_destroy(&device->vk);
  free(device->kernels.items);
  free(device);
}

const KilnDeviceInfo *kiln_device_get_info(const KilnDevice *device) {
  return &device->adapter.info;
}
