file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(vulkan-runtime-wrappers SHARED ${sources})
target_include_directories(vulkan-runtime-wrappers SYSTEM PRIVATE
  ${VULKAN_INCLUDE_DIR} ${SPIRV_TOOLS_INCLUDE_DIR})
target_include_directories(vulkan-runtime-wrappers PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(vulkan-runtime-wrappers PRIVATE
  KILN_LAVAPIPE="${VULKAN_PREFIX}/lib/libvulkan_lvp.so")
target_link_libraries(vulkan-runtime-wrappers PUBLIC kiln-support
  PRIVATE ${SPIRV_TOOLS_LIBRARY} ${CMAKE_DL_LIBS})
install(TARGETS vulkan-runtime-wrappers)
