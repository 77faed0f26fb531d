"""IREE's Vulkan target on a linalg matmul."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from gpu_iree import Program, run_tool, target_for
from gpu_peer import Array, serve
from gpu_records import TYPES, Product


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
