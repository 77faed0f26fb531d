set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(differential Inputs/differential.c Inputs/random.c)
include_directories(AFTER ${CMAKE_CURRENT_BINARY_DIR}/include)
file(COPY ${PTHREADPOOL_INCLUDE_DIR}/pthreadpool.h DESTINATION include)

add_executable(differential ${differential})
target_link_libraries(differential PRIVATE kiln-ukernel)

if(KILN_SANITIZE)
  add_executable(differential-sanitized ${differential})
  target_link_libraries(differential-sanitized PRIVATE kiln-ukernel)
  kiln_add_unit_tests(ukernel kiln-ukernel)
  return()
endif()

# The library again, sanitized. Linting it once is enough.
kiln_ukernel_sources(${CMAKE_SYSTEM_PROCESSOR} sources)
add_library(kiln-ukernel-sanitized STATIC ${sources})
set_target_properties(kiln-ukernel-sanitized PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(kiln-ukernel-sanitized PRIVATE -fsanitize=address -DKILN_SANITIZED -O1 -g1)
target_link_options(kiln-ukernel-sanitized PUBLIC -fsanitize=address)
target_link_libraries(kiln-ukernel-sanitized PUBLIC kiln-support ${PTHREADPOOL_LIBRARY} m)

add_executable(differential-sanitized ${differential})
set_target_properties(differential-sanitized PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(differential-sanitized PRIVATE kiln-ukernel-sanitized)
kiln_add_unit_tests(ukernel kiln-ukernel-sanitized)

# For qemu-user, if Clang is there and can link for Arm.
find_program(CROSS_COMPILER clang-22)
file(CONFIGURE OUTPUT probe.c CONTENT "int main(void) {}\n")
execute_process(COMMAND ${CROSS_COMPILER} --target=aarch64-linux-gnu -fuse-ld=lld -static probe.c
                WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} RESULT_VARIABLE failed ERROR_QUIET)
if(failed EQUAL 0)
  include(ExternalProject)
  ExternalProject_Add(differential-arm SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/Inputs/arm
    BINARY_DIR ${CMAKE_CURRENT_BINARY_DIR}/arm BUILD_ALWAYS ON INSTALL_COMMAND ""
    CMAKE_ARGS -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_C_COMPILER=${CROSS_COMPILER}
               -DCMAKE_C_COMPILER_TARGET=aarch64-linux-gnu -DCMAKE_LINKER_TYPE=LLD
               -DKILN_WERROR=${KILN_WERROR} -DKILN_ROOT=${PROJECT_SOURCE_DIR})
endif()
