// Two launches as the first mlir-vulkan-runner took them.
module attributes {gpu.container_module,
  spv.target_env = #spv.target_env<
    #spv.vce<v1.0, [Shader], [SPV_KHR_storage_buffer_storage_class]>,
    {max_compute_workgroup_size = dense<[256, 256, 64]> : vector<3xi32>, // x, y, z
     max_compute_workgroup_invocations = 256 : i32}>} {
  gpu.module @device {
    gpu.func @clamp(%in : memref<2x4xi32>, %out : memref<2x4xf32>)
        attributes {spv.entry_point_abi = {local_size = dense<[4, 1, 1]> : vector<3xi32>}} kernel {
      %row = "gpu.block_id"() {dimension = "x"} : () -> index
      %column = "gpu.thread_id"() {dimension = "x"} : () -> (index)
      %limit = constant 5 : i32
      %value = load %in[%row, %column] : memref<2x4xi32>
      %is_low = cmpi "slt", %value, %limit : i32
      %clamped = select %is_low, %value, %limit : i32
      %float = sitofp %clamped : i32 to f32
      loop.if %is_low {
        std.store %float, %out[%row, %column] : memref<2x4xf32>
      }
      gpu.return
    }
  }
  gpu.module @other {
    gpu.func @lanes(%data : memref<2x4xf32>)
        kernel attributes {spv.entry_point_abi = {local_size = dense<1> : vector<3xi32>}} {
      %zero = constant 0 : index
      %two = constant 2 : i32
      %value = load %data[%zero, %zero] : memref<2x4xf32>
      %all = splat %value : vector<4xf32>
      %square = mulf %value, %value : f32
      %some = vector.insertelement %square, %all[%two : i32] : vector<4xf32>
      %first = vector.extract %some[0 : i32] : vector<4xf32>
      %third = vector.extractelement %some[%two : i32] : vector<4xf32>
      %sum = "std.addf"(%first, %third) : (f32, f32) -> f32
      store %sum, %data[%zero, %zero] : memref<2x4xf32>
      gpu.return
    }
  }

  func @main() {
    %in = alloc() : memref<2x4xi32>
    %out = alloc() : memref<2x4xf32>
    %three = constant 3 : i32
    %any = memref_cast %in : memref<2x4xi32> to memref<?x?xi32>
    call @fillResource2DInt(%any, %three) : (memref<?x?xi32>, i32) -> ()
    %one = constant 1 : index
    %rows = dim %in, 0 : memref<2x4xi32>
    %columns = dim %in, 1 : memref<2x4xi32>
    "gpu.launch_func"(%rows, %one, %one, // the grid
                      %columns, %one, %one, // the workgroup
                      %in, %out)
        {kernel = "clamp", kernel_module = @device}
        : (index, index, index, index, index, index, memref<2x4xi32>, memref<2x4xf32>) -> ()
    "gpu.launch_func"(%one, %one, %one, %one, %one, %one, %out) {kernel = @other::@lanes}
        : (index, index, index, index, index, index, memref<2x4xf32>) -> ()
    %printable = memref_cast %out : memref<2x4xf32> to memref<*xf32>
    call @print_memref_f32(%printable) : (memref<*xf32>) -> ()
    dealloc %in : memref<2x4xi32>
    return
  }
  func @fillResource2DInt(memref<?x?xi32>, i32)
  func @print_memref_f32(%data : memref<*xf32>)
}
