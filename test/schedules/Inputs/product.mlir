func.func @product(%a: memref<64x48xf16>, %b: memref<48x32xf16>, %c: memref<64x32xf32>) {
  linalg.matmul ins(%a, %b : memref<64x48xf16>, memref<48x32xf16>) outs(%c : memref<64x32xf32>)
  return
}
