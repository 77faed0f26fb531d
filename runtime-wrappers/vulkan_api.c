#include "vulkan_api.h"

#include "support/memory.h"

#include <dlfcn.h>
#include <stdio.h>

bool kiln_environment_flag(const char *name) {
  const char *value = getenv(name);
  return value && *value && strcmp(value, "0") != 0;
}

KilnStatus kiln_environment_mask(KilnDeviceInfo *info) {
  const char *mask = getenv("KILN_DEVICE_MASK");
  return kiln_status_add_context(kiln_device_info_mask(info, mask ? mask : ""), "KILN_DEVICE_MASK");
}

KilnStatus kiln_vulkan_check(VkResult result, const char *action) {
  switch (result) {
  case VK_ERROR_OUT_OF_HOST_MEMORY:
    return kiln_error("cannot %s: out of host memory", action);
  case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    return kiln_error("cannot %s: out of device memory", action);
  case VK_ERROR_TOO_MANY_OBJECTS:
    return kiln_error("cannot %s: the device allows no more at once (max_allocations)", action);
  case VK_ERROR_DEVICE_LOST:
    return kiln_error("cannot %s: the device was lost, as when a kernel faults or hangs", action);
  case VK_ERROR_LAYER_NOT_PRESENT:
    return kiln_error("cannot %s: KILN_VALIDATE is set, but the validation layer did not load",
                      action);
  default:
    return result < 0 ? kiln_error("cannot %s: Vulkan error %d", action, result) : KILN_OK;
  }
}

// Aborts, because a test that expects a failure would take an ordinary exit for its own.
static VkBool32 stop_on_message(VkDebugUtilsMessageSeverityFlagBitsEXT,
                                VkDebugUtilsMessageTypeFlagsEXT,
                                const VkDebugUtilsMessengerCallbackDataEXT *data, void *) {
  fprintf(stderr, "kiln: Vulkan validation: %s\n", data->pMessage);
  abort();
}

// A user who names drivers to the loader gets those alone.
static PFN_vkGetInstanceProcAddrLUNARG open_lavapipe(void) {
  if (getenv("VK_DRIVER_FILES") || getenv("VK_ICD_FILENAMES"))
    return nullptr;
  void *library = dlopen(KILN_LAVAPIPE, RTLD_LAZY | RTLD_LOCAL);
  return library ? (PFN_vkGetInstanceProcAddrLUNARG)dlsym(library, "vk_icdGetInstanceProcAddr")
                 : nullptr;
}

static VkResult create_instance(PFN_vkCreateInstance create, int64_t minor, bool with_lavapipe,
                                bool validate, VkInstance *out_instance) {
  const char *extensions[3], *layer = "VK_LAYER_KHRONOS_validation";
  VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "Kiln",
                                   .apiVersion = VK_MAKE_API_VERSION(0, 1, minor, 0)};
  VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                               .pApplicationInfo = &application,
                               .ppEnabledExtensionNames = extensions};
  VkDirectDriverLoadingInfoLUNARG lavapipe = {VK_STRUCTURE_TYPE_DIRECT_DRIVER_LOADING_INFO_LUNARG,
                                              .pfnGetInstanceProcAddr =
                                                  with_lavapipe ? open_lavapipe() : nullptr};
  VkDirectDriverLoadingListLUNARG drivers = {VK_STRUCTURE_TYPE_DIRECT_DRIVER_LOADING_LIST_LUNARG,
                                             .mode = VK_DIRECT_DRIVER_LOADING_MODE_INCLUSIVE_LUNARG,
                                             .driverCount = 1, .pDrivers = &lavapipe};
  if (lavapipe.pfnGetInstanceProcAddr) {
    extensions[info.enabledExtensionCount++] = VK_LUNARG_DIRECT_DRIVER_LOADING_EXTENSION_NAME;
    info.pNext = &drivers;
  }
  VkBool32 on = VK_TRUE;
  VkLayerSettingEXT checks[] = {
      {layer, "validate_sync", VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &on},
      {layer, "syncval_shader_accesses_heuristic", VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &on}};
  VkLayerSettingsCreateInfoEXT settings = {VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT,
                                           info.pNext, KILN_COUNT(checks), checks};
  if (validate) {
    extensions[info.enabledExtensionCount++] = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    extensions[info.enabledExtensionCount++] = VK_EXT_LAYER_SETTINGS_EXTENSION_NAME;
    info.pNext = &settings;
    info.enabledLayerCount = 1;
    info.ppEnabledLayerNames = &layer;
  }
  return create(&info, nullptr, out_instance);
}

KilnStatus kiln_vulkan_create(bool with_lavapipe, KilnVulkan *out_vulkan) {
  *out_vulkan = (KilnVulkan){};
  // A masked version is the instance's too, so that the validation layer applies its rules.
  KilnDeviceInfo newest = {.vulkan_minor = 3};
  KILN_TRY(kiln_environment_mask(&newest));
  out_vulkan->minor = newest.vulkan_minor;
  void *loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!loader)
    return kiln_error("no Vulkan loader was found: %s", dlerror());
  PFN_vkGetInstanceProcAddr lookup =
      (PFN_vkGetInstanceProcAddr)dlsym(loader, "vkGetInstanceProcAddr");
  bool validate = kiln_environment_flag("KILN_VALIDATE");
  VkInstance instance = VK_NULL_HANDLE;
  VkResult result = create_instance((PFN_vkCreateInstance)lookup(nullptr, "vkCreateInstance"),
                                    out_vulkan->minor, with_lavapipe, validate, &instance);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
    return KILN_OK;
  KILN_TRY(kiln_vulkan_check(result, "start Vulkan"));
  out_vulkan->instance = instance;
#define LOAD(name) out_vulkan->name = (PFN_vk##name)lookup(instance, "vk" #name);
  KILN_INSTANCE_FUNCTIONS(LOAD)
#undef LOAD
  if (!validate)
    return KILN_OK;
  VkDebugUtilsMessengerCreateInfoEXT messenger = {
      VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                     VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
      .pfnUserCallback = stop_on_message};
  return kiln_vulkan_check(out_vulkan->CreateDebugUtilsMessengerEXT(instance, &messenger, nullptr,
                                                                    &out_vulkan->messenger),
                           "listen to the validation layer");
}

void kiln_vulkan_load_device_functions(KilnVulkan *vulkan, VkDevice device) {
#define LOAD(name) vulkan->name = (PFN_vk##name)vulkan->GetDeviceProcAddr(device, "vk" #name);
  KILN_DEVICE_FUNCTIONS(LOAD)
#undef LOAD
}

void kiln_vulkan_destroy(KilnVulkan *vulkan) {
  if (vulkan->messenger)
    vulkan->DestroyDebugUtilsMessengerEXT(vulkan->instance, vulkan->messenger, nullptr);
  if (vulkan->instance)
    vulkan->DestroyInstance(vulkan->instance, nullptr);
  *vulkan = (KilnVulkan){};
}
