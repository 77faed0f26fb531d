# The compiler and the JIT, which the tools share.
file(GLOB sources CONFIGURE_DEPENDS ir/*.c matmul/*.c codegen/*.c loops/*.c passes/*.c exec/*.c)
add_library(kiln SHARED ${sources})
target_link_libraries(kiln PUBLIC vulkan-runtime-wrappers kiln-ukernel PRIVATE MLIR::C m ${CMAKE_DL_LIBS})
target_link_options(kiln PRIVATE LINKER:-z,defs,-Bsymbolic-functions)
install(TARGETS kiln)
