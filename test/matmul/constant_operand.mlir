// RUN: kiln-run %s --config=form=fragment | FileCheck %s
// RUN: kiln-run %s --config=form=simt,pack_a=yes,pack_b=yes | FileCheck %s
// RUN: kiln-run %s -e layer --input=16x4xf16=1 --config=form=fragment --benchmark \
// RUN:   | FileCheck %s --check-prefix=ONCE

// CHECK: 2x4xf32=[15 18 21 24][15 18 21 24]
// CHECK: 2x4xf32=[30 36 42 48][30 36 42 48]

// After the first call, only the operand that varies is packed.
// ONCE: matmul_0_pack_a
// ONCE-NOT: pack_b

func.func @layer(%x: tensor<16x4xf16>) -> tensor<2x4xf32> {
  %weights = arith.constant dense<[[0., 0., 0., 0.], [1., 2., 3., 4.],
                                   [5., 6., 7., 8.], [9., 10., 11., 12.]]> : tensor<4x4xf16>
  %zeros = arith.constant dense<0.0> : tensor<16x4xf32>
  %y = linalg.matmul ins(%x, %weights : tensor<16x4xf16>, tensor<4x4xf16>)
                     outs(%zeros : tensor<16x4xf32>) -> tensor<16x4xf32>
  %rows = tensor.extract_slice %y[14, 0] [2, 4] [1, 1] : tensor<16x4xf32> to tensor<2x4xf32>
  return %rows : tensor<2x4xf32>
}

func.func @main() -> (tensor<2x4xf32>, tensor<2x4xf32>) {
  %ones = arith.constant dense<1.0> : tensor<16x4xf16>
  %twos = arith.constant dense<2.0> : tensor<16x4xf16>
  %first = call @layer(%ones) : (tensor<16x4xf16>) -> tensor<2x4xf32>
  %second = call @layer(%twos) : (tensor<16x4xf16>) -> tensor<2x4xf32>
  return %first, %second : tensor<2x4xf32>, tensor<2x4xf32>
}
