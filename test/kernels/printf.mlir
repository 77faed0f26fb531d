// RUN: kiln-run %s | FileCheck %s --match-full-lines

// CHECK: 1
// CHECK-DAG: thread 0 of 3
// CHECK-DAG: thread 1 of 3
// CHECK-DAG: thread 2 of 3
// CHECK-NEXT: 2
// CHECK-NEXT: -7 4294967289 fffffff9 -1099511627776 A 1 100%
// CHECK-NEXT: 1.500000 -2.50e-01 0.1000000000000000 [ 3]
// CHECK-NEXT: 3
func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  vector.print %c1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    gpu.printf "thread %d of %lld\n", %t, %sx : index, index
    gpu.terminator
  }
  vector.print %c2 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %byte = arith.constant -7 : i8
    %word = arith.constant -7 : i32
    %long = arith.constant -1099511627776 : i64
    %letter = arith.constant 65 : i16
    %flag = arith.constant true
    gpu.printf "%d %u %x %ld %c %d 100%%\n", %byte, %word, %word, %long, %letter, %flag : i8, i32, i32, i64, i16, i1
    %half = arith.constant 1.5 : f16
    %single = arith.constant -0.25 : f32
    %double = arith.constant 0.1 : f64
    %brain = arith.constant 3.0 : bf16
    gpu.printf "%f %.2e %.16f [%2g]\n", %half, %single, %double, %brain : f16, f32, f64, bf16
    gpu.terminator
  }
  vector.print %c3 : index
  return
}
