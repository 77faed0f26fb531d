// RUN: kiln-opt %s --convert-loops-to-gpu --verify-diagnostics | FileCheck %s
// RUN: kiln-opt %s --convert-loops-to-gpu="gpu-block-dims=2 gpu-thread-dims=1" -o %t.pass
// RUN: FileCheck %s --check-prefix=DEEP < %t.pass
// RUN: kiln-opt %s -convert-loops-to-gpu -gpu-block-dims=2 -gpu-thread-dims 1 | diff - %t.pass
// RUN: kiln-opt %s --pass-pipeline="builtin.module(func.func(convert-loops-to-gpu{gpu-block-dims=2}))" | diff - %t.pass
// RUN: kiln-opt %s --convert-loops-to-gpu=assume-parallel | FileCheck %s --check-prefix=ASSUME
// RUN: kiln-opt %s --convert-loops-to-gpu --assume-parallel | FileCheck %s --check-prefix=ASSUME
// RUN: not kiln-opt %s --convert-loops-to-gpu --gpu-block-dims=4 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: gpu-block-dims takes a number from 0 to 3, not '4'

// The last step of %i is partial, and %k stays a loop.
// CHECK-LABEL: @three_deep
// CHECK: gpu.launch blocks({{.*}}) in (%{{.*}} = %c5, %{{.*}} = %c1{{.*}}, %{{.*}} = %c1{{.*}}) threads({{.*}}) in (%{{.*}} = %c32{{.*}}, %{{.*}} = %c1
// CHECK: scf.for
// CHECK-NOT: scf.for
// CHECK: gpu.terminator
// DEEP-LABEL: @three_deep
// DEEP: gpu.launch blocks({{.*}}) in (%{{.*}} = %c5, %{{.*}} = %c32{{.*}}, %{{.*}} = %c1{{.*}}) threads({{.*}}) in (%{{.*}} = %c7
// DEEP-NOT: scf.for
// DEEP: gpu.terminator
func.func @three_deep(%a: memref<9x32x7xf32>, %x: f32) {
  affine.for %i = 0 to 9 step 2 {
    affine.for %j = 0 to 32 {
      affine.for %k = 0 to 7 {
        affine.store %x, %a[%i, %j, %k] : memref<9x32x7xf32>
      }
    }
  }
  return
}

// The first nest stays as it was written, and the second is still mapped.
// CHECK-LABEL: @one_of_two
// CHECK: affine.for
// CHECK-NEXT: affine.for
// CHECK: gpu.launch
// ASSUME-LABEL: @one_of_two
// ASSUME-COUNT-2: gpu.launch
func.func @one_of_two(%a: memref<8x8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    // expected-remark @below {{the nest stays on the host: this loop may carry a dependence from the write}}
    affine.for %j = 1 to 8 {
      %left = affine.load %a[%i, %j - 1] : memref<8x8xf32>
      affine.store %left, %a[%i, %j] : memref<8x8xf32>
    }
  }
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      affine.store %x, %a[%i, %j] : memref<8x8xf32>
    }
  }
  return
}

// CHECK-LABEL: @refused
// CHECK-NOT: gpu.launch
// ASSUME-LABEL: @refused
// ASSUME-NOT: gpu.launch
func.func @refused(%a: memref<8x8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    // expected-remark @below {{this loop carries a reduction}}
    %sum = affine.for %j = 0 to 8 iter_args(%s = %x) -> f32 {
      %next = arith.addf %s, %x : f32
      affine.store %next, %a[%i, %j] : memref<8x8xf32>
      affine.yield %next : f32
    }
  }
  // expected-remark @below {{ends a perfect nest of depth 1, and the mapping needs 2}}
  affine.for %i = 0 to 8 {
    affine.store %x, %a[%i, 0] : memref<8x8xf32>
  }
  // expected-remark @below {{holds the 'vector.print'}}
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      vector.print %j : index
    }
  }
  return
}
