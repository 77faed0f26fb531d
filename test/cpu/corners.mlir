// RUN: kiln-run --target=cpu %s -e square --input='2x2xf32=1 2 3 4' \
// RUN:   --expected-output='2x2xf32=8 12 18 26'
// RUN: kiln-run --target=cpu %s -e no_terms --input=2x0xf32= --input=0x3xf32= --input=2x3xf32=5 \
// RUN:   --expected-output=2x3xf32=0
// RUN: kiln-run --target=cpu %s -e bf16_sum --input=1x1000xbf16=1 --input=1000x1xbf16=1 \
// RUN:   --input=1x1xbf16=0 --expected-output=1x1xbf16=1000 --atol=0 --rtol=0
// RUN: not kiln-run --target=cpu %s -e launch 2>&1 | FileCheck %s

// Operands that are also the result are read as they were.
func.func @square(%a: memref<2x2xf32>) -> memref<2x2xf32> {
  linalg.matmul ins(%a, %a : memref<2x2xf32>, memref<2x2xf32>) outs(%a : memref<2x2xf32>)
  return %a : memref<2x2xf32>
}

// The fill is folded into the call, which must clear the result even though K is 0.
func.func @no_terms(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) -> memref<?x?xf32> {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : memref<?x?xf32>)
  linalg.matmul ins(%a, %b : memref<?x?xf32>, memref<?x?xf32>) outs(%c : memref<?x?xf32>)
  return %c : memref<?x?xf32>
}

// Rounding each step would stop at 256.
func.func @bf16_sum(%a: tensor<1x1000xbf16>, %b: tensor<1000x1xbf16>, %c: tensor<1x1xbf16>) -> tensor<1x1xbf16> {
  %sum = linalg.matmul ins(%a, %b : tensor<1x1000xbf16>, tensor<1000x1xbf16>)
                       outs(%c : tensor<1x1xbf16>) -> tensor<1x1xbf16>
  return %sum : tensor<1x1xbf16>
}

func.func @launch() {
  %c1 = arith.constant 1 : index
  // CHECK: corners.mlir:[[@LINE+1]]:3: error: 'gpu.launch' needs a GPU; drop --target=cpu
  gpu.launch blocks(%x, %y, %z) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%i, %j, %k) in (%bx = %c1, %by = %c1, %bz = %c1) {
    gpu.terminator
  }
  return
}
