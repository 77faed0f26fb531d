# Installs what outside projects need to find Kiln: a CMake package, a pkg-config file, and the lit
# helper. None holds the prefix, so an install can be moved.

include(CMakePackageConfigHelpers)
write_basic_package_version_file(KilnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
configure_file(cmake/kiln.pc.in kiln.pc @ONLY)
install(FILES cmake/KilnConfig.cmake ${PROJECT_BINARY_DIR}/KilnConfigVersion.cmake
        DESTINATION lib/cmake/Kiln)
install(FILES ${PROJECT_BINARY_DIR}/kiln.pc DESTINATION lib/pkgconfig)
install(FILES python/kiln_lit.py DESTINATION share/kiln)
