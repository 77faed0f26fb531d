# The compiler, the JIT and the tuner, which the tools share.
find_package(SQLite3 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS
     ir/*.c matmul/*.c codegen/*.c loops/*.c passes/*.c exec/*.c tune/*.c)
add_library(kiln SHARED ${sources})
target_link_libraries(kiln PUBLIC vulkan-runtime-wrappers kiln-ukernel
                      PRIVATE MLIR::C SQLite3::SQLite3 m ${CMAKE_DL_LIBS})
target_link_options(kiln PRIVATE LINKER:-z,defs,-Bsymbolic-functions)
install(TARGETS kiln)

# Stored timings hold only for the kernels and defaults that they were taken with.
function(kiln_hash_sources macro)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  foreach(path ${files})
    file(SHA1 ${path} part)
    string(SHA1 hash "${hash}${part}")
  endforeach()
  string(SUBSTRING ${hash} 0 12 hash)
  set_property(SOURCE matmul/keys.c APPEND PROPERTY COMPILE_DEFINITIONS ${macro}="${hash}")
endfunction()
kiln_hash_sources(KILN_VULKAN_SOURCES codegen/*.[ch] matmul/geometry.c matmul/heuristic.c
                  matmul/cost.c matmul/pruning.c)
kiln_hash_sources(KILN_CPU_SOURCES ukernel/*.[ch])
