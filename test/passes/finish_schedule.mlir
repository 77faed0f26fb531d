// RUN: kiln-opt %s --kiln-finish-schedule | FileCheck %s

// CHECK: gpu.launch
// CHECK-NEXT: %[[TILE:.*]] = memref.alloc() : memref<4x8xf32, #gpu.address_space<workgroup>>
// CHECK: scf.for %{{.*}} to %c32
// CHECK: memref.store %{{.*}}, %[[TILE]]
// CHECK-NEXT: }
// CHECK-NEXT: gpu.barrier
// CHECK-NEXT: gpu.terminator
!bytes = memref<128xi8, #gpu.address_space<workgroup>>
!tile = memref<4x8xf32, #gpu.address_space<workgroup>>
func.func @promoted(%x: f32, %n: index) {
  %c0 = arith.constant 0 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %bytes = memref.alloc() : !bytes
    %tile = memref.view %bytes[%c0][] : !bytes to !tile
    linalg.fill ins(%x : f32) outs(%tile : !tile)
    memref.dealloc %bytes : !bytes
    gpu.terminator
  }
  return
}
