// RUN: kiln-opt %s --kiln-split-kernels | FileCheck %s

// A size that is the same in every launch becomes a constant; another becomes an argument.
// CHECK: gpu.module @k_module
// CHECK-NEXT: gpu.func @k(%{{.*}}: memref<index>, %[[GRID:.*]]: index)
// CHECK-SAME: workgroup_size = [4, 1, 1]
// CHECK: %[[BLOCK:.*]] = arith.constant 4
// CHECK: arith.muli %[[GRID]], %[[BLOCK]]
// CHECK-COUNT-2: gpu.launch_func @k_module::@k
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @k(%m: memref<index>) kernel {
      %grid = gpu.grid_dim x
      %block = gpu.block_dim x
      %all = arith.muli %grid, %block : index
      memref.store %all, %m[] : memref<index>
      gpu.return
    }
  }

  func.func @main(%m: memref<index>) {
    %c1 = arith.constant 1 : index
    %n = arith.constant 4 : index
    gpu.launch_func @kernels::@k blocks in (%c1, %c1, %c1) threads in (%n, %c1, %c1) args(%m: memref<index>)
    gpu.launch_func @kernels::@k blocks in (%n, %c1, %c1) threads in (%n, %c1, %c1) args(%m: memref<index>)
    return
  }
}
