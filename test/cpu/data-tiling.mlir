// A matmul written as pack, mmt4d and unpack, with dynamic sizes.
// RUN: kiln-run --target=cpu %s --input='2x3xi8=1 2 3 -4 -5 -128' \
// RUN:   --input='3x2xi8=1 0 0 1 -128 2' --expected-output='2x2xi32=-383 8 16380 -261'
// RUN: kiln-run --target=cpu %s --input=100x300xi8=-3 --input=300x70xi8=7 \
// RUN:   --expected-output=100x70xi32=-6300
// RUN: kiln-run --target=cpu %s --emit=tiled | FileCheck %s

// CHECK-LABEL: func.func @main
// CHECK: call @kiln_pack
// CHECK: call @kiln_pack
// CHECK-NOT: scf.for
// CHECK: call @kiln_context_contract
// CHECK-COUNT-2: memref.dealloc
// CHECK: call @kiln_unpack
// CHECK: memref.dealloc
func.func @main(%a: tensor<?x?xi8>, %b: tensor<?x?xi8>) -> tensor<?x?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0 : i8
  %zero = arith.constant 0 : i32
  %m = tensor.dim %a, %c0 : tensor<?x?xi8>
  %k = tensor.dim %a, %c1 : tensor<?x?xi8>
  %n = tensor.dim %b, %c1 : tensor<?x?xi8>
  %m1 = affine.apply affine_map<(d) -> (d ceildiv 6)>(%m)
  %n1 = affine.apply affine_map<(d) -> (d ceildiv 64)>(%n)
  %k1 = affine.apply affine_map<(d) -> (d ceildiv 4)>(%k)
  %a_empty = tensor.empty(%m1, %k1) : tensor<?x?x6x4xi8>
  %a_tiles = linalg.pack %a padding_value(%pad : i8) inner_dims_pos = [0, 1] inner_tiles = [6, 4]
      into %a_empty : tensor<?x?xi8> -> tensor<?x?x6x4xi8>
  %b_empty = tensor.empty(%n1, %k1) : tensor<?x?x64x4xi8>
  %b_tiles = linalg.pack %b padding_value(%pad : i8) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0]
      inner_tiles = [64, 4] into %b_empty : tensor<?x?xi8> -> tensor<?x?x64x4xi8>
  %c_empty = tensor.empty(%m1, %n1) : tensor<?x?x6x64xi32>
  %zeros = linalg.fill ins(%zero : i32) outs(%c_empty : tensor<?x?x6x64xi32>) -> tensor<?x?x6x64xi32>
  %c_tiles = linalg.mmt4d ins(%a_tiles, %b_tiles : tensor<?x?x6x4xi8>, tensor<?x?x64x4xi8>)
      outs(%zeros : tensor<?x?x6x64xi32>) -> tensor<?x?x6x64xi32>
  %empty = tensor.empty(%m, %n) : tensor<?x?xi32>
  %c = linalg.unpack %c_tiles inner_dims_pos = [0, 1] inner_tiles = [6, 64]
      into %empty : tensor<?x?x6x64xi32> -> tensor<?x?xi32>
  return %c : tensor<?x?xi32>
}
