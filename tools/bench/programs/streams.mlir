// Programs that are bound by memory bandwidth.

!big = tensor<8192x8192xf32>

func.func @chain(%a: !big, %b: !big) -> !big {
  %e = tensor.empty() : !big
  %product = linalg.mul ins(%a, %b : !big, !big) outs(%e : !big) -> !big
  %sum = linalg.add ins(%product, %a : !big, !big) outs(%e : !big) -> !big
  %root = linalg.sqrt ins(%sum : !big) outs(%e : !big) -> !big
  return %root : !big
}

func.func @row_sums(%a: !big) -> tensor<8192xf32> {
  %zeros = arith.constant dense<0.0> : tensor<8192xf32>
  %r = linalg.reduce { arith.addf } ins(%a : !big) outs(%zeros : tensor<8192xf32>) dimensions = [1]
  return %r : tensor<8192xf32>
}

func.func @column_sums(%a: !big) -> tensor<8192xf32> {
  %zeros = arith.constant dense<0.0> : tensor<8192xf32>
  %r = linalg.reduce { arith.addf } ins(%a : !big) outs(%zeros : tensor<8192xf32>) dimensions = [0]
  return %r : tensor<8192xf32>
}

func.func @total(%a: !big) -> tensor<f32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %r = linalg.reduce { arith.addf } ins(%a : !big) outs(%zero : tensor<f32>) dimensions = [0, 1]
  return %r : tensor<f32>
}

func.func @transpose(%a: !big) -> !big {
  %e = tensor.empty() : !big
  %r = linalg.transpose ins(%a : !big) outs(%e : !big) permutation = [1, 0]
  return %r : !big
}

func.func @loops(%a: memref<8192x8192xf32>, %b: memref<8192x8192xf32>) -> memref<8192x8192xf32> {
  affine.for %i = 0 to 8192 {
    affine.for %j = 0 to 8192 {
      %x = affine.load %a[%i, %j] : memref<8192x8192xf32>
      %y = arith.addf %x, %x : f32
      affine.store %y, %b[%i, %j] : memref<8192x8192xf32>
    }
  }
  return %b : memref<8192x8192xf32>
}
