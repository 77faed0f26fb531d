// A use of every old name and form, for today's parser to judge once upgraded.
func @now() -> f64
func @log(f32) attributes {llvm.emit_c_interface}
func @pair() -> (i32, i32) attributes {llvm.emit_c_interface}
func private @print_newline()
global_memref "private" constant @table : memref<2xf32> = dense<1.0>

func @integers(%a : i32, %b : i32) -> i32 attributes {a} {
  %0 = addi %a, %b : i32  %1 = subi %a, %b : i32  %2 = muli %a, %b : i32
  %3 = and %a, %b : i32  %4 = or %a, %b : i32  %5 = xor %a, %b : i32
  %6 = divi_signed %a, %b : i32  %7 = divi_unsigned %a, %b : i32
  %8 = remi_signed %a, %b : i32  %9 = remi_unsigned %a, %b : i32
  %10 = ceildivi_signed %a, %b : i32  %11 = floordivi_signed %a, %b : i32
  %12 = shift_left %a, %b : i32  %13 = shift_right_signed %a, %b : i32
  %14 = shift_right_unsigned %a, %b : i32
  %15 = maxsi %a, %b : i32  %16 = maxui %a, %b : i32
  %17 = minsi %a, %b : i32  %18 = minui %a, %b : i32
  %19 = sexti %a : i32 to i64  %20 = zexti %a : i32 to i64  %21 = trunci %a : i32 to i8
  %22 = index_cast %a : i32 to index  %23 = bitcast %a : i32 to f32
  %24 = sitofp %a : i32 to f32  %25 = uitofp %a : i32 to f32
  %26:2 = arith.addui_carry %a, %b : i32, i1
  std.return %26#0 : i32
}

builtin.func @floats(%a : f32) {
  %0 = subf %a, %a : f32  %1 = divf %a, %a : f32  %2 = remf %a, %a : f32  %3 = negf %a : f32
  %4 = maxf %a, %a : f32  %5 = minf %a, %a : f32
  %6 = arith.maxf %a, %a : f32  %7 = arith.minf %a, %a : f32
  %8 = fptosi %a : f32 to i32  %9 = fptoui %a : f32 to i32
  %10 = fpext %a : f32 to f64  %11 = fptrunc %a : f32 to f16
  %12 = absf %a : f32  %13 = math.abs %a : f32  %14 = ceilf %a : f32  %15 = floorf %a : f32
  %16 = copysign %a, %a : f32  %17 = fmaf %a, %a, %a : f32  %18 = powf %a, %a : f32
  %19 = sqrt %a : f32  %20 = rsqrt %a : f32  %21 = exp %a : f32  %22 = exp2 %a : f32
  %23 = log %a : f32  %24 = log2 %a : f32  %25 = log10 %a : f32  %26 = log1p %a : f32
  %27 = sin %a : f32  %28 = cos %a : f32  %29 = tanh %a : f32  %30 = atan %a : f32
  %31 = atan2 %a, %a : f32  %32 = cmpf "olt", %a, %a : f32  %33 = spv.GLSL.Exp %a : f32
  return
}

func @control(%c : i1, %i : index, %x : f32) {
  assert %c, "store %c"
  %f = constant @log : (f32) -> ()
  loop.for %j = %i to %i step %i {
    %p:2 = call @pair() : () -> (i32, i32)
    call_indirect %f(%x) : (f32) -> ()
    std.call @print_newline() : () -> ()
    loop.terminator
  }
  loop.parallel (%j) = (%i) to (%i) step (%i) {
  }
  affine.for %j = 0 to 4 {
    affine.if affine_set<(d) : (d - 1 >= 0, d <= 2)>(%j) {
    }
    affine.terminator
  }
  cond_br %c, ^again, ^done
^again:
  br ^done
^done:
  return
}

func @memory(%m : memref<4x4xf32>, %t : tensor<?xf32>, %i : index, %x : f32) {
  %0 = alloca() : memref<4x4xf32>
  %1 = subview %m[1, 0] [2, 2] [1, 1]
      : memref<4x4xf32> to memref<2x2xf32, offset: 4, strides: [4, 1]>
  %2 = atomic_rmw "addf" %x, %m[%i, %i] : (f32, memref<4x4xf32>) -> f32
  %3 = get_global_memref @table : memref<2xf32>
  %4 = rank %m : memref<4x4xf32>
  %5 = dim %m, %i : memref<4x4xf32>
  %6 = dim %t, 0 : tensor<?xf32>
  %7 = extract_element %t[%i] : tensor<?xf32>
  %8 = tensor_cast %t : tensor<?xf32> to tensor<2xf32>
  %9 = splat %x : tensor<2xf32>
  linalg.fill(%m, %x) : memref<4x4xf32>, f32
  linalg.fill(%x, %m) : f32, memref<4x4xf32>
  linalg.copy(%m, %0) : memref<4x4xf32>, memref<4x4xf32>
  return
}

func @vectors(%v : vector<2x4xindex>, %point : vector<f32>, %i : index) {
  %0 = vector.extract %v[1] : vector<2x4xindex>
  %1 = vector.extract %v[1 : i32, 2 : i32] : vector<2x4xindex>
  %2 = vector.insert %1, %0[3 : i32] : index into vector<4xindex>
  %3 = vector.extractelement %0[%i : index] : vector<4xindex>
  %4 = vector.insertelement %3, %0[%i : index] : vector<4xindex>
  %5 = vector.extractelement %point[] : vector<f32>
  %6 = vector.insertelement %5, %point[] : vector<f32>
  %7 = vector.splat %5 : vector<2x[4]xf32>
  %8 = vector.interleave %7, %7 : vector<2x[4]xf32>
  %9 = vector.interleave %point, %point : vector<f32>
  %10 = vector.reduction "add", %9 : vector<2xf32> into f32
  return
}

module attributes {gpu.container_module, spv.target_env = #spv.target_env<V_1_0,
    [SPV_KHR_storage_buffer_storage_class], [Shader], {}>} {
  gpu.module @device attributes {spv.target_env =
      #spv.target_env<#spv.vce<v1.3, [Shader], []>, NVIDIA:DiscreteGPU, {subgroup_size = 32 : i32}>} {
    gpu.func @kernel() kernel attributes {
        spv.entry_point_abi = #spv.entry_point_abi<local_size = dense<[8]> : vector<1xi32>>} {
      %size = "gpu.block_dim"() {dimension = "y"} : () -> index
      %count = "gpu.grid_dim"() {dimension = "z"} : () -> index
      %i = constant 1 : i32
      %x = constant 1.0 : f32
      %0 = "gpu.all_reduce"(%i) ({}) {op = "max"} : (i32) -> (i32)
      %1 = gpu.all_reduce min %x {} : (f32) -> (f32)
      %2 = gpu.subgroup_reduce max %x : (f32) -> (f32)
      %3 = gpu.subgroup_reduce min %i uniform : (i32) -> (i32)
      %4, %valid = gpu.shuffle %x, %i, %i xor : f32
      gpu.printf "%d" %i : i32
      gpu.return
    }
  }
  func @launch(%n : index) {
    "gpu.launch_func"(%n, %n, %n, %n, %n, %n) {kernel_module = @device, kernel = "kernel"}
        : (index, index, index, index, index, index) -> ()
    return
  }
}
