// An index past 32 bits works, or is refused by name.
// RUN: %python -m against_numpy %s

// DEFINE: %{square} = env KILN_DEVICE_MASK=i64 kiln-run %s -e square --input=i32=0
// RUN: %{square} --input=i64=46340 --expected-output=i32=2147
// RUN: not %{square} --input=i64=46341 2>&1 | FileCheck %s --check-prefixes=PRODUCT,WIDE
// RUN: not %{square} --input=i64=4294967298 2>&1 | FileCheck %s --check-prefix=WIDE
// RUN: sed 's/1000000 : index/10000000000 : index/' %s | not env KILN_DEVICE_MASK=i64 kiln-run - -e square --emit=spv 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WIDE

// INPUT: n = 3000000
// NUMPY: 9000000
func.func @square(%o: memref<i32>, %n: index) -> i32 {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %million = arith.constant 1000000 : index
    // PRODUCT: wide_indices.mlir:[[@LINE+2]]
    // WIDE: an index needs more than 32 bits, and the device has no i64
    %square = index.mul %n, %n
    %millions = arith.divsi %square, %million : index
    %word = arith.index_cast %millions : index to i32
    memref.store %word, %o[] : memref<i32>
    gpu.terminator
  }
  %r = memref.load %o[] : memref<i32>
  return %r : i32
}

// INPUT: n = 2**40 + 5
// NUMPY: x + n
func.func @captured(%x: tensor<4xi64>, %n: index) -> tensor<4xi64> {
  %r = linalg.map ins(%x : tensor<4xi64>) outs(%x : tensor<4xi64>) (%a: i64, %unused: i64) {
    %long = arith.index_cast %n : index to i64
    %sum = arith.addi %a, %long : i64
    linalg.yield %sum : i64
  }
  return %r : tensor<4xi64>
}

// NUMPY: x[np.arange(5000) * 1000003 % 997]
func.func @hashed(%x: tensor<997xi32>) -> tensor<5000xi32> {
  %empty = tensor.empty() : tensor<5000xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> ((i * 1000003) mod 997)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<997xi32>) outs(%empty : tensor<5000xi32>) {
  ^bb0(%a: i32, %unused: i32):
    linalg.yield %a : i32
  } -> tensor<5000xi32>
  return %r : tensor<5000xi32>
}

// RUN: kiln-run %s -e repeated --input=1xi8=7 --input=i64=2147483647 --expected-output=1xi8=-1
// RUN: not kiln-run %s -e repeated --input=1xi8=7 --input=i64=4294967297 2>&1 | FileCheck %s --check-prefix=REACH
// REACH: a kernel's memref must end within 2^31 elements of its allocation's start, with sizes and strides below 2^31
func.func @repeated(%m: memref<1xi8>, %n: index) {
  %c1 = arith.constant 1 : index
  %view = memref.reinterpret_cast %m to offset: [0], sizes: [%n], strides: [%n] : memref<1xi8> to memref<?xi8, strided<[?]>>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %size = memref.dim %view, %t : memref<?xi8, strided<[?]>>
    %byte = arith.index_cast %size : index to i8
    memref.store %byte, %m[%t] : memref<1xi8>
    gpu.terminator
  }
  return
}
