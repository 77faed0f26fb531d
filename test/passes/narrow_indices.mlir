// RUN: kiln-opt %s --kiln-narrow-indices | FileCheck %s

// CHECK: %[[SCALED:.*]] = arith.muli {{.*}} : i32
// CHECK: arith.remui %[[SCALED]], {{.*}} : i32
// CHECK: arith.muli {{.*}} : index
// CHECK: arith.addi {{.*}} : index
gpu.module @kernels {
  gpu.func @k(%n: index) kernel {
    %t = gpu.thread_id x upper_bound 1024
    %million = arith.constant 1000000 : index
    %scaled = arith.muli %t, %million : index
    %rest = arith.remsi %scaled, %million : index
    %large = arith.muli %scaled, %million : index
    %any = arith.addi %rest, %n : index
    gpu.return
  }
}
