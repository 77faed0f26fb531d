"""Times a matmul compiled by IREE, with data tiling and micro-kernels on, on one thread."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from cpu_problem import Shape

TOOLS = Path(sys.executable).parent
ELEMENTS = {"f32f32f32": ("f32", "f32", np.float32), "i8i8i32": ("i8", "i32", np.int8)}
COMPILE_FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-data-tiling",
    "--iree-llvmcpu-enable-ukernels=all",
]
REPETITIONS = 10


def is_installed() -> bool:
    return all((TOOLS / tool).exists() for tool in ("iree-compile", "iree-benchmark-module"))


def run_tool(name: str, *arguments: str) -> str:
    done = subprocess.run([TOOLS / name, *arguments], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{name} failed: {done.stderr}")
    return done.stdout


def program(matmul_type: str, sizes: list[list[int]]) -> str:
    operand, element, _ = ELEMENTS[matmul_type]
    lhs, rhs, result = (
        f"tensor<{'x'.join(map(str, size))}x{name}>"
        for size, name in zip(sizes, (operand, operand, element), strict=True)
    )
    op = "batch_matmul" if len(sizes[0]) == 3 else "matmul"
    return f"""
func.func @main(%a: {lhs}, %b: {rhs}) -> {result} {{
  %zero = arith.constant {"0.0" if element == "f32" else "0"} : {element}
  %empty = tensor.empty() : {result}
  %zeros = linalg.fill ins(%zero : {element}) outs(%empty : {result}) -> {result}
  %c = linalg.{op} ins(%a, %b : {lhs}, {rhs}) outs(%zeros : {result}) -> {result}
  return %c : {result}
}}"""


def best_seconds(matmul_type: str, shape: Shape, seconds: float) -> float:
    batch = [shape.batch] if shape.batch > 1 else []
    sizes = [batch + pair for pair in ([shape.m, shape.k], [shape.k, shape.n], [shape.m, shape.n])]
    generator = np.random.default_rng(0)
    lhs, rhs = (generator.integers(-8, 8, size).astype(np.float32) for size in sizes[:2])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "matmul.mlir").write_text(program(matmul_type, sizes))
        run_tool("iree-compile", f"{folder}/matmul.mlir", "-o", f"{folder}/m.vmfb", *COMPILE_FLAGS)
        # With the caching allocator, the packed copies are not mapped afresh for each call.
        call = [f"--module={folder}/m.vmfb", "--function=main", "--device=local-sync"]
        call.append("--device_allocator=caching")
        for name, operand in (("lhs", lhs), ("rhs", rhs)):
            np.save(f"{folder}/{name}.npy", operand.astype(ELEMENTS[matmul_type][2]))
            call.append(f"--input=@{folder}/{name}.npy")
        run_tool("iree-run-module", *call, f"--output=@{folder}/result.npy")
        if not np.array_equal(np.load(f"{folder}/result.npy"), lhs @ rhs):
            raise RuntimeError(f"IREE's result for {matmul_type} {shape} is wrong")
        report = run_tool(
            "iree-benchmark-module",
            *call,
            "--benchmark_format=json",
            "--time_unit=ns",
            f"--benchmark_repetitions={REPETITIONS}",
            f"--benchmark_min_time={seconds / REPETITIONS}s",
        )
    runs = json.loads(report)["benchmarks"]
    return 1e-9 * min(float(run["real_time"]) for run in runs if run["run_type"] == "iteration")
