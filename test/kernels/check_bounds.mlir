// DEFINE: %{check} = kiln-run %s --check-bounds
// DEFINE: %{access} = %{check} -e access --input=3x8xf32=1

// RUN: %{access} --input=i64=2 --input=i64=4 --input=i64=3
// RUN: not %{access} --input=i64=3 --input=i64=4 --input=i64=3 2>&1 | FileCheck %s --check-prefix=ROW
// RUN: not %{access} --input=i64=-4294967296 --input=i64=4 --input=i64=3 2>&1 | FileCheck %s --check-prefix=FAR
// RUN: not %{access} --input=i64=0 --input=i64=5 --input=i64=3 2>&1 | FileCheck %s --check-prefix=LANES
// RUN: not %{access} --input=i64=0 --input=i64=4 --input=i64=4 2>&1 | FileCheck %s --check-prefix=SHARED
func.func @access(%m: memref<?x8xf32>, %row: index, %column: index, %slot: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1)
      workgroup(%tile: memref<4xf32, 3>) {
    // ROW: check_bounds.mlir:[[@LINE+2]]:10: error: index 3 is out of bounds for dimension 0, of size 3
    // FAR: index -4294967296 is out of bounds
    %x = affine.load %m[symbol(%row), 0] : memref<?x8xf32>
    // LANES: check_bounds.mlir:[[@LINE+1]]:10: error: index 8 is out of bounds for dimension 1, of size 8
    %v = vector.load %m[%row, %column] : memref<?x8xf32>, vector<4xf32>
    // SHARED: check_bounds.mlir:[[@LINE+1]]:12: error: index 4 is out of bounds for dimension 0, of size 4
    %old = memref.atomic_rmw addf %x, %tile[%slot] : (f32, memref<4xf32, 3>) -> f32
    // A transfer that pads is never out of bounds.
    %w = vector.transfer_read %m[%row, %column], %x : memref<?x8xf32>, vector<16xf32>
    %both = vector.shuffle %v, %w [0, 19] : vector<4xf32>, vector<16xf32>
    vector.store %both, %m[%t, %t] : memref<?x8xf32>, vector<2xf32>
    gpu.terminator
  }
  return
}

// RUN: %{check} -e window --input=8xf32=1 --input=i64=1
// RUN: not %{check} -e window --input=8xf32=1 --input=i64=2 2>&1 | FileCheck %s --check-prefix=WINDOW
func.func @window(%m: memref<8xf32>, %first: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    // WINDOW: check_bounds.mlir:[[@LINE+1]]:13: error: index 8 is out of bounds for dimension 0, of size 8
    %part = memref.subview %m[%first] [4] [2] : memref<8xf32> to memref<4xf32, strided<[2], offset: ?>>
    %x = memref.load %part[%t] : memref<4xf32, strided<[2], offset: ?>>
    memref.store %x, %m[%t] : memref<8xf32>
    gpu.terminator
  }
  return
}

// RUN: %{check} -e gather --input='3xf32=1 2 3' --input='2xi32=2 0' --expected-output='2xf32=3 1'
// RUN: not %{check} -e gather --input=3xf32=1 --input='2xi32=2 7' 2>&1 | FileCheck %s --check-prefix=GATHER
func.func @gather(%table: tensor<?xf32>, %at: tensor<2xi32>) -> tensor<2xf32> {
  %empty = tensor.empty() : tensor<2xf32>
  %r = linalg.map ins(%at : tensor<2xi32>) outs(%empty : tensor<2xf32>) (%word: i32, %unused: f32) {
    %i = arith.index_cast %word : i32 to index
    // GATHER: check_bounds.mlir:[[@LINE+1]]:10: error: index 7 is out of bounds for dimension 0, of size 3
    %x = tensor.extract %table[%i] : tensor<?xf32>
    linalg.yield %x : f32
  }
  return %r : tensor<2xf32>
}
