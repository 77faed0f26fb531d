"""ggml's Vulkan backend: one `ggml_mul_mat` node repeated in a graph, by the best wall time."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from ctypes import CDLL, Structure, c_bool, c_char_p, c_int, c_int64, c_size_t, c_void_p
from types import SimpleNamespace
from typing import Any

import numpy as np
from gpu_peer import Array, result_shape, serve
from gpu_records import TYPES, Product

GGML_TYPES = {"f16": 1, "bf16": 30}
GGML_PREC_F32 = 10
FEWEST_REPEATS, MOST_REPEATS = 40, 400
PACER_SIDE, RAMP_SECONDS = 2048, 0.35


class InitParams(Structure):
    _fields_ = [("mem_size", c_size_t), ("mem_buffer", c_void_p), ("no_alloc", c_bool)]


# The result type, then the argument types, of ggml_NAME.
PROTOTYPES: dict[str, list[Any]] = {
    "backend_vk_reg": [c_void_p],
    "backend_vk_get_device_count": [c_int],
    "backend_vk_init": [c_void_p, c_size_t],
    "backend_get_device": [c_void_p, c_void_p],
    "backend_dev_description": [c_char_p, c_void_p],
    "backend_supports_op": [c_bool, c_void_p, c_void_p],
    "backend_alloc_ctx_tensors": [c_void_p, c_void_p, c_void_p],
    "backend_buffer_clear": [None, c_void_p, c_int],
    "backend_buffer_free": [None, c_void_p],
    "backend_tensor_set": [None, c_void_p, c_void_p, c_size_t, c_size_t],
    "backend_tensor_get": [None, c_void_p, c_void_p, c_size_t, c_size_t],
    "backend_graph_compute": [c_int, c_void_p, c_void_p],
    "init": [c_void_p, InitParams],
    "free": [None, c_void_p],
    "new_tensor_3d": [c_void_p, c_void_p, c_int, c_int64, c_int64, c_int64],
    "mul_mat": [c_void_p, c_void_p, c_void_p, c_void_p],
    "mul_mat_set_prec": [None, c_void_p, c_int],
    "new_graph_custom": [c_void_p, c_void_p, c_size_t, c_bool],
    "build_forward_expand": [None, c_void_p, c_void_p],
    "graph_add_node": [None, c_void_p, c_void_p],
}


def load_ggml() -> SimpleNamespace:
    library = CDLL("libggml-vulkan.so.0")  # Symbols of libggml-base are found through it.
    functions = {name: library[f"ggml_{name}"] for name in PROTOTYPES}
    for name, (result, *arguments) in PROTOTYPES.items():
        functions[name].restype, functions[name].argtypes = result, arguments
    return SimpleNamespace(**functions)


def wall_seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def best_wall_seconds(call: Callable[[], object]) -> float:
    times = [wall_seconds(call)]
    while len(times) < 5 and sum(times) < 1:
        times.append(wall_seconds(call))
    return min(times)


class Ggml:
    def __init__(self) -> None:
        self.ggml = ggml = load_ggml()
        # Without a driver ggml throws a C++ exception, which only its registry catches.
        if not ggml.backend_vk_reg() or ggml.backend_vk_get_device_count() == 0:
            raise RuntimeError("it finds no Vulkan GPU")
        self.backend = ggml.backend_vk_init(0)
        description = ggml.backend_dev_description(ggml.backend_get_device(self.backend))
        self.device: str = description.decode()
        # It lasts as long as the process.
        context = ggml.init(InitParams(1 << 20, None, True))
        square = ggml.new_tensor_3d(context, GGML_TYPES["f16"], PACER_SIDE, PACER_SIDE, 1)
        node = ggml.mul_mat(context, square, square)
        ggml.backend_buffer_clear(self.allocate(context), 0)
        self.pacer, _ = self.repeat(context, node)

    def allocate(self, context: int) -> int:
        buffer: int = self.ggml.backend_alloc_ctx_tensors(context, self.backend)
        if not buffer:
            raise RuntimeError("out of device memory")
        return buffer

    def compute(self, graph: int) -> None:
        if self.ggml.backend_graph_compute(self.backend, graph) != 0:
            raise RuntimeError("the graph failed")

    def repeat(self, context: int, node: int) -> tuple[int, int]:
        """Gives a graph, and how often the node is in it."""
        graph = self.ggml.new_graph_custom(context, MOST_REPEATS + 8, False)
        self.ggml.build_forward_expand(graph, node)
        self.compute(graph)  # This one compiles the pipeline.
        once = wall_seconds(lambda: self.compute(graph))
        # Enough to hide the submission, but no more than a second's worth on a slow device.
        repeats = max(1, int(min(max(0.04 / once, FEWEST_REPEATS), MOST_REPEATS, 1 / once)))
        for _ in range(repeats - 1):
            self.ggml.graph_add_node(graph, node)
        return graph, repeats

    def time_node(self, context: int, node: int) -> float:
        graph, repeats = self.repeat(context, node)
        # The card lowers its clocks while ggml compiles, and short kernels don't raise them.
        start = time.perf_counter()
        while time.perf_counter() - start < RAMP_SECONDS:
            self.compute(self.pacer)
        return best_wall_seconds(lambda: self.compute(graph)) / repeats

    def multiply(self, product: Product, a: Array, b: Array) -> tuple[Array, float]:
        ggml, element = self.ggml, GGML_TYPES[TYPES[product.type][0]]
        # ggml takes only a transposed B, and is not charged for the transposing.
        arrays = [np.ascontiguousarray(b.transpose(0, 2, 1)), a]
        with ExitStack() as cleanup:
            context = ggml.init(InitParams(1 << 20, None, True))
            cleanup.callback(ggml.free, context)
            tensors = [ggml.new_tensor_3d(context, element, *x.shape[::-1]) for x in arrays]
            node = ggml.mul_mat(context, *tensors)
            ggml.mul_mat_set_prec(node, GGML_PREC_F32)
            if not ggml.backend_supports_op(self.backend, node):
                raise RuntimeError("not supported on this device")
            buffer = self.allocate(context)
            cleanup.callback(ggml.backend_buffer_free, buffer)
            ggml.backend_buffer_clear(buffer, 0)
            result = np.full(result_shape(product), np.nan, np.float32)
            for tensor, array in zip([*tensors, node], [*arrays, result], strict=True):
                ggml.backend_tensor_set(tensor, array.ctypes.data, 0, array.nbytes)
            seconds = self.time_node(context, node)
            ggml.backend_tensor_get(node, result.ctypes.data, 0, result.nbytes)
            return result, seconds


if __name__ == "__main__":
    serve(Ggml)
