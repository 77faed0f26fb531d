// One tiny launch, annotated so that upstream's pipeline takes it too.

module attributes {gpu.container_module, spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.0, [Shader], [SPV_KHR_storage_buffer_storage_class]>, #spirv.resource_limits<>>} {
  gpu.module @device {
    gpu.func @square(%values: memref<8xf32>) kernel
        attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [8, 1, 1]>} {
      %i = gpu.thread_id x
      %x = memref.load %values[%i] : memref<8xf32>
      %y = arith.mulf %x, %x : f32
      memref.store %y, %values[%i] : memref<8xf32>
      gpu.return
    }
  }

  func.func private @fillResource1DFloat(memref<?xf32>, f32)
  func.func private @printMemrefF32(memref<*xf32>)

  func.func @main() {
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %three = arith.constant 3.0 : f32
    %values = memref.alloc() : memref<8xf32>
    %filled = memref.cast %values : memref<8xf32> to memref<?xf32>
    %printed = memref.cast %values : memref<8xf32> to memref<*xf32>
    call @fillResource1DFloat(%filled, %three) : (memref<?xf32>, f32) -> ()
    gpu.launch_func @device::@square blocks in (%c1, %c1, %c1) threads in (%c8, %c1, %c1)
        args(%values : memref<8xf32>)
    call @printMemrefF32(%printed) : (memref<*xf32>) -> ()
    return
  }
}
