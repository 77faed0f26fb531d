// RUN: kiln-opt %s --pass-pipeline='gpu.module(kiln-structure-kernels)' | FileCheck %s

// CHECK: gpu.func @k
// CHECK-NEXT: scf.if
// CHECK-NEXT: memref.store
// CHECK-NOT: {{cf.cond_br|call}}
gpu.module @kernels {
  gpu.func @k(%p: i1, %m: memref<f32>, %v: f32) kernel {
    cf.cond_br %p, ^store, ^done
  ^store:
    func.call @put(%m, %v) : (memref<f32>, f32) -> ()
    cf.br ^done
  ^done:
    gpu.return
  }

  func.func private @put(%m: memref<f32>, %v: f32) {
    memref.store %v, %m[] : memref<f32>
    return
  }
}
