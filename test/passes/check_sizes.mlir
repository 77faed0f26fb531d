// Each function runs with sizes that fit, and is refused with others, on both targets.
// DEFINE: %{args} =
// DEFINE: %{case} =
// DEFINE: %{runs} = kiln-run %s %{args} && kiln-run %s --target=cpu %{args}
// DEFINE: %{fails_on_cpu} = not kiln-run %s --target=cpu %{args} 2>&1 | FileCheck %s --check-prefix=%{case}
// DEFINE: %{fails} = %{fails_on_cpu} && not kiln-run %s %{args} 2>&1 | FileCheck %s --check-prefix=%{case}

// REDEFINE: %{args} = -e product --input=2x3xf32=1 --input=3x4xf32=2 --input=2x4xf32=0 --expected-output=2x4xf32=6
// RUN: %{runs}
// REDEFINE: %{args} = -e product --input=2x3xf32=1 --input=2x4xf32=2 --input=2x4xf32=0
// REDEFINE: %{case} = PRODUCT
// RUN: %{fails_on_cpu}
// RUN: not kiln-run %s %{args}
func.func @product(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  // PRODUCT: check_sizes.mlir:[[@LINE+1]]:8: error: {{.*}} got the size 2 in dimension 0 of operand 1, but needs 3
  %r = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// REDEFINE: %{args} = -e window --input=7xf32=1 --input=3xf32=1 --input=4xf32=0 --expected-output=4xf32=3
// RUN: %{runs}
// REDEFINE: %{args} = -e window --input=5xf32=1 --input=3xf32=1 --input=4xf32=0
// REDEFINE: %{case} = WINDOW
// RUN: %{fails_on_cpu}
// RUN: not kiln-run %s %{args}
// WINDOW: got the size 5 in dimension 0 of operand 0, but needs at least 6
func.func @window(%x: memref<?xf32>, %filter: memref<?xf32>, %o: memref<?xf32>) {
  linalg.conv_1d ins(%x, %filter : memref<?xf32>, memref<?xf32>) outs(%o : memref<?xf32>)
  return
}

// REDEFINE: %{args} = -e slice --input=8xf32=1 --input=i64=5 --expected-output=3xf32=1
// RUN: %{runs}
// REDEFINE: %{args} = -e slice --input=8xf32=1 --input=i64=6
// REDEFINE: %{case} = SLICE
// RUN: %{fails}
func.func @slice(%x: tensor<?xf32>, %at: index) -> tensor<3xf32> {
  // SLICE: check_sizes.mlir:[[@LINE+1]]:8: error: index 8 is out of bounds for dimension 0, of size 8
  %r = tensor.extract_slice %x[%at] [3] [1] : tensor<?xf32> to tensor<3xf32>
  return %r : tensor<3xf32>
}

// REDEFINE: %{args} = -e copy --input=4xf32=1 --input=4xf32=0 --expected-output=4xf32=1
// RUN: %{runs}
// REDEFINE: %{args} = -e copy --input=400xf32=1 --input=4xf32=0
// REDEFINE: %{case} = COPY
// RUN: %{fails}
// COPY: 'memref.copy' got the size 400 in dimension 0 of operand 0, but needs 4
func.func @copy(%x: memref<?xf32>, %o: memref<?xf32>) {
  memref.copy %x, %o : memref<?xf32> to memref<?xf32>
  return
}

// REDEFINE: %{args} = -e cast --input=4xf32=1 --expected-output=4xf32=1
// RUN: %{runs}
// REDEFINE: %{args} = -e cast --input=3xf32=1
// REDEFINE: %{case} = CAST
// RUN: %{fails}
// CAST: 'memref.cast' got the size 3 in dimension 0 of operand 0, but needs 4
func.func @cast(%x: tensor<?xf32>) -> tensor<4xf32> {
  %r = tensor.cast %x : tensor<?xf32> to tensor<4xf32>
  return %r : tensor<4xf32>
}

// REDEFINE: %{args} = -e expand --input=12xf32=1 --input=i64=3 --expected-output=3x4xf32=1
// RUN: %{runs}
// REDEFINE: %{args} = -e expand --input=13xf32=1 --input=i64=3
// REDEFINE: %{case} = EXPAND
// RUN: %{fails}
// EXPAND: 'memref.expand_shape' got the size 13 in dimension 0 of operand 0, but needs 12
func.func @expand(%x: tensor<?xf32>, %rows: index) -> tensor<?x4xf32> {
  %r = tensor.expand_shape %x [[0, 1]] output_shape [%rows, 4] : tensor<?xf32> into tensor<?x4xf32>
  return %r : tensor<?x4xf32>
}

// REDEFINE: %{args} = -e reshape --input=9xf32=1 --input=2xi64=3 --expected-output=3x3xf32=1
// RUN: %{runs}
// REDEFINE: %{args} = -e reshape --input=8xf32=1 --input=2xi64=3
// REDEFINE: %{case} = RESHAPE
// RUN: %{fails}
// RESHAPE: a reshape got 8 elements, but needs 9
func.func @reshape(%x: tensor<?xf32>, %shape: tensor<2xindex>) -> tensor<?x?xf32> {
  %r = tensor.reshape %x(%shape) : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// REDEFINE: %{args} = -e bytes --input=16xi8=0 --expected-output=4xf32=0
// RUN: %{runs}
// REDEFINE: %{args} = -e bytes --input=15xi8=0
// REDEFINE: %{case} = BYTES
// RUN: %{fails}
// BYTES: 'memref.view' got 15 bytes, but needs 16
func.func @bytes(%x: memref<?xi8>) -> memref<4xf32> {
  %c0 = arith.constant 0 : index
  %r = memref.view %x[%c0][] : memref<?xi8> to memref<4xf32>
  return %r : memref<4xf32>
}

// REDEFINE: %{args} = -e pack --input=7x4xf32=1 --input=2x2x4x2xf32=0 --expected-output=2x2x4x2xf32=1
// RUN: %{runs}
// REDEFINE: %{args} = -e pack --input=9x4xf32=1 --input=2x2x4x2xf32=0
// REDEFINE: %{case} = PACK
// RUN: %{fails}
// PACK: 'linalg.pack' got the size 2 in dimension 0 of operand 1, but needs 3
func.func @pack(%x: tensor<?x?xf32>, %o: tensor<?x?x4x2xf32>) -> tensor<?x?x4x2xf32> {
  %one = arith.constant 1.0 : f32
  %r = linalg.pack %x padding_value(%one : f32) inner_dims_pos = [0, 1] inner_tiles = [4, 2] into %o
      : tensor<?x?xf32> -> tensor<?x?x4x2xf32>
  return %r : tensor<?x?x4x2xf32>
}

// A view past the edge that is read only inside is an error with --check-bounds alone.
// REDEFINE: %{args} = -e overhang --input=5xf32=7 --input=i64=4 --expected-output=f32=7
// RUN: %{runs}
// REDEFINE: %{args} = -e overhang --input=5xf32=7 --input=i64=4 --check-bounds
// REDEFINE: %{case} = OVERHANG
// RUN: %{fails}
// OVERHANG: index 7 is out of bounds for dimension 0, of size 5
func.func @overhang(%x: memref<?xf32>, %at: index) -> f32 {
  %c0 = arith.constant 0 : index
  %view = memref.subview %x[%at] [4] [1] : memref<?xf32> to memref<4xf32, strided<[1], offset: ?>>
  %r = memref.load %view[%c0] : memref<4xf32, strided<[1], offset: ?>>
  return %r : f32
}

// REDEFINE: %{args} = -e host_load --input=3x5xf32=1 --input=i64=1 --check-bounds --expected-output=f32=1
// RUN: %{runs}
// REDEFINE: %{args} = -e host_load --input=3x5xf32=1 --input=i64=2 --check-bounds
// REDEFINE: %{case} = LOAD
// RUN: %{fails}
func.func @host_load(%x: memref<3x5xf32>, %at: index) -> f32 {
  // LOAD: check_sizes.mlir:[[@LINE+1]]:8: error: index 5 is out of bounds for dimension 1, of size 5
  %v = vector.load %x[%at, %at] : memref<3x5xf32>, vector<4xf32>
  %r = vector.extract %v[3] : f32 from vector<4xf32>
  return %r : f32
}
