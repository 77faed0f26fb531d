"""Times launches, bandwidth-bound programs and small models through kiln-run, beside peers."""

import argparse
import importlib
import importlib.util
import json
import string
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
BIG, BIG_BYTES = "8192x8192xf32", 4 * 8192**2
LAUNCHES, IREE_REPEATS = 1000, 20
# The function, its inputs, its result, and how many large arrays it reads and writes.
STREAMS = [
    ("chain", [f"{BIG}=2", f"{BIG}=7"], f"{BIG}=4", 3),
    ("row_sums", [f"{BIG}=1"], "8192xf32=8192", 1),
    ("column_sums", [f"{BIG}=1"], "8192xf32=8192", 1),
    ("total", [f"{BIG}=1"], f"f32={8192**2}", 1),
    ("transpose", [f"{BIG}=3"], f"{BIG}=3", 2),
    ("loops", [f"{BIG}=3", BIG], f"{BIG}=6", 2),
]
SMALL_MODEL, LARGE_MODEL = (64, 256, 1024, 4), (2048, 4096, 16384, 32)


def kiln(
    source: str, function: str, inputs: list[str], expected: str, *flags: str
) -> dict[str, Any]:
    command = ["kiln-run", "-", "-e", function, "--benchmark", "--json"]
    command += [f"--input={array}" for array in inputs]
    command += [f"--expected-output={expected}", *flags]
    output = subprocess.run(command, input=source, text=True, stdout=subprocess.PIPE, check=True)
    report: dict[str, Any] = json.loads(output.stdout.splitlines()[-1])
    return report


def find_torch() -> Any:
    torch = importlib.import_module("torch") if importlib.util.find_spec("torch") else None
    return torch if torch and torch.cuda.is_available() else None


def torch_seconds(torch: Any, run: Callable[..., Any], shapes: list[str]) -> float:
    sizes = [[int(size) for size in shape.split("x")] for shape in shapes]
    operands = [torch.full(size, 2**-6, dtype=torch.float16, device="cuda") for size in sizes]
    for calls in (20, 200):  # The first round warms up.
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            run(*operands)
        torch.cuda.synchronize()
    return (time.perf_counter() - start) / calls


def iree_seconds(module: Path, source: str, function: str, inputs: list[str], result: str) -> float:
    """Reuses a compiled module, so that a machine with only IREE's runtime can time it."""

    def tool(*command: str) -> str:
        return subprocess.run(
            command, input=source, text=True, capture_output=True, check=True, timeout=60
        ).stdout

    if not module.exists():
        module.parent.mkdir(parents=True, exist_ok=True)
        target = ["--iree-hal-target-device=vulkan", "--iree-vulkan-target=ampere"]
        repeat = f"--iree-hal-benchmark-dispatch-repeat-count={IREE_REPEATS}"
        tool("iree-compile", "-", *target, repeat, f"-o={module}")
    call = ["--device=vulkan", f"--module={module}", f"--function={function}"]
    call += [f"--input={array}" for array in inputs]
    tool("iree-run-module", *call, f"--expected_output={result}")
    call += [f"--batch_size={IREE_REPEATS}", "--time_unit=us", "--benchmark_format=json"]
    return (
        float(json.loads(tool("iree-benchmark-module", *call))["benchmarks"][0]["real_time"]) / 1e6
    )


def time_launches() -> None:
    source = (HERE / "launches.mlir").read_text()
    for function in ("synchronous", "queued"):
        seconds = kiln(source, function, [], f"f32={LAUNCHES}")["call_seconds"]
        print(f"{function} launch: {seconds / LAUNCHES * 1e6:.1f} us")


def time_streams(torch: Any) -> None:
    source = (HERE / "streams.mlir").read_text()
    copy_rate = 2 * BIG_BYTES / torch_seconds(torch, torch.Tensor.copy_, ["8192x16384"] * 2)
    print(f"copy (PyTorch): {copy_rate / 1e9:.0f} GB/s")
    for function, inputs, expected, arrays in STREAMS:
        rate = (
            arrays * BIG_BYTES / kiln(source, function, inputs, expected, "--map-loops")["seconds"]
        )
        print(f"{function}: {rate / 1e9:.0f} GB/s, {rate / copy_rate:.0%} of copy")


def time_models(torch: Any, iree: Path, tokens: int, width: int, hidden: int, heads: int) -> None:
    template = string.Template((HERE / "models.mlir").read_text())
    source = template.substitute(tokens=tokens, width=width, hidden=hidden, heads=heads)
    per_head = f"{heads}x{tokens}x64"
    models: list[tuple[str, list[str], float, Callable[..., Any]]] = [
        (
            "mlp",
            [f"{tokens}x{width}", f"{width}x{hidden}", f"{hidden}x{width}"],
            width * hidden * 2**-18,
            lambda x, up, down: (x @ up).relu() @ down,
        ),
        (
            "attention",
            [per_head, f"{heads}x64x{tokens}", per_head],
            2**-6,
            lambda q, k, v: (q @ k).softmax(2) @ v,
        ),
    ]
    for function, shapes, result, eager in models:
        inputs = [f"{shape}xf16={2**-6}" for shape in shapes]
        expected = f"{shapes[0]}xf16={result}"
        seconds = kiln(source, function, inputs, expected)["seconds"]
        peer = f", PyTorch {torch_seconds(torch, eager, shapes) * 1e6:.1f} us" if torch else ""
        try:
            module = iree / f"{tokens}.vmfb"
            peer += (
                f", IREE {iree_seconds(module, source, function, inputs, expected) * 1e6:.1f} us"
            )
        except (FileNotFoundError, subprocess.TimeoutExpired) as error:
            peer += f", IREE skipped: {error}"
        except subprocess.CalledProcessError as error:
            peer += f", IREE failed: {(error.stderr or error.stdout)[:200]!r}"
        print(f"{function}, {tokens} tokens: {seconds * 1e6:.1f} us{peer}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("iree", type=Path, help="the folder that keeps IREE's compiled modules")
    iree, torch = parser.parse_args().iree, find_torch()
    time_launches()
    time_models(torch, iree, *SMALL_MODEL)
    if torch:
        time_models(torch, iree, *LARGE_MODEL)
        time_streams(torch)
    else:
        print("skipped, for want of PyTorch with CUDA: the large models and the bandwidth cases")


if __name__ == "__main__":
    main()
