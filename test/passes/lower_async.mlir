// RUN: kiln-opt %s --kiln-lower-async | FileCheck %s --implicit-check-not=async.
// RUN: kiln-run %s --input=4xf32=3 --expected-output=4xf32=9 --expected-output=i32=5

// CHECK: func.func private @get(%[[VALUE:.*]]: i32) -> i32
// CHECK-NEXT: return %[[VALUE]]
func.func private @get(%value: !async.value<i32>) -> i32 {
  %r = async.await %value : !async.value<i32>
  return %r : i32
}

func.func @main(%x: memref<4xf32>) -> (memref<4xf32>, i32) {
  %c2 = arith.constant 2 : index
  %made, %buffer = async.execute -> !async.value<memref<4xf32>> {
    %m = gpu.alloc() : memref<4xf32>
    async.yield %m : memref<4xf32>
  }
  %done, %count = async.execute [%made] (%buffer as %m: !async.value<memref<4xf32>>) -> !async.value<i32> {
    linalg.square ins(%x : memref<4xf32>) outs(%m : memref<4xf32>)
    %inner, %five = async.execute -> !async.value<i32> {
      %c5 = arith.constant 5 : i32
      async.yield %c5 : i32
    }
    %n = async.await %five : !async.value<i32>
    async.yield %n : i32
  }
  %group = async.create_group %c2 : !async.group
  %0 = async.add_to_group %made, %group : !async.token
  %1 = async.add_to_group %done, %group : !async.token
  async.await_all %group
  %m = async.await %buffer : !async.value<memref<4xf32>>
  %n = call @get(%count) : (!async.value<i32>) -> i32
  return %m, %n : memref<4xf32>, i32
}
