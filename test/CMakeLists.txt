find_package(Python3 REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

# Each unit/AREA/NAME.c is a cmocka program, which lit runs by its `RUN: %unit` line.
function(kiln_add_unit_tests area)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/test/unit/${area}/*.c)
  foreach(source ${sources})
    cmake_path(GET source STEM name)
    add_executable(test-${area}-${name} ${source})
    target_link_libraries(test-${area}-${name} PRIVATE ${ARGN} ${CMOCKA_LIBRARY} m)
    target_include_directories(test-${area}-${name} PRIVATE ${PROJECT_SOURCE_DIR}/test)
    set_target_properties(test-${area}-${name} PROPERTIES OUTPUT_NAME ${name}.c.bin
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/unit/${area})
  endforeach()
endfunction()

kiln_add_unit_tests(support kiln-support)
if(KILN_SANITIZE) # It calls symbols as compiled code does, without their C types.
  target_compile_options(test-support-runner_utils PRIVATE -fno-sanitize=function)
endif()
add_library(kiln-test-runtime INTERFACE)
target_include_directories(kiln-test-runtime SYSTEM INTERFACE ${SPIRV_TOOLS_INCLUDE_DIR})
target_link_libraries(kiln-test-runtime INTERFACE
  kiln-libstdcxx vulkan-runtime-wrappers ${SPIRV_TOOLS_LIBRARY})
kiln_add_unit_tests(runtime kiln-test-runtime)
find_package(Threads REQUIRED)
kiln_add_unit_tests(api kiln-libstdcxx kiln Threads::Threads)
add_subdirectory(unit/ukernel)
add_subdirectory(faults)
add_subdirectory(fuzz)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
