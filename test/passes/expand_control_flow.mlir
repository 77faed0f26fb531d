// RUN: kiln-opt %s --kiln-expand-control-flow | FileCheck %s

// CHECK: arith.cmpi eq
// CHECK: %[[IS:.*]] = arith.cmpi ult
// CHECK-NEXT: scf.if %[[IS]] -> (index)
// CHECK-COUNT-2: scf.for
// CHECK-NOT: scf.parallel
gpu.module @kernels {
  gpu.func @k(%n: index, %m: memref<?x?xindex>) kernel {
    %r = scf.index_switch %n -> index
    case 2 { scf.yield %n : index }
    default {
      %t = gpu.thread_id x
      scf.yield %t : index
    }
    scf.parallel (%i, %j) = (%r, %r) to (%n, %n) step (%n, %n) {
      memref.store %r, %m[%i, %j] : memref<?x?xindex>
    }
    gpu.return
  }
}
