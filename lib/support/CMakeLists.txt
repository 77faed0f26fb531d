file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(kiln-support SHARED ${sources})
target_link_libraries(kiln-support PRIVATE m)
install(TARGETS kiln-support)
