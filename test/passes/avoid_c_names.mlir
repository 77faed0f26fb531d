// RUN: kiln-opt %s --kiln-avoid-c-names | FileCheck %s
// RUN: kiln-run %s -e exp --input=f64=0 --expected-output=f64=1 --timeout=60
// RUN: kiln-run %s -e erf --input=f64=0 --expected-output=f64=0
// RUN: kiln-opt %s --emit=llvm | kiln-run - -e erf --input=f64=0 --expected-output=f64=0
// RUN: kiln-run %s -O2 --input=i32=-3 --input=f64=1 --expected-output=i32=4 --expected-output=f64=0

// CHECK: memref.global "private" @log.own
memref.global "private" @log : memref<i32> = dense<7>

// CHECK: func.func private @fabs(
func.func private @fabs(f64) -> f64

// CHECK: func.func @exp.own(
func.func @exp(%x: f64) -> f64 {
  %r = math.exp %x : f64
  return %r : f64
}

func.func @erf(%x: f64) -> f64 {
  %r = math.erf %x : f64
  return %r : f64
}

func.func @abs(%x: i32) -> i32 {
  %global = memref.get_global @log : memref<i32>
  %seven = memref.load %global[] : memref<i32>
  %r = arith.addi %x, %seven : i32
  return %r : i32
}

// CHECK: func.func @main(
// CHECK: call @abs.own(
// CHECK: call @fabs(
func.func @main(%x: i32, %y: f64) -> (i32, f64) {
  %r = call @abs(%x) : (i32) -> i32
  %size = call @fabs(%y) : (f64) -> f64
  %s = math.log %size : f64
  return %r, %s : i32, f64
}
