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

func.func @softmax(%a: !big) -> !big {
  %e = tensor.empty() : !big
  %r = linalg.softmax dimension(1) ins(%a : !big) outs(%e : !big) -> !big
  return %r : !big
}

func.func @argmax(%a: !big) -> tensor<8192xi64> {
  %lowest = arith.constant dense<0xff800000> : tensor<8192xf32>
  %none = arith.constant dense<-1> : tensor<8192xi64>
  %r:2 = linalg.generic {iterator_types = ["parallel", "reduction"],
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>]}
      ins(%a : !big) outs(%lowest, %none : tensor<8192xf32>, tensor<8192xi64>) {
  ^bb0(%x: f32, %best: f32, %at: i64):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i64
    %better = arith.cmpf ogt, %x, %best : f32
    %new_best = arith.maximumf %x, %best : f32
    %new_at = arith.select %better, %here, %at : i64
    linalg.yield %new_best, %new_at : f32, i64
  } -> (tensor<8192xf32>, tensor<8192xi64>)
  return %r#1 : tensor<8192xi64>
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
