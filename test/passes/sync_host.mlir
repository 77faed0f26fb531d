// RUN: kiln-opt %s --kiln-sync-host | FileCheck %s

// One request serves the whole loop, and the load after it.
// CHECK: gpu.launch_func
// CHECK: call @kiln_context_access
// CHECK-NEXT: affine.for
// CHECK-NOT: call @kiln_context_access
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @k(%m: memref<4xf32>, %v: f32) kernel {
      %t = gpu.thread_id x
      memref.store %v, %m[%t] : memref<4xf32>
      gpu.return
    }
  }

  func.func @main(%m: memref<4xf32>, %v: f32) {
    %c1 = arith.constant 1 : index
    %n = arith.constant 4 : index
    gpu.launch_func @kernels::@k blocks in (%c1, %c1, %c1) threads in (%n, %c1, %c1) args(%m: memref<4xf32>, %v: f32)
    affine.for %i = 0 to 4 {
      %a = memref.load %m[%i] : memref<4xf32>
    }
    %b = memref.load %m[%c1] : memref<4xf32>
    return
  }
}
