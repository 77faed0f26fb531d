"""IREE's Vulkan target: a linalg matmul with its dispatches repeated, by the median wall time."""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from gpu_peer import Array, serve
from gpu_records import TYPES, Product

REPEATS = 20


def linalg_text(product: Product) -> str:
    operand, result = TYPES[product.type]
    batch, op = (f"{product.batch}x", "batch_matmul") if product.batch > 1 else ("", "matmul")
    a = f"tensor<{batch}{product.M}x{product.K}x{operand}>"
    b = f"tensor<{batch}{product.K}x{product.N}x{operand}>"
    c = f"tensor<{batch}{product.M}x{product.N}x{result}>"
    maps = ""
    if product.transpose_b:
        b = f"tensor<{batch}{product.N}x{product.K}x{operand}>"
        outer = "b, " if batch else ""
        uses = [f"affine_map<({outer}m, n, k) -> ({outer}{x})>" for x in ("m, k", "n, k", "m, n")]
        maps = f"indexing_maps = [{', '.join(uses)}]"
    return f"""
      func.func @product(%a: {a}, %b: {b}) -> {c} {{
        %zero = arith.constant {"0" if result == "i32" else "0.0"} : {result}
        %empty = tensor.empty() : {c}
        %zeros = linalg.fill ins(%zero : {result}) outs(%empty : {c}) -> {c}
        %c = linalg.{op} {maps} ins(%a, %b : {a}, {b}) outs(%zeros : {c}) -> {c}
        return %c : {c}
      }}"""


def run_tool(name: str, *flags: str, folder: str | None = None) -> str:
    """IREE's tools, unlike its Python bindings, put the operands in the device's own memory."""
    beside_python = Path(sys.executable).with_name(name)
    command = [str(beside_python) if beside_python.exists() else name, *flags]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        said = [line for line in done.stderr.splitlines() if "FLAGS ERROR" not in line]  # A banner.
        raise RuntimeError("\n".join(said) or f"{name} failed")
    return done.stdout


class Iree:
    """The argument is the name of Kiln's device, as IREE must be told what to compile for."""

    def __init__(self) -> None:
        if "vulkan://" not in run_tool("iree-run-module", "--list_devices=vulkan"):
            raise RuntimeError("it finds no Vulkan device")
        self.device = "its default Vulkan device"
        self.flags = [
            "--iree-hal-target-device=vulkan",
            f"--iree-hal-benchmark-dispatch-repeat-count={REPEATS}",
        ]
        # IREE knows no Hopper, whose matrix shapes on Vulkan are Ampere's.
        target = os.environ.get("IREE_VULKAN_TARGET", "ampere" if "NVIDIA" in sys.argv[1] else "")
        if target:
            self.flags.append(f"--iree-vulkan-target={target}")

    def multiply(self, product: Product, a: Array, b: Array) -> tuple[Array, float]:
        with TemporaryDirectory() as folder:
            Path(folder, "product.mlir").write_text(linalg_text(product))
            run_tool("iree-compile", "product.mlir", *self.flags, "-o=m.vmfb", folder=folder)
            call = ["--device=vulkan", "--module=m.vmfb", "--function=product"]
            for name, array in [("a", a), ("b", b.mT.copy() if product.transpose_b else b)]:
                np.save(Path(folder, name), array if product.batch > 1 else array[0])
                call.append(f"--input=@{name}.npy")
            run_tool("iree-run-module", *call, "--output=@c.npy", folder=folder)
            call += [f"--batch_size={REPEATS}", "--time_unit=us", "--benchmark_format=json"]
            call += ["--benchmark_min_time=0.05s", "--benchmark_repetitions=3"]
            runs = json.loads(run_tool("iree-benchmark-module", *call, folder=folder))["benchmarks"]
            times = [run["real_time"] for run in runs if run["run_type"] == "iteration"]
            return np.load(Path(folder, "c.npy")), median(times) / 1e6


if __name__ == "__main__":
    serve(Iree)
