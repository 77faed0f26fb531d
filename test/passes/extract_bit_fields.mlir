// RUN: kiln-opt %s --kiln-extract-bit-fields | FileCheck %s --implicit-check-not=spirv.BitField

// CHECK-COUNT-2: spirv.BitFieldUExtract
// CHECK: arith.remui
// CHECK: spirv.BitFieldSExtract
// CHECK-NEXT: arith.extsi %arg1
gpu.module @kernels {
  gpu.func @k(%wide: i64, %byte: i8) kernel {
    %one = arith.constant 1 : i64
    %three = arith.constant 3 : i64
    %0 = arith.andi %wide, %one : i64
    %1 = arith.trunci %wide : i64 to i1
    %2 = arith.remui %wide, %three : i64
    %sum = arith.addi %byte, %byte : i8
    %3 = arith.extsi %sum : i8 to i32
    %4 = arith.extsi %byte : i8 to i32
    gpu.return
  }
}
