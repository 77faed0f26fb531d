# Finds the Vulkan headers and SPIRV-Tools. The loader is opened at run time, from the same prefix
# if it has one.

find_path(VULKAN_INCLUDE_DIR vulkan/vulkan.h REQUIRED)
find_path(SPIRV_TOOLS_INCLUDE_DIR spirv-tools/libspirv.h REQUIRED)
find_library(SPIRV_TOOLS_LIBRARY SPIRV-Tools-shared REQUIRED)
cmake_path(SET VULKAN_PREFIX NORMALIZE ${VULKAN_INCLUDE_DIR}/..)
string(REGEX REPLACE "/$" "" VULKAN_PREFIX ${VULKAN_PREFIX})

# conda-forge's driver and layer need a newer libstdc++ than Debian's, and the first one loaded
# serves the whole process. So executables name the prefix's before libMLIR-C can ask for one.
find_file(PREFIX_LIBSTDCXX libstdc++.so.6 PATHS ${VULKAN_PREFIX}/lib NO_DEFAULT_PATH)
add_library(kiln-libstdcxx INTERFACE)
if(PREFIX_LIBSTDCXX)
  target_link_libraries(kiln-libstdcxx INTERFACE ${PREFIX_LIBSTDCXX})
endif()
