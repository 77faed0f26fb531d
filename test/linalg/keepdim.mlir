// RUN: %python -m against_numpy %s
// RUN: kiln-run %s -e row_sums --emit=gpu | FileCheck %s
// RUN: kiln-run %s -e on_memrefs --emit=gpu | FileCheck %s
// RUN: %python -m against_numpy %s -- --target=cpu

// A row's threads share the work, so they meet at a barrier.
// CHECK: gpu.barrier

// NUMPY: x.sum(1, keepdims=True)
func.func @row_sums(%x: tensor<3x4096xi32>) -> tensor<3x1xi32> {
  %zeros = arith.constant dense<0> : tensor<3x1xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, 0)>],
                       iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<3x4096xi32>) outs(%zeros : tensor<3x1xi32>) {
  ^bb0(%a: i32, %sum: i32):
    %s = arith.addi %a, %sum : i32
    linalg.yield %s : i32
  } -> tensor<3x1xi32>
  return %r : tensor<3x1xi32>
}

#all = affine_map<(i, j, k) -> (i, j, k)>

// NUMPY: (x * x).sum(1, keepdims=True) + np.arange(5) + 7
func.func @on_memrefs(%x: memref<3x700x5xi32>, %o: memref<3x1x5xi32>) {
  %seven = arith.constant 7 : i32
  linalg.fill ins(%seven : i32) outs(%o : memref<3x1x5xi32>)
  linalg.generic {indexing_maps = [#all, #all, affine_map<(i, j, k) -> (i, 0, k)>], iterator_types = ["parallel", "reduction", "parallel"]}
      ins(%x, %x : memref<3x700x5xi32>, memref<3x700x5xi32>) outs(%o : memref<3x1x5xi32>) {
  ^bb0(%a: i32, %b: i32, %sum: i32):
    %p = arith.muli %a, %b : i32
    %s = arith.addi %p, %sum : i32
    linalg.yield %s : i32
  }
  linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel", "parallel"]} outs(%o : memref<3x1x5xi32>) {
  ^bb0(%sum: i32):
    %j = linalg.index 1 : index
    %k = linalg.index 2 : index
    %place = arith.addi %j, %k : index
    %word = arith.index_cast %place : index to i32
    %s = arith.addi %sum, %word : i32
    linalg.yield %s : i32
  }
  return
}

// Index 0 of a longer dimension leaves the other elements as they were.
// NUMPY: np.stack([1 + x.sum(1), np.ones(3)], 1)
func.func @first_column(%x: tensor<3x64xi32>) -> tensor<3x2xi32> {
  %ones = arith.constant dense<1> : tensor<3x2xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, 0)>],
                       iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<3x64xi32>) outs(%ones : tensor<3x2xi32>) {
  ^bb0(%a: i32, %sum: i32):
    %s = arith.addi %a, %sum : i32
    linalg.yield %s : i32
  } -> tensor<3x2xi32>
  return %r : tensor<3x2xi32>
}
