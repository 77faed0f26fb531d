"""cuBLAS through PyTorch: launches in a CUDA graph, timed by events, by the median."""

from collections.abc import Callable
from importlib import import_module
from statistics import median
from typing import Any

from gpu_peer import Array, serve
from gpu_records import TYPES, Product

LAUNCHES, REPLAYS = 20, 9


class Cublas:
    def __init__(self) -> None:
        self.torch = torch = import_module("torch")
        if not torch.cuda.is_available():
            raise RuntimeError("PyTorch finds no CUDA device")
        torch.set_float32_matmul_precision("highest")  # No TF32.
        self.device: str = torch.cuda.get_device_name()

    def upload(self, product: Product, array: Array) -> Any:
        tensor = self.torch.from_numpy(array if product.batch > 1 else array[0]).cuda()
        return tensor.view(self.torch.bfloat16) if product.type == "bf16bf16f32" else tensor

    def launcher(self, product: Product, a: Any, b: Any) -> Callable[[], Any]:
        torch = self.torch
        operand, result = TYPES[product.type]
        if operand == "i8":
            return lambda: torch._int_mm(a, b)
        if operand == result:
            return lambda: a @ b
        multiply = torch.bmm if product.batch > 1 else torch.mm
        return lambda: multiply(a, b, out_dtype=torch.float32)

    def time(self, launch: Callable[[], Any]) -> tuple[Any, float]:
        cuda = self.torch.cuda
        # cuBLAS sets itself up on a stream's first call, which must not happen during capture.
        stream, graph = cuda.Stream(), cuda.CUDAGraph()
        cuda.synchronize()
        with cuda.stream(stream):
            launch()
        cuda.synchronize()
        with cuda.graph(graph, stream=stream):
            for _ in range(LAUNCHES - 1):
                launch()  # Dropped at once, so that every launch writes the same memory.
            result = launch()
        result.zero_()
        # All are queued before any is waited for, so that the host is not part of the time.
        events = [cuda.Event(enable_timing=True) for _ in range(REPLAYS + 1)]
        for event in events:
            graph.replay()
            event.record()
        cuda.synchronize()
        times = [start.elapsed_time(end) for start, end in zip(events, events[1:], strict=False)]
        return result.cpu(), median(times) / 1e3 / LAUNCHES

    def multiply(self, product: Product, a: Array, b: Array) -> tuple[Array, float]:
        lhs, rhs = self.upload(product, a), self.upload(product, b)
        if product.transpose_b:
            rhs = rhs.mT.contiguous().mT
        result, seconds = self.time(self.launcher(product, lhs, rhs))
        return result.numpy(), seconds


if __name__ == "__main__":
    serve(Cublas)
