// RUN: kiln-opt %s --kiln-call-packers | FileCheck %s

// CHECK-LABEL: @matrix
// CHECK: %[[TILES:.*]] = memref.alloc() {alignment = 64 : i64} : memref<2x3x4x2xf32>
// CHECK: %[[MATRIX:.*]] = bufferization.to_buffer %arg0 read_only
// CHECK: call @kiln_pack(%[[MATRIX]], %[[TILES]], %arg1)
// CHECK: bufferization.to_tensor %[[TILES]] restrict writable
func.func @matrix(%a: tensor<7x6xf32>, %pad: f32, %empty: tensor<2x3x4x2xf32>) -> tensor<2x3x4x2xf32> {
  %tiles = linalg.pack %a padding_value(%pad : f32) inner_dims_pos = [0, 1] inner_tiles = [4, 2]
      into %empty : tensor<7x6xf32> -> tensor<2x3x4x2xf32>
  return %tiles : tensor<2x3x4x2xf32>
}

// CHECK-LABEL: @one_tiled_dimension
// CHECK-NEXT: linalg.unpack
func.func @one_tiled_dimension(%tiles: tensor<2x6x4xf32>, %empty: tensor<8x6xf32>) -> tensor<8x6xf32> {
  %a = linalg.unpack %tiles inner_dims_pos = [0] inner_tiles = [4]
      into %empty : tensor<2x6x4xf32> -> tensor<8x6xf32>
  return %a : tensor<8x6xf32>
}

// CHECK: func.func private @kiln_pack
// CHECK: call @kiln_context_pack
