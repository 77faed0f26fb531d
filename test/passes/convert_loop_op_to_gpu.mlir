// RUN: kiln-opt %s --convert-loop-op-to-gpu="gpu-num-workgroups=4 gpu-workgroup-size=32" --verify-diagnostics | FileCheck %s
// RUN: kiln-opt %s --convert-loop-op-to-gpu="gpu-num-workgroups=2,3 gpu-workgroup-size=8,4" -o %t.pass
// RUN: FileCheck %s --check-prefix=TWO < %t.pass
// RUN: kiln-opt %s -convert-loop-op-to-gpu -gpu-num-workgroups=2,3 -gpu-workgroup-size=8 -gpu-workgroup-size=4 | diff - %t.pass
// RUN: not kiln-opt %s --convert-loop-op-to-gpu=gpu-workgroup-size=8,0 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: gpu-workgroup-size takes up to three numbers from 1 to

// CHECK-LABEL: @store_between
// CHECK: gpu.launch blocks(%[[BX:[^,]*]], {{.*}}) in ({{.*}}) threads(%[[TX:[^,]*]],
// CHECK: scf.for %{{.*}} = %[[BX]] to %{{.*}} step %c4
// CHECK:   scf.if
// CHECK-NEXT: memref.store
// CHECK:   gpu.barrier
// CHECK:   scf.for %{{.*}} = %[[TX]] to %{{.*}} step %c32
// CHECK-NOT: gpu.barrier
// CHECK: gpu.terminator
func.func @store_between(%a: memref<10x100xf32>, %x: f32) {
  affine.for %i = 0 to 10 {
    affine.store %x, %a[%i, 0] : memref<10x100xf32>
    affine.for %j = 1 to 100 {
      %first = affine.load %a[%i, 0] : memref<10x100xf32>
      affine.store %first, %a[%i, %j] : memref<10x100xf32>
    }
  }
  return
}

// The inner loop of each level gets x.
// TWO-LABEL: @tiles
// TWO: gpu.launch blocks(%[[BX:[^,]*]], %[[BY:[^,]*]], {{.*}}) in ({{.*}}) threads(%[[TX:[^,]*]], %[[TY:[^,]*]],
// TWO: scf.for %{{.*}} = %[[BY]] to %{{.*}} step %c3
// TWO: scf.for %{{.*}} = %[[BX]] to %{{.*}} step %c2
// TWO: scf.for %{{.*}} = %[[TY]] to %{{.*}} step %c4
// TWO: scf.for %{{.*}} = %[[TX]] to %{{.*}} step %c8
// TWO-NOT: gpu.barrier
func.func @tiles(%a: memref<50x50xf32>, %x: f32) {
  affine.for %i = 0 to 5 {
    affine.for %j = 0 to 5 {
      affine.for %ii = 0 to 10 {
        affine.for %jj = 0 to 10 {
          affine.store %x, %a[%i * 10 + %ii, %j * 10 + %jj] : memref<50x50xf32>
        }
      }
    }
  }
  return
}

// CHECK-LABEL: @tiles_that_overlap
// CHECK-NOT: gpu.launch
func.func @tiles_that_overlap(%a: memref<51xf32>, %x: f32) {
  // expected-remark @below {{this loop may carry a dependence}}
  affine.for %i = 0 to 5 {
    affine.for %ii = 0 to 11 {
      affine.store %x, %a[%i * 10 + %ii] : memref<51xf32>
    }
  }
  return
}
