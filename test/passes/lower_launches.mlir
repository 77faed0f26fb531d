// RUN: kiln-opt %s --kiln-lower-launches | FileCheck %s

// CHECK: gpu.func @k({{.*}}kiln.image = "kiln_image
// CHECK-NOT: gpu.launch_func
// CHECK: memref.extract_aligned_pointer_as_index
// CHECK: call @kiln_context_launch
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
    return
  }
}
