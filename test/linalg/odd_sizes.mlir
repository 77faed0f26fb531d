// Large ops whose sizes or offsets allow no wide access.
// RUN: %python -m against_numpy %s
// RUN: env KILN_DEVICE_MASK=max_threads=128,max_shared_bytes=16384,storage8,storage16,max_grid=7 %python -m against_numpy %s
// RUN: kiln-opt %s -e bias --emit=vector --device=@%source_root/docs/examples/devices/wave64.txt | grep 'vector.store.*vector<8xf16>'
// RUN: kiln-opt %s -e turned --emit=vector --device=@%source_root/docs/examples/devices/wave64.txt | grep gpu.barrier
// RUN: kiln-opt %s -e padded --emit=gpu | grep gpu.launch_func | count 1

#all = affine_map<(i, j) -> (i, j)>
!halves = tensor<1001x1003xf16>

// NUMPY: x + row + column[:, None]
func.func @bias(%x: tensor<1001x1003xf16>, %row: tensor<1003xf16>, %column: tensor<1001xf16>) -> !halves {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>, #all],
                       iterator_types = ["parallel", "parallel"]}
      ins(%row, %column : tensor<1003xf16>, tensor<1001xf16>) outs(%x : !halves) {
  ^bb0(%a: f16, %b: f16, %old: f16):
    %sum = arith.addf %old, %a : f16
    %total = arith.addf %sum, %b : f16
    linalg.yield %total : f16
  } -> !halves
  return %r : !halves
}

// Each point is updated once, and knows its place.
// NUMPY: x + np.arange(777)[:, None] * 3 + np.arange(779), x < 0
func.func @in_place(%x: memref<777x779xi8>, %signs: memref<777x779xi1>) {
  linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
      outs(%x, %signs : memref<777x779xi8>, memref<777x779xi1>) {
  ^bb0(%old: i8, %unused: i1):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %place = affine.apply affine_map<(i, j) -> (i * 3 + j)>(%i, %j)
    %step = arith.index_cast %place : index to i8
    %new = arith.addi %old, %step : i8
    %zero = arith.constant 0 : i8
    %is_negative = arith.cmpi slt, %old, %zero : i8
    linalg.yield %new, %is_negative : i8, i1
  }
  return
}

// NUMPY: np.pad(x, ((0, 0), (1, 2), (3, 1)), constant_values=7)
func.func @padded(%x: tensor<200x56x56xi32>) -> tensor<200x59x60xi32> {
  %seven = arith.constant 7 : i32
  %r = tensor.pad %x low[0, 1, 3] high[0, 2, 1] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %seven : i32
  } : tensor<200x56x56xi32> to tensor<200x59x60xi32>
  return %r : tensor<200x59x60xi32>
}

// NUMPY: put(y, np.s_[1:-1, 3:-2], x)
func.func @into_window(%x: memref<800x801xf16>, %y: memref<802x806xf16>) {
  %window = memref.subview %y[1, 3] [800, 801] [1, 1] : memref<802x806xf16> to memref<800x801xf16, strided<[806, 1], offset: 809>>
  linalg.copy ins(%x : memref<800x801xf16>) outs(%window : memref<800x801xf16, strided<[806, 1], offset: 809>>)
  return
}

// NUMPY: x[1:] * x[:-1]
func.func @shifted(%x: tensor<600002xf64>) -> tensor<600001xf64> {
  %low = tensor.extract_slice %x[0] [600001] [1] : tensor<600002xf64> to tensor<600001xf64>
  %high = tensor.extract_slice %x[1] [600001] [1] : tensor<600002xf64> to tensor<600001xf64>
  %r = arith.mulf %low, %high : tensor<600001xf64>
  return %r : tensor<600001xf64>
}

// NUMPY: x.T
func.func @turned(%x: tensor<1001x1003xbf16>) -> tensor<1003x1001xbf16> {
  %e = tensor.empty() : tensor<1003x1001xbf16>
  %r = linalg.transpose ins(%x : tensor<1001x1003xbf16>) outs(%e : tensor<1003x1001xbf16>) permutation = [1, 0]
  return %r : tensor<1003x1001xbf16>
}

// NUMPY: y + x.transpose(2, 1, 0)
func.func @turned_and_added(%x: memref<49x600x19xi8>, %y: memref<19x600x49xi8>) {
  linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (k, j, i)>, affine_map<(i, j, k) -> (i, j, k)>],
                  iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%x : memref<49x600x19xi8>) outs(%y : memref<19x600x49xi8>) {
  ^bb0(%a: i8, %old: i8):
    %sum = arith.addi %a, %old : i8
    linalg.yield %sum : i8
  }
  return
}

// NUMPY: x.sum(0), x.sum(1)
func.func @sums(%x: tensor<1001x1003xi16>) -> (tensor<1003xi16>, tensor<1001xi16>) {
  %a = arith.constant dense<0> : tensor<1003xi16>
  %b = arith.constant dense<0> : tensor<1001xi16>
  %columns = linalg.reduce { arith.addi } ins(%x : tensor<1001x1003xi16>) outs(%a : tensor<1003xi16>) dimensions = [0]
  %rows = linalg.reduce { arith.addi } ins(%x : tensor<1001x1003xi16>) outs(%b : tensor<1001xi16>) dimensions = [1]
  return %columns, %rows : tensor<1003xi16>, tensor<1001xi16>
}
