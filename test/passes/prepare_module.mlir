// RUN: kiln-opt %s --kiln-prepare-module | FileCheck %s

// CHECK-NOT: module @app
// CHECK: func.func @f(%{{.*}}: tensor<4xf32> {bufferization.writable = false})
// CHECK-NOT: transform.
module @app {
  func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
    return %x : tensor<4xf32>
  }
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.yield
  }
}
