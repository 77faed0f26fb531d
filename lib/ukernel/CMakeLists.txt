find_library(PTHREADPOOL_LIBRARY pthreadpool REQUIRED)
find_path(PTHREADPOOL_INCLUDE_DIR pthreadpool.h REQUIRED)

include(Sources.cmake)
kiln_ukernel_sources(${CMAKE_SYSTEM_PROCESSOR} sources)
add_library(kiln-ukernel SHARED ${sources})
target_include_directories(kiln-ukernel PRIVATE ${PTHREADPOOL_INCLUDE_DIR})
# The tiles keep their sums in registers only when their loops are unrolled, so even a debug build
# optimizes them. Calls within the library skip the PLT, which small products would notice.
target_compile_options(kiln-ukernel PRIVATE -O2 -g1 -fno-semantic-interposition)
# Without these, GCC keeps copies of the sums, and the AVX2 integer tiles lose 30% to spills.
target_compile_options(kiln-ukernel PRIVATE
  "$<$<C_COMPILER_ID:GNU>:-fno-tree-pre;-frename-registers>")
if(KILN_SANITIZE)
  # Coverage, and UBSan's check of every pointer, would take minutes to compile in unrolled tiles.
  target_compile_options(kiln-ukernel PRIVATE
    -O1 -fno-sanitize=fuzzer-no-link,pointer-overflow,null,nonnull-attribute,alignment,object-size)
endif()
target_link_options(kiln-ukernel PRIVATE LINKER:-Bsymbolic)
target_link_libraries(kiln-ukernel PUBLIC kiln-support PRIVATE ${PTHREADPOOL_LIBRARY} m)
install(TARGETS kiln-ukernel)
