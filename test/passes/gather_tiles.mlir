// RUN: kiln-opt %s --kiln-gather-tiles | FileCheck %s

// CHECK: linalg.generic
// CHECK-DAG: %[[INNER:.*]] = arith.remui
// CHECK-DAG: %[[OUTER:.*]] = arith.divui
// CHECK: tensor.extract %arg0[%[[OUTER]], %[[INNER]]]
func.func @f(%t: tensor<?x?xf32>, %n: index, %e: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.unpack %t inner_dims_pos = [0] inner_tiles = [%n] into %e : tensor<?x?xf32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}
