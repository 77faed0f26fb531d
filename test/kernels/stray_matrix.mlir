// A matrix that reaches outside its memref is not stored.
// REQUIRES: lavapipe
// RUN: %python -m against_numpy %s
// RUN: not %python -m against_numpy %s -- --check-bounds | FileCheck %s
// CHECK: error: index 134217728 is out of bounds for dimension 0, of size 8
// RUN: sed 's/far = 2..27/far = 1/' %s > %t.mlir
// RUN: not %python -m against_numpy %t.mlir -- --check-bounds | FileCheck %s --check-prefix=LAST
// LAST: error: index 8 is out of bounds for dimension 0, of size 8

!matrix = !gpu.mma_matrix<8x8xf32, "COp">

module attributes {gpu.container_module} {
gpu.module @kernels {
  // INPUT: far = 2**27
  // LAUNCH: 1,1,1 of 8,1,1
  // NUMPY: put(o, np.s_[8:], 3)
  gpu.func @stray(%far: index, %o: memref<16x8xf32>) workgroup(%tile: memref<8x8xf32, 3>) kernel {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %c9 = arith.constant 9 : index
    %three = arith.constant 3.0 : f32
    %threes = gpu.subgroup_mma_constant_matrix %three : !matrix
    gpu.subgroup_mma_store_matrix %threes, %o[%c8, %c0] {leadDimension = 8 : index} : !matrix, memref<16x8xf32>
    gpu.subgroup_mma_store_matrix %threes, %tile[%far, %c0] {leadDimension = 8 : index} : !matrix, memref<8x8xf32, 3>
    %junk = gpu.subgroup_mma_load_matrix %tile[%c0, %c0] {leadDimension = 16777216 : index} : memref<8x8xf32, 3> -> !matrix
    gpu.subgroup_mma_store_matrix %junk, %o[%c9, %c0] {leadDimension = 8 : index} : !matrix, memref<16x8xf32>
    gpu.return
  }
}
}
