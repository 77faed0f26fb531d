// What Kiln can't run gets a message at the op.
// RUN: kiln-opt %s --emit=llvm --split-input-file --verify-diagnostics
// RUN: sed 's/only with i1/merely with i1/' %s | not kiln-opt --emit=llvm --split-input-file --verify-diagnostics

func.func @odd_type(%x: memref<4xi8>) {
  linalg.map ins(%x : memref<4xi8>) outs(%x : memref<4xi8>) (%a: i8, %o: i8) {
    // expected-error @below {{a kernel computes only with i1, i8}}
    %n = arith.trunci %a : i8 to i3
    %w = arith.extsi %n : i3 to i8
    linalg.yield %w : i8
  }
  return
}

// -----

func.func @complex(%x: memref<4xcomplex<f32>>) {
  // expected-error @below {{linalg on the device takes integers, floats and strided memrefs}}
  linalg.add ins(%x, %x : memref<4xcomplex<f32>>, memref<4xcomplex<f32>>) outs(%x : memref<4xcomplex<f32>>)
  return
}

// -----

func.func private @outside()

func.func @external_call(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    // expected-error @below {{a kernel can call only functions that have a body}}
    func.call @outside() : () -> ()
    gpu.terminator
  }
  return
}

// -----

func.func @other_vendor(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    // expected-error @below {{'nvvm.barrier0' is not supported in a kernel}}
    nvvm.barrier0
    gpu.terminator
  }
  return
}

// -----

func.func @on_the_host() {
  // expected-error @below {{'gpu.barrier' is not supported in host code}}
  gpu.barrier
  return
}

// -----

memref.global "private" @table : memref<i32, 3> = dense<1>

func.func @initialized_shared_memory(%n: index, %o: memref<i32>) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    // expected-error @below {{a global in workgroup or private memory cannot have an initial value}}
    %table = memref.get_global @table : memref<i32, 3>
    memref.copy %table, %o : memref<i32, 3> to memref<i32>
    gpu.terminator
  }
  return
}

// -----

func.func @three_gibibytes(%m: memref<3221225472xi8>, %v: i8, %n: index) {
  // expected-error @below {{a kernel's memref must end within 2^31 elements}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    memref.store %v, %m[%n] : memref<3221225472xi8>
    gpu.terminator
  }
  return
}

// -----

func.func @huge_private_memory(%v: i8, %n: index) {
  // expected-error @below {{private memory may hold at most 32768 elements}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %m = memref.alloca() : memref<4294967296x4294967296xi8>
    memref.store %v, %m[%n, %n] : memref<4294967296x4294967296xi8>
    gpu.terminator
  }
  return
}

// -----

func.func @stray_map(%x: memref<4xf32>, %o: memref<4x4xf32>) {
  // expected-error @below {{the indexing map of operand 0 goes out of bounds}}
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i - j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%x : memref<4xf32>) outs(%o : memref<4x4xf32>) {
  ^bb0(%a: f32, %unused: f32):
    linalg.yield %a : f32
  }
  return
}
