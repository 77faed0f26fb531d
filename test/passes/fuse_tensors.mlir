// RUN: kiln-opt %s --kiln-fuse-tensors | FileCheck %s

// The product stays one, and all that follows it becomes one op.
// CHECK: linalg.fill
// CHECK-NEXT: linalg.matmul
// CHECK: linalg.generic
// CHECK: arith.mulf
// CHECK-NEXT: math.exp
// CHECK-NOT: linalg.generic
!t = tensor<8x8xf32>
func.func @f(%a: !t, %scale: f32) -> !t {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : !t
  %z = linalg.fill ins(%zero : f32) outs(%e : !t) -> !t
  %scales = tensor.splat %scale : !t
  %p = linalg.matmul ins(%a, %a : !t, !t) outs(%z : !t) -> !t
  %s = arith.mulf %p, %scales : !t
  %r = math.exp %s : !t
  return %r : !t
}
