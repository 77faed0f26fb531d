// RUN: kiln-opt %s --kiln-outline-loops | FileCheck %s
// RUN: %python -m against_numpy %s -- --target=cpu

!m = memref<3x?xf32>

// Equal ops share a function. A constant moves into it, and any other value is passed.
// CHECK-LABEL: func.func @many
// CHECK-SAME: %[[S:[a-z0-9]+]]: f32
// CHECK-NOT: linalg.
// CHECK: call @[[ADD:add[a-z0-9_]*]](
// CHECK-NEXT: call @fill{{.*}}(%[[S]], %{{[a-z0-9]+}})
// CHECK: call @[[ADD]](
// CHECK: call @fill{{[a-z0-9_]*}}(%{{[a-z0-9]+}})
// CHECK-NOT: linalg.
// CHECK: return
// INPUT: x = rand(3, 7); s = np.float32(0.5); t = np.zeros((3, 7)); o = np.zeros((3, 7))
// NUMPY: 12 * x
func.func @many(%x: memref<3x?xf32>, %s: f32, %t: memref<3x?xf32>, %o: memref<3x?xf32>) {
  %two = arith.constant 2.0 : f32
  linalg.add ins(%x, %o : !m, !m) outs(%t : !m)
  linalg.fill ins(%s : f32) outs(%o : !m)
  linalg.mul ins(%t, %o : !m, !m) outs(%t : !m)
  linalg.add ins(%t, %x : !m, !m) outs(%o : !m)
  linalg.add ins(%x, %o : !m, !m) outs(%t : !m)
  linalg.fill ins(%two : f32) outs(%o : !m)
  linalg.mul ins(%t, %o : !m, !m) outs(%t : !m)
  linalg.add ins(%t, %x : !m, !m) outs(%o : !m)
  linalg.add ins(%x, %o : !m, !m) outs(%t : !m)
  linalg.fill ins(%s : f32) outs(%o : !m)
  linalg.mul ins(%t, %o : !m, !m) outs(%t : !m)
  linalg.add ins(%t, %x : !m, !m) outs(%o : !m)
  linalg.add ins(%x, %o : !m, !m) outs(%t : !m)
  linalg.fill ins(%two : f32) outs(%o : !m)
  linalg.mul ins(%t, %o : !m, !m) outs(%t : !m)
  linalg.add ins(%t, %x : !m, !m) outs(%o : !m)
  return
}

// CHECK-LABEL: func.func @few
// CHECK-NEXT: linalg.add
// INPUT: x = rand(3, 7); o = np.zeros((3, 7))
// NUMPY: x + x
func.func @few(%x: memref<3x?xf32>, %o: memref<3x?xf32>) {
  linalg.add ins(%x, %x : !m, !m) outs(%o : !m)
  return
}
