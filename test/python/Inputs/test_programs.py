import gc
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kiln
import ml_dtypes
import numpy as np
import pytest

SCHEDULES = Path(__file__).parents[2] / "schedules/Inputs"
TARGETS = ["vulkan", "cpu"]
ADD = """
func.func @main(%a: memref<4x6xf32>, %b: memref<4x6xf32>) {
  linalg.add ins(%a, %b : memref<4x6xf32>, memref<4x6xf32>) outs(%b : memref<4x6xf32>)
  return
}"""
SCALE = """
func.func @scale(%a: tensor<?xbf16>, %by: f32, %n: i32) -> (tensor<?xbf16>, i32) {
  %narrow = arith.truncf %by : f32 to bf16
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%a : tensor<?xbf16>) {
  ^bb0(%x: bf16):
    %y = arith.mulf %x, %narrow : bf16
    linalg.yield %y : bf16
  } -> tensor<?xbf16>
  %twice = arith.addi %n, %n : i32
  return %r, %twice : tensor<?xbf16>, i32
}"""
COUNT = """
func.func @main(%a: memref<100xi32>) {
  affine.for %i = 0 to 100 {
    %x = affine.load %a[%i] : memref<100xi32>
    %y = arith.addi %x, %x : i32
    affine.store %y, %a[%i] : memref<100xi32>
  }
  return
}"""


def numbers(*shape, dtype=np.float32):
    return np.random.default_rng(sum(shape)).integers(-9, 9, shape).astype(dtype)


@pytest.fixture(scope="module")
def add():
    return kiln.compile(ADD)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("type", ["f32f32f32", "bf16bf16f32", "u8u8u32"])
def test_matmul(target, type):
    problem = kiln.Matmul(17, 9, 33, type, transpose_b=True)
    program = kiln.compile(problem, target=target)
    a, b, c = problem.operands()
    program(a, b, c)
    np.testing.assert_allclose(c, a.astype(float) @ b.astype(float).T, rtol=1e-5, atol=1e-4)
    program.check(every_element=True)
    assert problem.bytes == a.nbytes + b.nbytes + c.nbytes
    assert program.time(budget=0.01) > 0


def unaligned():
    records = np.zeros((4, 6), [("tag", "u1"), ("value", "f4")])
    records["value"] = numbers(4, 6)
    return records["value"]


@pytest.mark.parametrize(
    "make",
    [
        lambda: numbers(6, 4).T,
        lambda: numbers(8, 18)[::2, 1::3],
        lambda: numbers(4, 6)[::-1, ::-1],
        lambda: numbers(4, 6, dtype=">f4"),
        unaligned,
    ],
)
def test_any_strides(add, make):
    a, b = make(), make()
    add(a, b)
    np.testing.assert_array_equal(b, 2 * a)


def test_read_only(add):
    row, b = numbers(6), np.zeros((4, 6), np.float32)
    add(np.broadcast_to(row, (4, 6)), b)
    assert (b == row).all()
    with pytest.raises(ValueError, match="read-only"):
        add(b, np.broadcast_to(row, (4, 6)))


def test_dlpack(add):
    class Tensor:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    a, b = numbers(4, 6), np.ones((4, 6), np.float32)
    add(Tensor(a), Tensor(b))
    np.testing.assert_array_equal(b, a + 1)


@pytest.mark.parametrize("target", TARGETS)
def test_results_and_scalars(target):
    program = kiln.compile(SCALE, entry="scale", target=target)
    a = numbers(5, dtype=ml_dtypes.bfloat16)
    scaled, twice = program(a, 2, 21)
    assert program(a[:0], 2, 21)[0].shape == (0,)
    with pytest.raises(TypeError):
        program(a, 2, 1.5)
    del program
    gc.collect()
    assert scaled.dtype == ml_dtypes.bfloat16 and (scaled == a * 2).all() and twice == 42


def test_device_arrays(add):
    a = numbers(4, 6)
    on_a, on_b = kiln.to_device(a), kiln.to_device(np.zeros_like(a))
    for _ in range(3):
        add(on_a, on_b)
    np.testing.assert_array_equal(on_b.numpy(), 3 * a)
    add(a, on_b)
    kiln.compile(ADD, target="cpu")(on_a, on_b)
    add(on_a, on_b)
    np.testing.assert_array_equal(on_b, 6 * a)
    with pytest.raises(ValueError, match="session"):
        add(on_a, kiln.to_device(a, kiln.Session()))


def test_empty_device_arrays():
    problem = kiln.Matmul(3, 4, 0)
    a, b, c = map(kiln.to_device, problem.operands())
    kiln.compile(problem)(a, b, c)
    assert a.numpy().shape == (3, 0) and (c.numpy() == 0).all()


def test_host_code_sees_what_kernels_wrote():
    a = kiln.to_device(np.ones(100, np.int32))
    mapped, on_host = kiln.compile(COUNT, map_loops=True), kiln.compile(COUNT)
    assert "gpu.launch_func" in mapped.ir("gpu") and "gpu." not in on_host.ir("gpu")
    for program in mapped, on_host, mapped:
        program(a)
    assert (a.numpy() == 8).all()


def test_config_schedule_and_pipeline():
    problem = kiln.Matmul(64, 64, 16)
    program = kiln.compile(problem, config={"form": "simt", "tile_m": 32, "tile_n": 32})
    assert "tile_m=32" in program.config
    schedule = program.ir("schedule").replace("tile_sizes [32, 32", "tile_sizes [64, 32")
    edited = kiln.compile(problem, schedule=schedule)
    edited.check()
    assert "tile_m=64" in edited.config
    own = {"entry": "product", "schedule": SCHEDULES / "threads.mlir"}
    assert "gpu.thread_id" in kiln.emit(str(SCHEDULES / "product.mlir"), "gpu", **own)
    assert "gpu.launch" in kiln.emit(ADD, pipeline="convert-linalg-to-loops,convert-loops-to-gpu")
    assert kiln.emit_spirv(ADD)[:4] == b"\x03\x02\x23\x07"


def test_errors(add):
    with pytest.raises(kiln.KilnError, match="<string>:2:10: error: use of undeclared SSA value"):
        kiln.compile("func.func @main() -> f32 {\n  return %x : f32\n}")
    with pytest.raises(kiln.KilnError, match="argument 2 of @main"):
        add(numbers(4, 6), numbers(4, 7))
    with pytest.raises(kiln.KilnError, match="tile_q"):
        kiln.compile(ADD, config="tile_q=1")
    with pytest.raises(kiln.KilnError, match="no-such-pass"):
        kiln.compile(ADD, pipeline="no-such-pass")
    with pytest.raises(TypeError, match="complex64"):
        add(numbers(4, 6), numbers(4, 6, dtype=np.complex64))
    with pytest.raises(TypeError, match="takes 2 arguments"):
        add()
    with pytest.raises(TypeError, match="shedule"):
        kiln.compile(ADD, shedule="")


def test_other_threads_run_during_a_call():
    """The program says that it has started, and then waits for a reply from Python."""
    program = kiln.compile("""
    llvm.func @write(i32, !llvm.ptr, i64) -> i64
    llvm.func @read(i32, !llvm.ptr, i64) -> i64
    llvm.func @alarm(i32) -> i32
    func.func @main(%out: i32, %in: i32, %patience: i32) -> i64 {
      %one = llvm.mlir.constant(1 : i64) : i64
      %zero = llvm.mlir.constant(0 : i32) : i32
      %byte = llvm.alloca %one x i8 : (i64) -> !llvm.ptr
      %0 = llvm.call @alarm(%patience) : (i32) -> i32
      %1 = llvm.call @write(%out, %byte, %one) : (i32, !llvm.ptr, i64) -> i64
      %count = llvm.call @read(%in, %byte, %one) : (i32, !llvm.ptr, i64) -> i64
      %2 = llvm.call @alarm(%zero) : (i32) -> i32
      return %count : i64
    }""")
    started, reply = os.pipe(), os.pipe()
    thread = threading.Thread(target=lambda: os.write(reply[1], os.read(started[0], 1)))
    thread.start()
    assert program(started[1], reply[0], 120) == 1
    thread.join()


def test_threads_share_a_program(add):
    def double(number):
        a = np.full((4, 6), number, np.float32)
        b = kiln.to_device(a)
        add(a, b)
        return b.numpy()[3, 5]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(double, range(40))) == list(range(0, 80, 2))
