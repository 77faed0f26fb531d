// RUN: kiln-opt %s --kiln-form-dispatches | FileCheck %s

// A fill joins its reduction, and equal groups share a function.
// CHECK-COUNT-2: call @[[NAME:[a-z_0-9]+]](
// CHECK: func.func private @[[NAME]]({{.*}}kiln.dispatch
// CHECK: linalg.fill
// CHECK-NEXT: linalg.reduce
// CHECK-NOT: func.func
func.func @f(%x: memref<4x8xf32>, %y: memref<4x8xf32>) -> (memref<4xf32>, memref<4xf32>) {
  %zero = arith.constant 0.0 : f32
  %s = memref.alloc() : memref<4xf32>
  %t = memref.alloc() : memref<4xf32>
  linalg.fill ins(%zero : f32) outs(%s : memref<4xf32>)
  linalg.reduce { arith.addf } ins(%x : memref<4x8xf32>) outs(%s : memref<4xf32>) dimensions = [1]
  linalg.fill ins(%zero : f32) outs(%t : memref<4xf32>)
  linalg.reduce { arith.addf } ins(%y : memref<4x8xf32>) outs(%t : memref<4xf32>) dimensions = [1]
  return %s, %t : memref<4xf32>, memref<4xf32>
}
