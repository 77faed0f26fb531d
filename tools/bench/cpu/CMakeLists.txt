set(KILN_CPU_PEERS "" CACHE PATH "A prefix that holds oneDNN and OpenBLAS, for the CPU benchmark")

add_executable(kiln-bench-cpu main.c kiln.c peak.c)
target_link_libraries(kiln-bench-cpu PRIVATE kiln-ukernel m)

function(kiln_add_cpu_peer source library)
  set(path ${KILN_CPU_PEERS}/lib/lib${library}.so)
  if(KILN_CPU_PEERS AND EXISTS ${path})
    target_sources(kiln-bench-cpu PRIVATE ${source})
    target_include_directories(kiln-bench-cpu SYSTEM PRIVATE ${KILN_CPU_PEERS}/include)
    target_link_libraries(kiln-bench-cpu PRIVATE ${path})
  endif()
endfunction()

kiln_add_cpu_peer(onednn.c dnnl)
kiln_add_cpu_peer(openblas.c openblas)
