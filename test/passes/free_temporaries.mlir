// RUN: kiln-opt %s --kiln-free-temporaries | FileCheck %s

// CHECK: %[[LOCAL:.*]] = memref.alloc()
// CHECK: call @kiln_context_begin_loop
// CHECK: scf.for
// CHECK: call @kiln_context_add_temporary
// CHECK: call @kiln_context_end_turn
// CHECK-NEXT: scf.yield
// CHECK-NEXT: }
// CHECK-DAG: memref.dealloc %[[LOCAL]] :
// CHECK-DAG: call @kiln_context_end_loop
// CHECK-NOT: memref.dealloc
func.func @f(%x: memref<4xf32>, %n: index) -> memref<4xf32> {
  %local = memref.alloc() {alignment = 64} : memref<4xf32>
  %r = scf.for %i = %n to %n step %n iter_args(%old = %x) -> memref<4xf32> {
    %fresh = memref.alloc() {alignment = 64} : memref<4xf32>
    memref.copy %local, %fresh : memref<4xf32> to memref<4xf32>
    scf.yield %fresh : memref<4xf32>
  }
  return %r : memref<4xf32>
}
