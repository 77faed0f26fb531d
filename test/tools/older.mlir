// RUN: kiln-run %s 2> %t.notes | FileCheck %s
// RUN: FileCheck %s --check-prefix=NOTE < %t.notes
// NOTE: older.mlir: note: read in an older MLIR syntax; kiln-opt --upgrade prints it in today's

// The upgraded file keeps its comments, so it checks itself, and needs no note.
// RUN: kiln-opt %s --upgrade > %t.mlir
// RUN: kiln-run %t.mlir 2>&1 | FileCheck %t.mlir --implicit-check-not=note

// RUN: sed 's/[[]%%c1[]]/[%%oops]/' %s | not kiln-run - 2>&1 | FileCheck %s --check-prefix=ERROR

func @main() {
  %c1 = constant 1 : index
  %x = constant 1.5 : f32
  %m = alloc() : memref<2xf32>
  %d = memref_cast %m : memref<2xf32> to memref<?xf32>
  call @fillResource1DFloat(%d, %x) : (memref<?xf32>, f32) -> ()
  %y = addf %x, %x : f32
  // ERROR: <stdin>:[[@LINE+1]]:{{[0-9]+}}: error: use of undeclared SSA value name
  store %y, %m[%c1] : memref<2xf32>
  %u = memref_cast %m : memref<2xf32> to memref<*xf32>
  // CHECK: [1.5, 3]
  call @print_memref_f32(%u) : (memref<*xf32>) -> ()
  return
}
func @fillResource1DFloat(memref<?xf32>, f32)
func @print_memref_f32(memref<*xf32>)
