# kiln_ukernel_sources(PROCESSOR OUT): the library's sources for one kind of CPU. Only a tile's own
# file is compiled for its instructions, so one binary runs on every CPU of that kind.
function(kiln_ukernel_sources processor out)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  file(GLOB sources CONFIGURE_DEPENDS ${here}/*.c ${here}/portable/*.c)
  set(avx512 "-mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mbmi2")
  if(processor MATCHES "x86_64|AMD64")
    set(tiles "x86/avx2.c -mavx2 -mfma -mf16c" "x86/avx512.c ${avx512}"
              "x86/avx512_vnni.c ${avx512} -mavx512vnni" "x86/avx512_bf16.c ${avx512} -mavx512bf16")
  elseif(processor MATCHES "aarch64|arm64")
    set(tiles "arm/neon.c" "arm/dotprod.c -march=armv8.2-a+dotprod"
              "arm/i8mm.c -march=armv8.2-a+dotprod+i8mm")
  endif()
  foreach(tile ${tiles})
    separate_arguments(flags UNIX_COMMAND ${tile})
    list(POP_FRONT flags file)
    set_source_files_properties(${here}/${file} PROPERTIES COMPILE_OPTIONS "${flags}")
    list(APPEND sources ${here}/${file})
  endforeach()
  set(${out} ${sources} PARENT_SCOPE)
endfunction()
