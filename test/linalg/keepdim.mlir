// RUN: %python -m against_numpy %s
// RUN: kiln-run %s -e row_sums --emit=gpu | FileCheck %s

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
