# The differential test for Arm. It is a project of its own because it takes another compiler.
cmake_minimum_required(VERSION 4.4)
project(KilnArmTiles LANGUAGES C)

include(${KILN_ROOT}/cmake/Language.cmake)
include(${KILN_ROOT}/lib/ukernel/Sources.cmake)
include_directories(${KILN_ROOT}/lib/include ${KILN_ROOT}/lib ${CMAKE_BINARY_DIR}/../include)
add_compile_options(-O2 -g1)

kiln_ukernel_sources(aarch64 sources)
set(support array blocks clock element memory status)
list(TRANSFORM support REPLACE .+ ${KILN_ROOT}/lib/support/\\0.c)
set(tiles ${sources})
list(FILTER tiles INCLUDE REGEX /arm/[^/]+$)
list(REMOVE_ITEM sources ${tiles})

# Only these files are linted here, as the main build has the rest.
add_library(arm-tiles OBJECT ${tiles} ../serial_pool.c)
set_target_properties(arm-tiles PROPERTIES EXPORT_COMPILE_COMMANDS ON)

add_executable(differential ../differential.c ../random.c ${sources} ${support})
target_link_libraries(differential PRIVATE arm-tiles m)
target_link_options(differential PRIVATE -static)
