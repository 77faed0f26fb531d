// A width that a kernel computes can't choose an emulation, so one that is too wide is an error.
// REQUIRES: lavapipe
// RUN: kiln-run %s --input=1xi32=8 | FileCheck %s
// CHECK: 16xi32=7 6 5 4 3 2 1 0 15 14 13 12 11 10 9 8
// RUN: not kiln-run %s --input=1xi32=16 2>&1 | FileCheck %s --check-prefix=WIDE

// A device with whole warps checks only when asked.
// DEFINE: %{wave64} = kiln-opt %s --emit=spirv --device=@%S/../../docs/examples/devices/wave64.txt
// RUN: %{wave64} | not grep kiln_context_print_log

func.func @main(%widths: memref<1xi32>) -> memref<16xi32> {
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %o = memref.alloc() : memref<16xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %ty, %tz) in (%sx = %c16, %sy = %c1, %sz = %c1) {
    %mask = arith.constant 7 : i32
    %width = memref.load %widths[%bx] : memref<1xi32>
    %own = arith.index_cast %t : index to i32
    // WIDE: subgroup_reach.mlir:[[@LINE+1]]:{{.*}} gpu.shuffle reaches past the subgroup
    %r, %valid = gpu.shuffle xor %own, %mask, %width : i32
    memref.store %r, %o[%t] : memref<16xi32>
    gpu.terminator
  }
  return %o : memref<16xi32>
}
