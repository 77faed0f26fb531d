// RUN: kiln-opt %s --kiln-lower-collectives | FileCheck %s

// CHECK: memref.alloc() : memref<6xf32,
// CHECK: gpu.barrier
// CHECK-COUNT-3: arith.addf
// CHECK: spirv.GroupNonUniformFMul <Subgroup> <Reduce>
gpu.module @kernels {
  gpu.func @k(%v: f32) kernel attributes {known_block_size = array<i32: 3, 2, 1>} {
    %all = gpu.all_reduce add %v {} : (f32) -> f32
    %some = gpu.subgroup_reduce mul %all : (f32) -> f32
    gpu.return
  }
}
