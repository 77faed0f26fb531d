// RUN: kiln-opt %s --kiln-check-overflow | FileCheck %s

// CHECK: arith.muli
// CHECK-NEXT: arith.addi
// CHECK: cf.assert
gpu.module @kernels {
  gpu.func @k(%n: index) kernel {
    %t = gpu.thread_id x upper_bound 64
    %small = arith.muli %t, %t : index
    %any = arith.addi %small, %n : index
    gpu.return
  }
}
