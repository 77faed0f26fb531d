cmake_minimum_required(VERSION 3.25)
project(Kiln VERSION 0.1.0 LANGUAGES C)

option(KILN_WERROR "Treat compiler warnings as errors" OFF)
option(KILN_BUILD_TESTS "Build the tests; they need cmocka, lit and FileCheck" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
set(CMAKE_INSTALL_LIBDIR lib)
# Private libraries, which in a wheel is all of them, are in lib/kiln.
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib/kiln;$ORIGIN/../lib;$ORIGIN")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(cmake/MLIRC.cmake)
include(cmake/Vulkan.cmake)

add_compile_definitions(_GNU_SOURCE KILN_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${KILN_WERROR}>:-Werror>)
include_directories(lib/include lib)

add_subdirectory(lib/support)
add_subdirectory(lib/ukernel)
add_subdirectory(tools/bench/cpu)
add_subdirectory(runtime-wrappers)
add_subdirectory(lib)
add_subdirectory(tools)
if(KILN_BUILD_TESTS)
  add_subdirectory(test)
endif()
install(DIRECTORY lib/include/kiln TYPE INCLUDE)
install(DIRECTORY tools/bench/gpu DESTINATION share/kiln/bench FILES_MATCHING PATTERN *.py)
include(cmake/Package.cmake)
