// A loop that isn't parallel, run as if it were, is caught in an argument and in what is printed.
// DEFINE: %{wrong} = --pass-pipeline='convert-loops-to-gpu{gpu-block-dims=0 assume-parallel}'
// RUN: kiln-run %s --map-loops --verify-against=cpu | FileCheck %s
// RUN: not kiln-run %s %{wrong} --verify-against=cpu 2>&1 | FileCheck %s --check-prefix=PRINTED
// RUN: not kiln-run %s %{wrong} --verify-against=cpu -e scan --input=8xi32=1 2>&1 | FileCheck %s --check-prefix=ARGUMENT
// RUN: not kiln-run %s --verify-against=cpu -e nothing 2>&1 | FileCheck %s --check-prefix=NOTHING
// RUN: not kiln-run %s --verify-against=gpu 2>&1 | FileCheck %s --check-prefix=USAGE
// CHECK: [1, 2, 3, 4, 5, 6, 7, 8]
// CHECK-NOT: [1, 2
// PRINTED: error: --verify-against=cpu: line 2 of the output has '{{.*}}' where the CPU has '3, 4,
// ARGUMENT: error: --verify-against=cpu: argument 1: {{[0-9]}} of 8 elements differ
// NOTHING: returns, writes and prints nothing to compare
// USAGE: --verify-against takes cpu, not 'gpu'

func.func @scan(%a: memref<8xi32>) {
  affine.for %i = 1 to 8 {
    %x = affine.load %a[%i - 1] : memref<8xi32>
    %y = affine.load %a[%i] : memref<8xi32>
    %sum = arith.addi %x, %y : i32
    affine.store %sum, %a[%i] : memref<8xi32>
  }
  return
}

func.func @nothing() {
  return
}

func.func @main() {
  %a = memref.alloc() : memref<8xi32>
  %one = arith.constant 1 : i32
  linalg.fill ins(%one : i32) outs(%a : memref<8xi32>)
  call @scan(%a) : (memref<8xi32>) -> ()
  %any = memref.cast %a : memref<8xi32> to memref<*xi32>
  call @printMemrefI32(%any) : (memref<*xi32>) -> ()
  return
}

func.func private @printMemrefI32(memref<*xi32>)
