"""Times one matmul file on one thread: through kiln-run, and through IREE with data tiling."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from cpu_problem import Shape

KILN_TOOLS = Path(__file__).resolve().parents[3] / "build/bin"
IREE_TOOLS = Path(sys.executable).parent
ELEMENTS = {"f32f32f32": ("f32", "f32", np.float32), "i8i8i32": ("i8", "i32", np.int8)}
IREE_FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-data-tiling",
    "--iree-llvmcpu-enable-ukernels=all",
]
REPETITIONS = 10


def iree_is_installed() -> bool:
    return all((IREE_TOOLS / tool).exists() for tool in ("iree-compile", "iree-benchmark-module"))


def run(tool: Path, *arguments: str) -> str:
    done = subprocess.run([tool, *arguments], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{tool.name} failed: {done.stderr}")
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


def time_iree(source: str, inputs: list[str], output: str, seconds: float) -> float:
    run(IREE_TOOLS / "iree-compile", source, "-o", f"{source}.vmfb", *IREE_FLAGS)
    call = [f"--module={source}.vmfb", "--function=main", "--device=local-sync", *inputs]
    # With the caching allocator, the packed copies are not mapped afresh for each call.
    call.append("--device_allocator=caching")
    run(IREE_TOOLS / "iree-run-module", *call, output)
    report = run(
        IREE_TOOLS / "iree-benchmark-module",
        *call,
        "--benchmark_format=json",
        "--time_unit=ns",
        f"--benchmark_repetitions={REPETITIONS}",
        f"--benchmark_min_time={seconds / REPETITIONS}s",
    )
    samples = json.loads(report)["benchmarks"]
    return 1e-9 * min(float(s["real_time"]) for s in samples if s["run_type"] == "iteration")


def time_kiln_run(source: str, inputs: list[str], output: str, _seconds: float) -> float:
    flags = ["--target=cpu", "--threads=1", "--benchmark", "--json", output, *inputs]
    reports = (run(KILN_TOOLS / "kiln-run", source, *flags) for _ in range(2))
    return min(float(json.loads(report)["seconds"]) for report in reports)


TIMERS: dict[str, Callable[[str, list[str], str, float], float]] = {
    "kiln-run": time_kiln_run,
    "iree": time_iree,
}


def checked_seconds(compiler: str, matmul_type: str, shape: Shape, seconds: float) -> float:
    batch = [shape.batch] if shape.batch > 1 else []
    sizes = [batch + pair for pair in ([shape.m, shape.k], [shape.k, shape.n], [shape.m, shape.n])]
    generator = np.random.default_rng(0)
    lhs, rhs = (generator.integers(-8, 8, size).astype(np.float32) for size in sizes[:2])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "matmul.mlir").write_text(program(matmul_type, sizes))
        inputs = []
        for name, operand in (("lhs", lhs), ("rhs", rhs)):
            np.save(f"{folder}/{name}.npy", operand.astype(ELEMENTS[matmul_type][2]))
            inputs.append(f"--input=@{folder}/{name}.npy")
        output = f"--output=@{folder}/result.npy"
        taken = TIMERS[compiler](f"{folder}/matmul.mlir", inputs, output, seconds)
        if not np.array_equal(np.load(f"{folder}/result.npy"), lhs @ rhs):
            raise RuntimeError(f"{compiler}'s result for {matmul_type} {shape} is wrong")
    return taken
