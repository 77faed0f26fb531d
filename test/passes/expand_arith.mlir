// RUN: kiln-opt %s --kiln-expand-arith | FileCheck %s

// CHECK: arith.floordivsi
// CHECK-NEXT: arith.divsi
// CHECK-NEXT: arith.muli
// CHECK-NEXT: arith.subi
// CHECK-COUNT-2: arith.extsi
// CHECK-NEXT: arith.cmpi slt, {{.*}} : i32
gpu.module @kernels {
  gpu.func @k(%a: index, %b: index, %p: i1) kernel {
    %q = index.floordivs %a, %b
    %r = arith.remsi %a, %b : index
    %s = arith.cmpi slt, %p, %p : i1
    gpu.return
  }
}
