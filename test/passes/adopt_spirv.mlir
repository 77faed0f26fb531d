// RUN: kiln-opt %s --convert-gpu-to-spirv --kiln-adopt-spirv | FileCheck %s

// CHECK-NOT: spirv.module
// CHECK: gpu.binary @kernels
// CHECK: gpu.launch_func @kernels::@k
module attributes {gpu.container_module, spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.0, [Shader], [SPV_KHR_storage_buffer_storage_class]>, #spirv.resource_limits<>>} {
  gpu.module @kernels {
    gpu.func @k(%m: memref<4xf32>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [4, 1, 1]>} {
      %t = gpu.thread_id x
      %v = arith.constant 1.0 : f32
      memref.store %v, %m[%t] : memref<4xf32>
      gpu.return
    }
  }

  func.func @main(%m: memref<4xf32>) {
    %c1 = arith.constant 1 : index
    %n = arith.constant 4 : index
    gpu.launch_func @kernels::@k blocks in (%c1, %c1, %c1) threads in (%n, %c1, %c1) args(%m: memref<4xf32>)
    return
  }
}
