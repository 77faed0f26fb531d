// RUN: kiln-opt %s --kiln-expand-division | FileCheck %s --implicit-check-not=arith.div --implicit-check-not=arith.rem

// CHECK: arith.divf
// CHECK-COUNT-4: arith.fptoui
// CHECK: arith.divsi {{.*}} : i32
// CHECK-NEXT: arith.trunci
// CHECK-NEXT: arith.remui {{.*}} : i32
gpu.module @kernels {
  gpu.func @k(%n: i64, %d: i64, %byte: i8, %word: i32) kernel {
    %seven = arith.constant 7 : i64
    %0 = arith.remui %n, %seven : i64
    %1 = arith.divsi %n, %d : i64
    %2 = arith.divsi %byte, %byte : i8
    %3 = arith.remui %word, %word : i32
    gpu.return
  }
}
