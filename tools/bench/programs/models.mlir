// An f16 MLP and attention block. The benchmark fills in the sizes.

!tokens = tensor<${tokens}x${width}xf16>
!hidden = tensor<${tokens}x${hidden}xf16>
!up = tensor<${width}x${hidden}xf16>
!down = tensor<${hidden}x${width}xf16>

func.func @mlp(%x: !tokens, %up: !up, %down: !down) -> !tokens {
  %zero = arith.constant 0.0 : f16
  %he = tensor.empty() : !hidden
  %hz = linalg.fill ins(%zero : f16) outs(%he : !hidden) -> !hidden
  %h = linalg.matmul ins(%x, %up : !tokens, !up) outs(%hz : !hidden) -> !hidden
  %relu = linalg.map ins(%h : !hidden) outs(%he : !hidden) (%value: f16, %unused: f16) {
    %positive = arith.maximumf %value, %zero : f16
    linalg.yield %positive : f16
  }
  %ye = tensor.empty() : !tokens
  %yz = linalg.fill ins(%zero : f16) outs(%ye : !tokens) -> !tokens
  %y = linalg.matmul ins(%relu, %down : !hidden, !down) outs(%yz : !tokens) -> !tokens
  return %y : !tokens
}

!heads = tensor<${heads}x${tokens}x64xf16>
!keys = tensor<${heads}x64x${tokens}xf16>
!scores = tensor<${heads}x${tokens}x${tokens}xf16>

func.func @attention(%q: !heads, %k: !keys, %v: !heads) -> !heads {
  %zero = arith.constant 0.0 : f16
  %se = tensor.empty() : !scores
  %sz = linalg.fill ins(%zero : f16) outs(%se : !scores) -> !scores
  %s = linalg.batch_matmul ins(%q, %k : !heads, !keys) outs(%sz : !scores) -> !scores
  %p = linalg.softmax dimension(2) ins(%s : !scores) outs(%se : !scores) -> !scores
  %oe = tensor.empty() : !heads
  %oz = linalg.fill ins(%zero : f16) outs(%oe : !heads) -> !heads
  %o = linalg.batch_matmul ins(%p, %v : !scores, !heads) outs(%oz : !heads) -> !heads
  return %o : !heads
}
