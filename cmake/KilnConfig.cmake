# What find_package(Kiln) reads in an install: the library Kiln::kiln, and the tools as Kiln::NAME.

get_filename_component(_kiln_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT TARGET Kiln::kiln)
  foreach(_kiln_name kiln-support kiln-ukernel vulkan-runtime-wrappers kiln)
    add_library(Kiln::${_kiln_name} SHARED IMPORTED)
    set_target_properties(Kiln::${_kiln_name} PROPERTIES
      IMPORTED_LOCATION "${_kiln_prefix}/lib/lib${_kiln_name}.so"
      INTERFACE_INCLUDE_DIRECTORIES "${_kiln_prefix}/include")
  endforeach()
  target_link_libraries(Kiln::kiln-ukernel INTERFACE Kiln::kiln-support)
  target_link_libraries(Kiln::vulkan-runtime-wrappers INTERFACE Kiln::kiln-support)
  target_link_libraries(Kiln::kiln INTERFACE Kiln::kiln-ukernel Kiln::vulkan-runtime-wrappers)

  file(GLOB _kiln_tools RELATIVE "${_kiln_prefix}/bin" "${_kiln_prefix}/bin/kiln-*")
  foreach(_kiln_name ${_kiln_tools})
    add_executable(Kiln::${_kiln_name} IMPORTED)
    set_target_properties(Kiln::${_kiln_name} PROPERTIES
      IMPORTED_LOCATION "${_kiln_prefix}/bin/${_kiln_name}")
  endforeach()
endif()
set(Kiln_LIT_DIR "${_kiln_prefix}/share/kiln")
