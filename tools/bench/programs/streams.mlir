// Programs that are bound by memory bandwidth. The benchmark fills in the size and the type.

!big = tensor<${side}x${side}x${type}>

func.func @chain(%a: !big, %b: !big) -> !big {
  %e = tensor.empty() : !big
  %product = linalg.mul ins(%a, %b : !big, !big) outs(%e : !big) -> !big
  %sum = linalg.add ins(%product, %a : !big, !big) outs(%e : !big) -> !big
  %root = linalg.sqrt ins(%sum : !big) outs(%e : !big) -> !big
  return %root : !big
}

func.func @row_sums(%a: !big) -> tensor<${side}x${type}> {
  %zeros = arith.constant dense<0.0> : tensor<${side}x${type}>
  %r = linalg.reduce { arith.addf } ins(%a : !big) outs(%zeros : tensor<${side}x${type}>) dimensions = [1]
  return %r : tensor<${side}x${type}>
}

func.func @column_sums(%a: !big) -> tensor<${side}x${type}> {
  %zeros = arith.constant dense<0.0> : tensor<${side}x${type}>
  %r = linalg.reduce { arith.addf } ins(%a : !big) outs(%zeros : tensor<${side}x${type}>) dimensions = [0]
  return %r : tensor<${side}x${type}>
}

func.func @total(%a: !big) -> tensor<${type}> {
  %zero = arith.constant dense<0.0> : tensor<${type}>
  %r = linalg.reduce { arith.addf } ins(%a : !big) outs(%zero : tensor<${type}>) dimensions = [0, 1]
  return %r : tensor<${type}>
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

func.func @argmax(%a: !big) -> tensor<${side}xi64> {
  %lowest = arith.constant dense<-1.0e4> : tensor<${side}x${type}>
  %none = arith.constant dense<-1> : tensor<${side}xi64>
  %r:2 = linalg.generic {iterator_types = ["parallel", "reduction"],
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>]}
      ins(%a : !big) outs(%lowest, %none : tensor<${side}x${type}>, tensor<${side}xi64>) {
  ^bb0(%x: ${type}, %best: ${type}, %at: i64):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i64
    %better = arith.cmpf ogt, %x, %best : ${type}
    %new_best = arith.maximumf %x, %best : ${type}
    %new_at = arith.select %better, %here, %at : i64
    linalg.yield %new_best, %new_at : ${type}, i64
  } -> (tensor<${side}x${type}>, tensor<${side}xi64>)
  return %r#1 : tensor<${side}xi64>
}

func.func @pad(%a: tensor<${inner}x${inner}x${type}>) -> !big {
  %three = arith.constant 3.0 : ${type}
  %r = tensor.pad %a low[1, 1] high[1, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %three : ${type}
  } : tensor<${inner}x${inner}x${type}> to !big
  return %r : !big
}

func.func @loops(%a: memref<${side}x${side}x${type}>, %b: memref<${side}x${side}x${type}>) -> memref<${side}x${side}x${type}> {
  affine.for %i = 0 to ${side} {
    affine.for %j = 0 to ${side} {
      %x = affine.load %a[%i, %j] : memref<${side}x${side}x${type}>
      %y = arith.addf %x, %x : ${type}
      affine.store %y, %b[%i, %j] : memref<${side}x${side}x${type}>
    }
  }
  return %b : memref<${side}x${side}x${type}>
}
