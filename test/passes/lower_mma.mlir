// RUN: kiln-opt %s --kiln-lower-mma | FileCheck %s
// REQUIRES: lavapipe

// CHECK: spirv.KHR.CooperativeMatrixMulAdd {{.*}}ASigned|BSigned
!a = !gpu.mma_matrix<8x8xsi8, "AOp">
!b = !gpu.mma_matrix<8x8xsi8, "BOp">
!c = !gpu.mma_matrix<8x8xi32, "COp">
gpu.module @kernels {
  gpu.func @k(%m: memref<8x8xi8>, %i: index, %v: i32) kernel {
    %a = gpu.subgroup_mma_load_matrix %m[%i, %i] {leadDimension = 8 : index} : memref<8x8xi8> -> !a
    %b = gpu.subgroup_mma_load_matrix %m[%i, %i] {leadDimension = 8 : index} : memref<8x8xi8> -> !b
    %c = gpu.subgroup_mma_constant_matrix %v : !c
    %d = gpu.subgroup_mma_compute %a, %b, %c : !a, !b -> !c
    gpu.return
  }
}
