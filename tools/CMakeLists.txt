find_library(JANSSON_LIBRARY NAMES libjansson.a jansson REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS common/*.c)
add_library(kiln-tool STATIC ${sources})
target_include_directories(kiln-tool PUBLIC .)
target_link_libraries(kiln-tool PUBLIC kiln kiln-libstdcxx ${JANSSON_LIBRARY} m)

function(kiln_add_tool name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE kiln-tool)
  install(TARGETS ${name})
endfunction()

kiln_add_tool(kiln-run kiln-run.c)
kiln_add_tool(mlir-vulkan-runner kiln-run.c)
target_compile_definitions(mlir-vulkan-runner PRIVATE KILN_AS_VULKAN_RUNNER)
kiln_add_tool(kiln-opt kiln-opt.c)
kiln_add_tool(kiln-matmul kiln-matmul.c)
kiln_add_tool(kiln-tune kiln-tune.c tuning/progress.c tuning/records.c)

# The library starts its workers from its own folder.
add_executable(kiln-tune-worker kiln-tune-worker.c)
target_link_libraries(kiln-tune-worker PRIVATE kiln kiln-libstdcxx)
set_target_properties(kiln-tune-worker PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
install(TARGETS kiln-tune-worker DESTINATION lib)
