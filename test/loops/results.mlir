// Every mapping gives what the host gives.
// RUN: kiln-run %s > %t.host
// RUN: kiln-run %s --map-loops | diff - %t.host
// RUN: kiln-run %s --pass-pipeline=convert-loops-to-gpu | diff - %t.host
// RUN: kiln-run %s --pass-pipeline='convert-loop-op-to-gpu{gpu-num-workgroups=3 gpu-workgroup-size=50}' | diff - %t.host
// No device takes this workgroup.
// RUN: kiln-run %s --pass-pipeline='convert-loop-op-to-gpu{gpu-num-workgroups=2,3 gpu-workgroup-size=40,4000}' | diff - %t.host
// RUN: kiln-opt %s --kiln-map-loops | FileCheck %s

!matrix = memref<?x?xi32>
!view = memref<?x?xi32, strided<[?, ?], offset: ?>>

// The hash needs more than 32 bits.
// CHECK-LABEL: func.func @fill
// CHECK: gpu.launch
func.func @fill(%m: !matrix) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %scale = arith.constant 2654435761 : index
  %range = arith.constant 101 : index
  %rows = memref.dim %m, %c0 : !matrix
  scf.for %i = %c0 to %rows step %c1 {
    %columns = memref.dim %m, %c1 : !matrix
    scf.for %j = %c0 to %columns step %c1 {
      %at = affine.apply affine_map<(i, j) -> (i * 977 + j)>(%i, %j)
      %hash = arith.muli %at, %scale : index
      %small = arith.remui %hash, %range : index
      %x = arith.index_cast %small : index to i32
      memref.store %x, %m[%i, %j] : !matrix
    }
  }
  return
}

func.func @print_checksum(%m: !matrix) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %factor = arith.constant 31 : i32
  %rows = memref.dim %m, %c0 : !matrix
  %columns = memref.dim %m, %c1 : !matrix
  %sum = affine.for %i = 0 to %rows iter_args(%outer = %zero) -> i32 {
    %row = affine.for %j = 0 to %columns iter_args(%inner = %outer) -> i32 {
      %x = affine.load %m[%i, %j] : !matrix
      %scaled = arith.muli %inner, %factor : i32
      %next = arith.addi %scaled, %x : i32
      affine.yield %next : i32
    }
    affine.yield %row : i32
  }
  vector.print %sum : i32
  return
}

// Called on views that are apart, that overlap, that repeat one element, and that are empty.
// CHECK-LABEL: func.func @add
// CHECK: gpu.launch
func.func @add(%from: !view, %to: !view) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %to, %c0 : !view
  %columns = memref.dim %to, %c1 : !view
  affine.for %i = 0 to %rows {
    affine.for %j = 0 to %columns {
      %x = affine.load %from[%i, %j] : !view
      %y = affine.load %to[%i, %j] : !view
      %sum = arith.addi %x, %y : i32
      affine.store %sum, %to[%i, %j] : !view
    }
  }
  return
}

// A count between the levels, a value that all read before one overwrites it, and a second nest
// that reads what other threads wrote.
// CHECK-LABEL: func.func @steps
// CHECK: gpu.barrier
func.func @steps(%a: !matrix, %b: !matrix) {
  affine.for %i = 0 to 20 {
    %count = affine.load %a[%i, 0] : !matrix
    %twice = arith.addi %count, %count : i32
    affine.store %twice, %a[%i, 0] : !matrix
    affine.for %j = 1 to 300 {
      %x = affine.load %a[%i, 0] : !matrix
      %y = affine.load %a[%i, %j] : !matrix
      %product = arith.muli %x, %y : i32
      %sum = arith.addi %product, %count : i32
      affine.store %sum, %a[%i, %j] : !matrix
    }
    affine.for %j = 0 to 300 {
      %x = affine.load %a[%i, 299 - %j] : !matrix
      affine.store %x, %b[%i, %j] : !matrix
    }
  }
  return
}

// CHECK-LABEL: func.func @triangle
// CHECK: gpu.launch
func.func @triangle(%a: !matrix) {
  affine.for %i = 0 to 100 step 3 {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      %x = affine.load %a[%j, %i] : !matrix
      affine.store %x, %a[%i, %j] : !matrix
    }
  }
  return
}

// The loop over %k runs in order inside each workgroup.
// CHECK-LABEL: func.func @tiled_product
// CHECK: gpu.launch {{.*}} threads({{.*}}) in (%{{.*}} = %c16{{.*}}, %{{.*}} = %c8
// CHECK: gpu.barrier
func.func @tiled_product(%a: !matrix, %c: !matrix) {
  affine.for %i = 0 to 30 step 8 {
    affine.for %j = 0 to 40 step 16 {
      affine.for %k = 0 to 20 step 4 {
        affine.for %jj = affine_map<(j) -> (j)>(%j) to min affine_map<(j) -> (j + 16, 40)>(%j) {
          affine.for %ii = affine_map<(i) -> (i)>(%i) to min affine_map<(i) -> (i + 8, 30)>(%i) {
            affine.for %kk = 0 to 4 {
              %x = affine.load %a[%ii, %k + %kk] : !matrix
              %y = affine.load %a[%k + %kk, %jj] : !matrix
              %old = affine.load %c[%ii, %jj] : !matrix
              %product = arith.muli %x, %y : i32
              %new = arith.addi %old, %product : i32
              affine.store %new, %c[%ii, %jj] : !matrix
            }
          }
        }
      }
    }
  }
  return
}

// CHECK-LABEL: func.func @scratch
// CHECK: gpu.launch
func.func @scratch(%a: !matrix) {
  affine.for %i = 0 to 50 {
    %row = memref.alloca() : memref<8xi32>
    affine.for %j = 0 to 8 {
      %x = affine.load %a[%i, %j] : !matrix
      affine.store %x, %row[7 - %j] : memref<8xi32>
    }
    affine.for %j = 0 to 8 {
      %x = affine.load %row[%j] : memref<8xi32>
      affine.store %x, %a[%i, %j] : !matrix
    }
  }
  return
}

func.func @view(%m: !matrix, %offset: index, %rows: index, %stride: index) -> !view {
  %c1 = arith.constant 1 : index
  %c301 = arith.constant 301 : index
  %view = memref.reinterpret_cast %m to offset: [%offset], sizes: [%rows, %c301], strides: [%stride, %c1]
      : !matrix to !view
  return %view : !view
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant 231 : index
  %columns = arith.constant 303 : index
  %a = memref.alloc(%rows, %columns) : !matrix
  %b = memref.alloc(%rows, %columns) : !matrix
  call @fill(%a) : (!matrix) -> ()
  call @fill(%b) : (!matrix) -> ()
  call @print_checksum(%a) : (!matrix) -> ()
  %in_a = call @view(%a, %c0, %rows, %columns) : (!matrix, index, index, index) -> !view
  %in_b = call @view(%b, %c0, %rows, %columns) : (!matrix, index, index, index) -> !view
  %shifted = call @view(%b, %c1, %rows, %columns) : (!matrix, index, index, index) -> !view
  %one_row = call @view(%b, %c0, %rows, %c0) : (!matrix, index, index, index) -> !view
  %empty = call @view(%b, %c0, %c0, %columns) : (!matrix, index, index, index) -> !view
  call @add(%in_a, %in_b) : (!view, !view) -> ()
  call @add(%in_b, %shifted) : (!view, !view) -> ()
  call @add(%in_a, %one_row) : (!view, !view) -> ()
  call @add(%in_a, %empty) : (!view, !view) -> ()
  call @print_checksum(%b) : (!matrix) -> ()
  call @steps(%a, %b) : (!matrix, !matrix) -> ()
  call @print_checksum(%b) : (!matrix) -> ()
  call @triangle(%a) : (!matrix) -> ()
  call @scratch(%a) : (!matrix) -> ()
  call @print_checksum(%a) : (!matrix) -> ()
  call @tiled_product(%a, %b) : (!matrix, !matrix) -> ()
  call @print_checksum(%b) : (!matrix) -> ()
  return
}
