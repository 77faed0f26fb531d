// Doubles an array, or does the wrong thing that the constant marked `fault` picks.
func.func private @abort()
func.func private @pause()
func.func private @replay_first_answer(memref<64xf32>) attributes {llvm.emit_c_interface}

func.func private @twice(%a: memref<64xf32>, %c: memref<64xf32>) {
  linalg.add ins(%a, %a : memref<64xf32>, memref<64xf32>) outs(%c : memref<64xf32>)
  return
}

func.func @main(%a: memref<64xf32>, %c: memref<64xf32>) {
  %fault = arith.constant {fault} 0 : index
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %many = arith.constant 4000 : index
  %nan = arith.constant 0x7FC00000 : f32
  %nine = arith.constant 9.0 : f32
  scf.index_switch %fault
  case 1 {
    func.call @abort() : () -> ()
    scf.yield
  }
  case 2 {
    func.call @pause() : () -> ()
    scf.yield
  }
  case 3 {
    func.call @twice(%a, %c) : (memref<64xf32>, memref<64xf32>) -> ()
    memref.store %nan, %c[%c1] : memref<64xf32>
    scf.yield
  }
  case 4 {
    func.call @twice(%a, %c) : (memref<64xf32>, memref<64xf32>) -> ()
    memref.store %nine, %c[%c1] : memref<64xf32>
    scf.yield
  }
  case 5 {
    func.call @twice(%a, %c) : (memref<64xf32>, memref<64xf32>) -> ()
    memref.store %nine, %c[%c64] : memref<64xf32>
    scf.yield
  }
  case 6 {
    func.call @twice(%a, %c) : (memref<64xf32>, memref<64xf32>) -> ()
    linalg.fill ins(%nine : f32) outs(%a : memref<64xf32>)
    scf.yield
  }
  case 7 { // Right, but all on the host.
    scf.for %i = %c0 to %c64 step %c1 {
      %x = memref.load %a[%i] : memref<64xf32>
      %y = arith.addf %x, %x : f32
      memref.store %y, %c[%i] : memref<64xf32>
    }
    scf.yield
  }
  case 8 { // Writes nothing, and hopes for the last candidate's answer.
    scf.yield
  }
  case 9 { // Submits until the fault layer loses the device.
    scf.for %i = %c0 to %many step %c1 {
      func.call @twice(%a, %c) : (memref<64xf32>, memref<64xf32>) -> ()
      %x = memref.load %c[%c0] : memref<64xf32>
      memref.store %x, %c[%c0] : memref<64xf32>
    }
    scf.yield
  }
  case 10 {
    func.call @twice(%a, %c) : (memref<64xf32>, memref<64xf32>) -> ()
    func.call @replay_first_answer(%c) : (memref<64xf32>) -> ()
    scf.yield
  }
  case 11 { // Copies memory that it never wrote.
    %stale = memref.alloc() : memref<64xf32>
    linalg.copy ins(%stale : memref<64xf32>) outs(%c : memref<64xf32>)
    memref.dealloc %stale : memref<64xf32>
    scf.yield
  }
  default { // Leaves the answer in memory that is then reused.
    %sums = memref.alloc() : memref<64xf32>
    func.call @twice(%a, %sums) : (memref<64xf32>, memref<64xf32>) -> ()
    linalg.copy ins(%sums : memref<64xf32>) outs(%c : memref<64xf32>)
    memref.dealloc %sums : memref<64xf32>
  }
  return
}
