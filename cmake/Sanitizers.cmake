# Builds the targets that follow with AddressSanitizer and UBSan, and with coverage for libFuzzer.
# The runtime is shared, so that Python and mlir-runner can preload it and then load Kiln.

if(NOT CMAKE_C_COMPILER_ID STREQUAL Clang)
  message(FATAL_ERROR "KILN_SANITIZE needs libFuzzer: add -DCMAKE_C_COMPILER=clang-22")
endif()

execute_process(
  COMMAND ${CMAKE_C_COMPILER} -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
  OUTPUT_VARIABLE KILN_SANITIZER_RUNTIME OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET KILN_SANITIZER_RUNTIME PARENT_PATH runtime_folder)

set(sanitizers -fsanitize=address,undefined)
add_compile_options(${sanitizers} -fno-sanitize-recover=all -fno-omit-frame-pointer
                    -fsanitize=fuzzer-no-link)
add_compile_definitions(KILN_SANITIZED)
add_link_options(${sanitizers} -shared-libsan LINKER:-rpath,${runtime_folder})
