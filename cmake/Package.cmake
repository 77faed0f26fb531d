# Installs what outside projects need to find Kiln: a CMake package, a pkg-config file, and the lit
# helper. None holds the prefix, so an install can be moved.

include(CMakePackageConfigHelpers)
write_basic_package_version_file(KilnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
configure_file(cmake/kiln.pc.in kiln.pc @ONLY)
install(FILES cmake/KilnConfig.cmake ${PROJECT_BINARY_DIR}/KilnConfigVersion.cmake
        DESTINATION lib/cmake/Kiln)
install(FILES ${PROJECT_BINARY_DIR}/kiln.pc DESTINATION lib/pkgconfig)
install(FILES python/kiln_lit.py DESTINATION share/kiln)

# The Vulkan prefix may not outlive the install. These copies go where they shadow nobody else's.
foreach(library ${SPIRV_TOOLS_LIBRARY} ${VULKAN_PREFIX}/lib/libvulkan.so.1)
  file(REAL_PATH ${library} path)
  cmake_path(GET library FILENAME name)
  install(FILES ${path} DESTINATION lib/kiln RENAME ${name} OPTIONAL)
endforeach()
