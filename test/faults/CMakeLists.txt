add_library(fault-layer MODULE Inputs/layer.c)
target_include_directories(fault-layer SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
file(GENERATE OUTPUT layer/faults.json CONTENT [[{
  "file_format_version": "1.1.0",
  "layer": {"name": "VK_LAYER_KILN_faults", "type": "GLOBAL", "api_version": "1.3.0",
            "library_path": "$<TARGET_FILE:fault-layer>", "implementation_version": "1",
            "description": "Makes the driver misbehave"}
}]])

add_executable(test-faults-every-call every_call.c)
target_include_directories(test-faults-every-call PRIVATE ${PROJECT_SOURCE_DIR}/test)
target_link_libraries(test-faults-every-call PRIVATE kiln-test-runtime ${CMOCKA_LIBRARY})
set_target_properties(test-faults-every-call PROPERTIES OUTPUT_NAME every_call.c.bin
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
