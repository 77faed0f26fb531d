// Loops that are written as parallel need no proof.
// RUN: %python -m against_numpy %s -- --map-loops
// RUN: %python -m against_numpy %s
// RUN: kiln-opt %s --kiln-map-loops 2>&1 | FileCheck %s
// Upstream's pass of this name would spread the sum in @row_sums over threads.
// RUN: %python -m against_numpy %s row_sums -- --pass-pipeline='func.func(convert-affine-for-to-gpu)'
// RUN: kiln-opt %s --convert-affine-for-to-gpu 2>&1 | grep "may carry a dependence"

// CHECK: remark: this loop stays on the host: it carries a reduction

// CHECK-LABEL: @scatter
// CHECK: gpu.launch
// CHECK-NOT: scf.parallel
// INPUT: to = rng.permutation(300)
// NUMPY: x[:, np.argsort(to)]
func.func @scatter(%x: memref<7x300xf32>, %to: memref<300xi32>, %o: memref<7x300xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant 7 : index
  %columns = arith.constant 300 : index
  scf.parallel (%i, %j) = (%c0, %c0) to (%rows, %columns) step (%c1, %c1) {
    %value = memref.load %x[%i, %j] : memref<7x300xf32>
    %word = memref.load %to[%j] : memref<300xi32>
    %at = arith.index_cast %word : i32 to index
    memref.store %value, %o[%i, %at] : memref<7x300xf32>
  }
  return
}

// CHECK-LABEL: @tiles
// CHECK: gpu.launch
// CHECK-NOT: {{scf.forall|affine.parallel}}
// NUMPY: x.T
func.func @tiles(%x: memref<16x24xi32>, %o: memref<24x16xi32>) {
  scf.forall (%i, %j) = (0, 0) to (16, 24) step (8, 8) {
    affine.parallel (%k, %l) = (0, 0) to (8, 8) {
      %row = arith.addi %i, %k : index
      %column = arith.addi %j, %l : index
      %value = memref.load %x[%row, %column] : memref<16x24xi32>
      memref.store %value, %o[%column, %row] : memref<24x16xi32>
    }
  }
  return
}

// CHECK-LABEL: @total
// CHECK: scf.parallel
// NUMPY: x.sum()
func.func @total(%x: memref<40xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = arith.constant 40 : index
  %zero = arith.constant 0 : i32
  %sum = scf.parallel (%i) = (%c0) to (%count) step (%c1) init (%zero) -> i32 {
    %value = memref.load %x[%i] : memref<40xi32>
    scf.reduce(%value : i32) {
    ^bb0(%a: i32, %b: i32):
      %c = arith.addi %a, %b : i32
      scf.reduce.return %c : i32
    }
  }
  return %sum : i32
}

// NUMPY: o + x.sum(1)
func.func @row_sums(%x: memref<4x64xi32>, %o: memref<4xi32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 64 {
      %value = affine.load %x[%i, %j] : memref<4x64xi32>
      %old = affine.load %o[%i] : memref<4xi32>
      %new = arith.addi %old, %value : i32
      affine.store %new, %o[%i] : memref<4xi32>
    }
  }
  return
}
