// However the host reaches a buffer, it sees what kernels wrote, and kernels see what it wrote.
// RUN: %python -m against_numpy %s

!m = memref<4xi32>
memref.global "private" @state : memref<4xi32> = dense<1>

func.func private @double(%m: !m) {
  linalg.add ins(%m, %m : !m, !m) outs(%m : !m)
  return
}

func.func private @bump(%m: !m) {
  %one = arith.constant 1 : i32
  %c0 = arith.constant 0 : index
  %old = memref.atomic_rmw addi %one, %m[%c0] : (i32, !m) -> i32
  return
}

// NUMPY: 8 * x + [7, 0, 0, 0]
func.func @in_callees(%x: memref<4xi32>) {
  affine.for %i = 0 to 3 {
    func.call @double(%x) : (!m) -> ()
    func.call @bump(%x) : (!m) -> ()
  }
  return
}

// NUMPY: 4 * x + [3, 0, 0, 0], 2 * y + [1, 0, 0, 0]
func.func @swapped_each_turn(%x: memref<4xi32>, %y: memref<4xi32>) {
  %one = arith.constant 1 : i32
  %r:2 = affine.for %i = 0 to 3 iter_args(%a = %x, %b = %y) -> (!m, !m) {
    func.call @double(%a) : (!m) -> ()
    %v = affine.load %a[0] : !m
    %w = arith.addi %v, %one : i32
    affine.store %w, %a[0] : !m
    affine.yield %b, %a : !m, !m
  }
  return
}

// NUMPY: 4 * x + [3, 0, 0, 0]
func.func @through_a_table_and_a_pointer(%x: memref<4xi32>) {
  %table = memref.alloca() : memref<!m>
  memref.store %x, %table[] : memref<!m>
  %f = constant @double : (!m) -> ()
  affine.for %i = 0 to 2 {
    %m = memref.load %table[] : memref<!m>
    func.call_indirect %f(%m) : (!m) -> ()
    func.call @bump(%m) : (!m) -> ()
  }
  return
}

// NUMPY: 2 * x[1], 2 * x
func.func @by_address(%x: memref<4xi32>) -> (i32, !m) {
  func.call @double(%x) : (!m) -> ()
  %index = memref.extract_aligned_pointer_as_index %x : !m -> index
  %integer = arith.index_cast %index : index to i64
  %base = llvm.inttoptr %integer : i64 to !llvm.ptr
  %second = llvm.getelementptr %base[1] : (!llvm.ptr) -> !llvm.ptr, i32
  %v = llvm.load %second : !llvm.ptr -> i32
  return %v, %x : i32, !m
}

// NUMPY: [6, 4, 4, 4]
func.func @global_and_reallocated() -> !m {
  %state = memref.get_global @state : !m
  func.call @double(%state) : (!m) -> ()
  func.call @bump(%state) : (!m) -> ()
  %copy = memref.alloc() : !m
  memref.copy %state, %copy : !m to !m
  func.call @double(%copy) : (!m) -> ()
  %longer = memref.realloc %copy : !m to memref<9xi32>
  %head = memref.reinterpret_cast %longer to offset: [0], sizes: [4], strides: [1] : memref<9xi32> to !m
  return %head : !m
}

// INPUT: x = [1, 2, 3, 4]
// NUMPY: [32, 64, 96, 128]
func.func @while_on_device_data(%x: memref<4xi32>) {
  %limit = arith.constant 100 : i32
  cf.br ^test
^test:
  %all = affine.vector_load %x[0] : !m, vector<4xi32>
  %most = vector.reduction <maxsi>, %all : vector<4xi32> into i32
  %small = arith.cmpi slt, %most, %limit : i32
  cf.cond_br %small, ^again, ^done
^again:
  func.call @double(%x) : (!m) -> ()
  cf.br ^test
^done:
  return
}

// The shape of a reshape is itself computed on the device.
// INPUT: shape = [1, 1]
// NUMPY: x.reshape(2, 2)
func.func @computed_shape(%x: memref<4xi32>, %shape: memref<2xi64>) -> memref<?x?xi32> {
  linalg.add ins(%shape, %shape : memref<2xi64>, memref<2xi64>) outs(%shape : memref<2xi64>)
  %r = memref.reshape %x(%shape) : (!m, memref<2xi64>) -> memref<?x?xi32>
  return %r : memref<?x?xi32>
}

// NUMPY: 2 * x, 2 * x
func.func @unranked_copy(%x: memref<4xi32>, %y: memref<4xi32>) {
  func.call @double(%x) : (!m) -> ()
  func.call @double(%y) : (!m) -> ()
  %from = memref.cast %x : !m to memref<*xi32>
  %to = memref.cast %y : !m to memref<*xi32>
  memref.copy %from, %to : memref<*xi32> to memref<*xi32>
  return
}

// NUMPY: 2 * x
func.func @other_memory_space(%x: memref<4xi32>) {
  %m = gpu.alloc () : memref<4xi32, #gpu.address_space<global>>
  gpu.memcpy %m, %x : memref<4xi32, #gpu.address_space<global>>, !m
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %a = memref.load %m[%t] : memref<4xi32, #gpu.address_space<global>>
    %b = arith.addi %a, %a : i32
    memref.store %b, %m[%t] : memref<4xi32, #gpu.address_space<global>>
    gpu.terminator
  }
  gpu.memcpy %x, %m : !m, memref<4xi32, #gpu.address_space<global>>
  gpu.dealloc %m : memref<4xi32, #gpu.address_space<global>>
  return
}

// NUMPY: 2 * x
func.func @numbered_memory_space(%x: memref<4xi32>) {
  %m = memref.alloc() : memref<4xi32, 1>
  memref.copy %x, %m : !m to memref<4xi32, 1>
  linalg.add ins(%m, %m : memref<4xi32, 1>, memref<4xi32, 1>) outs(%m : memref<4xi32, 1>)
  memref.copy %m, %x : memref<4xi32, 1> to !m
  memref.dealloc %m : memref<4xi32, 1>
  return
}

// Scalars are computed on the host, in any type.
// NUMPY: erf(a) * np.tanh(a), b * b + 1 / np.sqrt(abs(b)), np.atan2(c, c) + np.expm1(c)
func.func @host_math(%a: f16, %b: bf16, %c: f64) -> (f16, bf16, f64) {
  %0 = math.erf %a : f16
  %1 = math.tanh %a : f16
  %2 = arith.mulf %0, %1 : f16
  %3 = math.absf %b : bf16
  %4 = math.rsqrt %3 : bf16
  %5 = math.fma %b, %b, %4 : bf16
  %6 = math.atan2 %c, %c : f64
  %7 = math.expm1 %c : f64
  %8 = arith.addf %6, %7 : f64
  return %2, %5, %8 : f16, bf16, f64
}
