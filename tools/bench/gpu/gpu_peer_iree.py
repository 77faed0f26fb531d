"""IREE's Vulkan target on a linalg matmul."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from gpu_iree import Program, run_tool, target_for
from gpu_linalg import linalg_text
from gpu_peer import Array, serve
from gpu_records import Product


class Iree:
    """The argument is the name of Kiln's device, as IREE must be told what to compile for."""

    def __init__(self) -> None:
        if "vulkan://" not in run_tool("iree-run-module", "--list_devices=vulkan"):
            raise RuntimeError("it finds no Vulkan device")
        self.device = "its default Vulkan device"

    def multiply(self, product: Product, a: Array, b: Array) -> tuple[Array, float]:
        with TemporaryDirectory() as folder:
            program = Program(
                linalg_text(product), "product", target_for(sys.argv[1]), Path(folder)
            )
            inputs = []
            for name, array in [("a", a), ("b", b.mT.copy() if product.transpose_b else b)]:
                np.save(Path(folder, name), array if product.batch > 1 else array[0])
                inputs.append(f"@{folder}/{name}.npy")
            program.run(inputs, f"--output=@{folder}/c.npy")
            return np.load(Path(folder, "c.npy")), program.seconds(inputs)


if __name__ == "__main__":
    serve(Iree)
