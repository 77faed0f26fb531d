// RUN: %python -m against_numpy %s
// RUN: %python -m against_numpy %s -- --target=cpu

// A body that writes to memory runs once for each point, however its op is mapped.
#both = affine_map<(i, j) -> (i, j)>
#turned = affine_map<(i, j) -> (j, i)>
#row = affine_map<(i, j) -> (i)>
#none = affine_map<(i, j) -> ()>

// INPUT: count = 0
// NUMPY: -x, 131 * 67
func.func @elementwise(%x: memref<131x67xf32>, %o: memref<131x67xf32>, %count: memref<i32>) {
  %one = arith.constant 1 : i32
  linalg.generic {indexing_maps = [#both, #both], iterator_types = ["parallel", "parallel"]}
      ins(%x : memref<131x67xf32>) outs(%o : memref<131x67xf32>) {
  ^bb0(%a: f32, %unused: f32):
    %old = memref.atomic_rmw addi %one, %count[] : (i32, memref<i32>) -> i32
    %r = arith.negf %a : f32
    linalg.yield %r : f32
  }
  return
}

// INPUT: count = 0
// NUMPY: x.T, 131 * 67
func.func @transposed(%x: memref<67x131xf32>, %o: memref<131x67xf32>, %count: memref<i32>) {
  %one = arith.constant 1 : i32
  linalg.generic {indexing_maps = [#turned, #both], iterator_types = ["parallel", "parallel"]}
      ins(%x : memref<67x131xf32>) outs(%o : memref<131x67xf32>) {
  ^bb0(%a: f32, %unused: f32):
    %old = memref.atomic_rmw addi %one, %count[] : (i32, memref<i32>) -> i32
    linalg.yield %a : f32
  }
  return
}

// INPUT: x = rng.integers(0, 3, (5, 67)); total = 0; bins = np.zeros(3)
// NUMPY: x.sum(), np.bincount(x.ravel())
func.func @histogram(%x: memref<5x67xindex>, %total: memref<index>, %bins: memref<3xi32>) {
  %one = arith.constant 1 : i32
  linalg.generic {indexing_maps = [#both, #none], iterator_types = ["reduction", "reduction"]}
      ins(%x : memref<5x67xindex>) outs(%total : memref<index>) {
  ^bb0(%a: index, %sum: index):
    %old = memref.load %bins[%a] : memref<3xi32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %bins[%a] : memref<3xi32>
    %r = arith.addi %sum, %a : index
    linalg.yield %r : index
  }
  return
}

// INPUT: count = 0; most = np.full(5, -999); at = np.zeros(5)
// NUMPY: x.max(1), x.argmax(1), 5 * 167
func.func @argmax(%x: memref<5x167xi32>, %most: memref<5xi32>, %at: memref<5xindex>, %count: memref<i32>) {
  %one = arith.constant 1 : i32
  linalg.generic {indexing_maps = [#both, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : memref<5x167xi32>) outs(%most, %at : memref<5xi32>, memref<5xindex>) {
  ^bb0(%a: i32, %best: i32, %place: index):
    %old = memref.atomic_rmw addi %one, %count[] : (i32, memref<i32>) -> i32
    %j = linalg.index 1 : index
    %wins = arith.cmpi sgt, %a, %best : i32
    %value = arith.select %wins, %a, %best : i32
    %index = arith.select %wins, %j, %place : index
    linalg.yield %value, %index : i32, index
  }
  return
}

// The first op would otherwise start the sum, and the last would finish it.
// INPUT: count = 0
// NUMPY: -x.sum(1), 2 * 5
func.func @beside_a_sum(%x: memref<5x1067xi32>, %o: memref<5xi32>, %count: memref<i32>) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  linalg.map outs(%o : memref<5xi32>) (%unused: i32) {
    %old = memref.atomic_rmw addi %one, %count[] : (i32, memref<i32>) -> i32
    linalg.yield %zero : i32
  }
  linalg.reduce { arith.addi } ins(%x : memref<5x1067xi32>) outs(%o : memref<5xi32>) dimensions = [1]
  linalg.map ins(%o : memref<5xi32>) outs(%o : memref<5xi32>) (%sum: i32, %unused: i32) {
    %old = memref.atomic_rmw addi %one, %count[] : (i32, memref<i32>) -> i32
    %r = arith.subi %zero, %sum : i32
    linalg.yield %r : i32
  }
  return
}

// Fused into its consumer, the first op would run once for each column.
// INPUT: count = 0
// NUMPY: -x[:, None] + y, 5
func.func @before_a_broadcast(%x: tensor<5xf32>, %y: tensor<5x7xf32>, %count: memref<i32>) -> (tensor<5x7xf32>, i32) {
  %one = arith.constant 1 : i32
  %negated = linalg.map ins(%x : tensor<5xf32>) outs(%x : tensor<5xf32>) (%a: f32, %unused: f32) {
    %old = memref.atomic_rmw addi %one, %count[] : (i32, memref<i32>) -> i32
    %r = arith.negf %a : f32
    linalg.yield %r : f32
  }
  %sum = linalg.generic {indexing_maps = [#row, #both, #both], iterator_types = ["parallel", "parallel"]}
      ins(%negated, %y : tensor<5xf32>, tensor<5x7xf32>) outs(%y : tensor<5x7xf32>) {
  ^bb0(%a: f32, %b: f32, %unused: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<5x7xf32>
  %n = memref.load %count[] : memref<i32>
  return %sum, %n : tensor<5x7xf32>, i32
}

// The result is never used, and the load must see the writes.
// INPUT: count = 0
// NUMPY: 5
func.func @unused_result(%x: tensor<5xf32>, %count: memref<i32>) -> i32 {
  %one = arith.constant 1 : i32
  %unused = linalg.map ins(%x : tensor<5xf32>) outs(%x : tensor<5xf32>) (%a: f32, %b: f32) {
    %old = memref.atomic_rmw addi %one, %count[] : (i32, memref<i32>) -> i32
    linalg.yield %a : f32
  }
  %n = memref.load %count[] : memref<i32>
  return %n : i32
}

// The first op must read the memref before the store, though its consumer comes after.
// INPUT: shift = 1
// NUMPY: -(x + 1)
func.func @read_before_a_store(%x: tensor<5xf32>, %shift: memref<f32>) -> tensor<5xf32> {
  %nine = arith.constant 9.0 : f32
  %shifted = linalg.map ins(%x : tensor<5xf32>) outs(%x : tensor<5xf32>) (%a: f32, %unused: f32) {
    %by = memref.load %shift[] : memref<f32>
    %r = arith.addf %a, %by : f32
    linalg.yield %r : f32
  }
  memref.store %nine, %shift[] : memref<f32>
  %r = linalg.negf ins(%shifted : tensor<5xf32>) outs(%x : tensor<5xf32>) -> tensor<5xf32>
  return %r : tensor<5xf32>
}
