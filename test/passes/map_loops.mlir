// RUN: kiln-opt %s --kiln-map-loops --verify-diagnostics | FileCheck %s

// The outer loop runs along memory, so it counts fastest.
// CHECK-LABEL: @column_major
// CHECK: gpu.launch blocks({{.*}}) in (%{{.*}} = %c8{{.*}}) threads({{.*}}) in (%{{.*}} = %c256
// CHECK: arith.remui
// CHECK-NEXT: %[[I:.*]] = arith.index_castui
// CHECK: arith.divui
// CHECK-NEXT: %[[J:.*]] = arith.index_castui
// CHECK: memref.store %{{.*}}[%[[J]], %[[I]]]
func.func @column_major(%a: memref<32x64xf32>, %x: f32) {
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 32 {
      affine.store %x, %a[%j, %i] : memref<32x64xf32>
    }
  }
  return
}

// Its callers settle the aliasing, and each thread loads four elements before it stores one.
// CHECK-LABEL: @settled
// CHECK-NOT: scf.if
// CHECK: gpu.launch
// CHECK-COUNT-4: memref.load
// CHECK-COUNT-4: memref.store
func.func private @settled(%a: memref<65536xf32>, %b: memref<65536xf32>) {
  affine.for %i = 0 to 65536 {
    %x = affine.load %a[%i] : memref<65536xf32>
    affine.store %x, %b[%i] : memref<65536xf32>
  }
  return
}

func.func @caller(%a: memref<65536xf32>) {
  %b = memref.alloc() : memref<65536xf32>
  call @settled(%a, %b) : (memref<65536xf32>, memref<65536xf32>) -> ()
  return
}

// CHECK-LABEL: @checked
// CHECK-COUNT-2: memref.extract_aligned_pointer_as_index
// CHECK: scf.if
// CHECK: gpu.launch
// CHECK: gpu.terminator
// CHECK: else
// CHECK-NEXT: scf.for
func.func @checked(%a: memref<256xf32>, %b: memref<256xf32>) {
  affine.for %i = 0 to 256 {
    %x = affine.load %a[%i] : memref<256xf32>
    affine.store %x, %b[%i] : memref<256xf32>
  }
  return
}

// CHECK-LABEL: @rows_of_unknown_length
// CHECK: gpu.launch
func.func @rows_of_unknown_length(%a: memref<4096xf32>, %m: index, %n: index, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %m step %c1 {
    scf.for %j = %c0 to %n step %c1 {
      %row = arith.muli %i, %n : index
      %at = arith.addi %row, %j : index
      memref.store %x, %a[%at] : memref<4096xf32>
    }
  }
  return
}

// CHECK-LABEL: @not_provable
// CHECK-NOT: gpu.launch
func.func @not_provable(%a: memref<256xf32>, %where: memref<256xi32>, %n: index, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-remark @below {{this loop stays on the host: it may carry a dependence}}
  scf.for %i = %c0 to %n step %c1 {
    %word = memref.load %where[%i] : memref<256xi32>
    %at = arith.index_cast %word : i32 to index
    memref.store %x, %a[%at] : memref<256xf32>
  }
  // expected-remark @below {{may carry a dependence}}
  scf.for %i = %c0 to %n step %c1 {
    %byte = arith.index_cast %i : index to i8
    %at = arith.index_castui %byte : i8 to index
    memref.store %x, %a[%at] : memref<256xf32>
  }
  // expected-remark @below {{may carry a dependence}}
  scf.for %i = %c0 to %n step %c1 {
    %two = vector.broadcast %x : f32 to vector<2xf32>
    vector.store %two, %a[%i] : memref<256xf32>, vector<2xf32>
  }
  return
}
