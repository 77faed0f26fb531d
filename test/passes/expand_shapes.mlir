// RUN: kiln-opt %s --kiln-expand-shapes | FileCheck %s
// RUN: %python -m against_numpy %s
// RUN: %python -m against_numpy %s -- --target=cpu

// CHECK-LABEL: func.func @strided
// CHECK: memref.reinterpret_cast
// INPUT: x = rand(5, 27); a = 3; b = 2; o = np.zeros((4, 3, 2, 2))
// NUMPY: x[1:, 3::2].reshape(4, 3, 2, 2)
func.func @strided(%x: memref<5x27xf32>, %a: index, %b: index, %o: memref<4x?x2x?xf32>) {
  %c2 = arith.constant 2 : index
  %ab = arith.muli %a, %b : index
  %n = arith.muli %ab, %c2 : index
  %part = memref.subview %x[1, 3] [4, %n] [1, 2] : memref<5x27xf32> to memref<4x?xf32, strided<[27, 2], offset: 30>>
  %split = memref.expand_shape %part [[0], [1, 2, 3]] output_shape [4, %a, 2, %b]
      : memref<4x?xf32, strided<[27, 2], offset: 30>> into memref<4x?x2x?xf32, strided<[27, ?, ?, 2], offset: 30>>
  memref.copy %split, %o : memref<4x?x2x?xf32, strided<[27, ?, ?, 2], offset: 30>> to memref<4x?x2x?xf32>
  return
}

// INPUT: x = rand(15, 4); batch = 3; tokens = 5
// NUMPY: -x.reshape(3, 5, 4)
func.func @batch_and_tokens(%x: tensor<?x4xf32>, %batch: index, %tokens: index) -> tensor<?x?x4xf32> {
  %split = tensor.expand_shape %x [[0, 1], [2]] output_shape [%batch, %tokens, 4] : tensor<?x4xf32> into tensor<?x?x4xf32>
  %r = arith.negf %split : tensor<?x?x4xf32>
  return %r : tensor<?x?x4xf32>
}
