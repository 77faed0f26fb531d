// RUN: %python -m against_numpy %s

// NUMPY: o + a @ x, p + o @ a, s + x @ x
func.func @with_vectors(%a: tensor<33x70xf32>, %x: tensor<70xf32>, %o: tensor<33xf32>, %p: tensor<70xf32>, %s: tensor<f32>) -> (tensor<33xf32>, tensor<70xf32>, tensor<f32>) {
  %0 = linalg.matvec ins(%a, %x : tensor<33x70xf32>, tensor<70xf32>) outs(%o : tensor<33xf32>) -> tensor<33xf32>
  %1 = linalg.vecmat ins(%o, %a : tensor<33xf32>, tensor<33x70xf32>) outs(%p : tensor<70xf32>) -> tensor<70xf32>
  %2 = linalg.dot ins(%x, %x : tensor<70xf32>, tensor<70xf32>) outs(%s : tensor<f32>) -> tensor<f32>
  return %0, %1, %2 : tensor<33xf32>, tensor<70xf32>, tensor<f32>
}

// NUMPY: o + np.einsum("mkac,nkbc->mnab", a.astype(int), b.astype(int))
func.func @mmt4d(%a: tensor<3x5x8x4xi8>, %b: tensor<4x5x16x4xi8>, %o: tensor<3x4x8x16xi32>) -> tensor<3x4x8x16xi32> {
  %r = linalg.mmt4d ins(%a, %b : tensor<3x5x8x4xi8>, tensor<4x5x16x4xi8>) outs(%o : tensor<3x4x8x16xi32>) -> tensor<3x4x8x16xi32>
  return %r : tensor<3x4x8x16xi32>
}

// NUMPY: o + np.einsum("kbm,nbk->bnm", a, c)
func.func @contract(%a: tensor<24x3x40xf16>, %c: tensor<35x3x24xf16>, %o: tensor<3x35x40xf32>) -> tensor<3x35x40xf32> {
  %r = linalg.contract indexing_maps = [affine_map<(b, m, n, k) -> (k, b, m)>, affine_map<(b, m, n, k) -> (n, b, k)>, affine_map<(b, m, n, k) -> (b, n, m)>]
      ins(%a, %c : tensor<24x3x40xf16>, tensor<35x3x24xf16>) outs(%o : tensor<3x35x40xf32>) -> tensor<3x35x40xf32>
  return %r : tensor<3x35x40xf32>
}

// NUMPY: o + (a @ b).sum(0)
func.func @batch_reduce(%a: tensor<3x18x10xf64>, %b: tensor<3x10x21xf64>, %o: tensor<18x21xf64>) -> tensor<18x21xf64> {
  %r = linalg.batch_reduce_matmul ins(%a, %b : tensor<3x18x10xf64>, tensor<3x10x21xf64>) outs(%o : tensor<18x21xf64>) -> tensor<18x21xf64>
  return %r : tensor<18x21xf64>
}

// NUMPY: o + unsigned(a).astype(int) @ unsigned(b).astype(int)
func.func @unsigned(%a: tensor<32x64xi8>, %b: tensor<64x32xi8>, %o: tensor<32x32xi32>) -> tensor<32x32xi32> {
  %r = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %b : tensor<32x64xi8>, tensor<64x32xi8>) outs(%o : tensor<32x32xi32>) -> tensor<32x32xi32>
  return %r : tensor<32x32xi32>
}

// NUMPY: o + a @ b
func.func @mixed_types(%a: tensor<20x24xbf16>, %b: tensor<24x28xi8>, %o: tensor<20x28xf32>) -> tensor<20x28xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<20x24xbf16>, tensor<24x28xi8>) outs(%o : tensor<20x28xf32>) -> tensor<20x28xf32>
  return %r : tensor<20x28xf32>
}

// The product is both a result and the input of an elementwise op.
// NUMPY: a + a @ a, (a + a @ a) * a
func.func @all_one_operand(%a: tensor<32x32xi32>) -> (tensor<32x32xi32>, tensor<32x32xi32>) {
  %r = linalg.matmul ins(%a, %a : tensor<32x32xi32>, tensor<32x32xi32>) outs(%a : tensor<32x32xi32>) -> tensor<32x32xi32>
  %s = arith.muli %r, %a : tensor<32x32xi32>
  return %r, %s : tensor<32x32xi32>, tensor<32x32xi32>
}

// NUMPY: (o + a @ a) ** 2
func.func @epilogue_reads_twice(%a: memref<24x24xi32>, %o: memref<24x24xi32>) {
  %t = memref.alloc() : memref<24x24xi32>
  memref.copy %o, %t : memref<24x24xi32> to memref<24x24xi32>
  linalg.matmul ins(%a, %a : memref<24x24xi32>, memref<24x24xi32>) outs(%t : memref<24x24xi32>)
  linalg.mul ins(%t, %t : memref<24x24xi32>, memref<24x24xi32>) outs(%o : memref<24x24xi32>)
  return
}

// The ops before and after the product both ask where they are.
// NUMPY: np.tril(a @ b + np.arange(31))
func.func @causal_mask(%a: tensor<20x9xi32>, %b: tensor<9x31xi32>) -> tensor<20x31xi32> {
  %zero = arith.constant 0 : i32
  %empty = tensor.empty() : tensor<20x31xi32>
  %start = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      outs(%empty : tensor<20x31xi32>) {
  ^bb0(%out: i32):
    %j = linalg.index 1 : index
    %column = arith.index_cast %j : index to i32
    linalg.yield %column : i32
  } -> tensor<20x31xi32>
  %sums = linalg.matmul ins(%a, %b : tensor<20x9xi32>, tensor<9x31xi32>) outs(%start : tensor<20x31xi32>) -> tensor<20x31xi32>
  %masked = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%sums : tensor<20x31xi32>) outs(%empty : tensor<20x31xi32>) {
  ^bb0(%sum: i32, %out: i32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %is_seen = arith.cmpi ule, %j, %i : index
    %kept = arith.select %is_seen, %sum, %zero : i32
    linalg.yield %kept : i32
  } -> tensor<20x31xi32>
  return %masked : tensor<20x31xi32>
}
