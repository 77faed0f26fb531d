# Defines MLIR::C: the install's libMLIR-C, or one linked from its archives when it has none.

find_path(MLIR_INCLUDE_DIR mlir-c/IR.h HINTS ${MLIR_ROOT}/include /usr/lib/llvm-22/include REQUIRED)
cmake_path(GET MLIR_INCLUDE_DIR PARENT_PATH MLIR_PREFIX)
find_library(MLIR_C_LIBRARY MLIR-C PATHS ${MLIR_PREFIX}/lib NO_DEFAULT_PATH)

if(MLIR_C_LIBRARY)
  add_library(MLIR-C INTERFACE)
  target_link_libraries(MLIR-C INTERFACE ${MLIR_C_LIBRARY})
else()
  # Static archives start in half the time of the shared libMLIR and libLLVM, and pack to half
  # the size. Only the C API is exported, so another LLVM (lavapipe's) can share the process.
  file(GLOB api_archives ${MLIR_PREFIX}/lib/libMLIRCAPI*.a)
  file(GLOB archives ${MLIR_PREFIX}/lib/libMLIR*.a ${MLIR_PREFIX}/lib/libLLVM*.a
       ${MLIR_PREFIX}/lib/libPolly*.a)
  list(FILTER archives EXCLUDE REGEX "libMLIRCAPI|Test")
  file(CONFIGURE OUTPUT mlir-c.map CONTENT "{ global: mlir*; local: *; };\n")
  # The C API can't turn off the JIT's perf listener, which leaves a folder behind on every run.
  set(perf_listener _ZN4llvm16JITEventListener26createPerfJITEventListenerEv)
  file(CONFIGURE OUTPUT mlir-c.c CONTENT "void *__wrap_${perf_listener}(void) { return 0; }\n")
  add_library(MLIR-C SHARED ${CMAKE_BINARY_DIR}/mlir-c.c)
  target_link_libraries(MLIR-C PRIVATE
    -Wl,--whole-archive ${api_archives} -Wl,--no-whole-archive
    -Wl,--start-group ${archives} -Wl,--end-group stdc++ z zstd m)
  target_link_options(MLIR-C PRIVATE -s
    LINKER:--version-script=${CMAKE_BINARY_DIR}/mlir-c.map,--gc-sections,-z,defs
    LINKER:--wrap=${perf_listener})
  find_program(LLD ld.lld HINTS ${MLIR_PREFIX}/bin)
  if(LLD)
    cmake_path(GET LLD PARENT_PATH lld_dir)
    # Stripped archives draw a warning from the code folding for each object.
    target_link_options(MLIR-C PRIVATE -B${lld_dir} -fuse-ld=lld LINKER:--icf=safe,--no-warnings)
  endif()
  install(TARGETS MLIR-C)
endif()

target_include_directories(MLIR-C SYSTEM INTERFACE ${MLIR_INCLUDE_DIR})
add_library(MLIR::C ALIAS MLIR-C)
