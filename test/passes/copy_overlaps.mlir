// RUN: kiln-opt %s --kiln-copy-overlaps | FileCheck %s

// CHECK-LABEL: @may_overlap
// CHECK: %[[IN:.*]] = scf.if %[[OVERLAPS:.*]] -> (memref<?xf32, strided<[2], offset: 3>>)
// CHECK: memref.copy %arg0
// CHECK: linalg.copy ins(%[[IN]]
// CHECK: scf.if %[[OVERLAPS]]
// CHECK-NEXT: memref.dealloc %[[IN]]
func.func @may_overlap(%a: memref<?xf32, strided<[2], offset: 3>>, %b: memref<?xf32>) {
  linalg.copy ins(%a : memref<?xf32, strided<[2], offset: 3>>) outs(%b : memref<?xf32>)
  return
}

// CHECK-LABEL: @needs_no_test
// CHECK-NOT: scf.if
func.func @needs_no_test(%a: memref<8xf32>) {
  %new = memref.alloc() : memref<8xf32>
  linalg.add ins(%a, %new : memref<8xf32>, memref<8xf32>) outs(%new : memref<8xf32>)
  return
}
