"""Times start-up, launches, bandwidth-bound programs and small models, beside peers."""

import argparse
import importlib
import importlib.util
import json
import math
import os
import shutil
import string
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

sys.path.append(str(Path(__file__).parents[1] / "gpu"))
from gpu_iree import Program, target_for

HERE = Path(__file__).parent
LAUNCHES, STARTS = 1000, 21
STREAM_ARRAYS = [(8192, "f32"), (8191, "f32"), (8192, "f16"), (8191, "f16")]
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


def time_start_up(file: Path) -> None:
    """On lavapipe, against stock mlir-opt piped to mlir-runner with Kiln's runtime."""
    ours, stock = shutil.which("kiln-run"), shutil.which("mlir-runner-22")
    if not ours or not stock:
        print("skipped, for want of mlir-runner-22: start-up")
        return
    mlir = Path(stock).resolve().parents[1]
    runtime = Path(ours).parents[1] / "lib/libvulkan-runtime-wrappers.so"
    environment = os.environ | {"KILN_DEVICE": "lavapipe"}
    # Lavapipe needs a newer libstdc++ than mlir-runner would load.
    newer = environment | {"LD_LIBRARY_PATH": str(HERE.parents[2] / ".deps/vulkan/lib")}

    def run_kiln() -> bytes:
        return subprocess.check_output([ours, file], env=environment)

    def run_stock() -> bytes:
        lower = [str(mlir / "bin/mlir-opt"), str(file), "-test-vulkan-runner-pipeline"]
        libraries = f"--shared-libs={runtime},{mlir}/lib/libmlir_runner_utils.so"
        with subprocess.Popen(lower, stdout=subprocess.PIPE) as lowering:
            command = [stock, "--entry-point-result=void", libraries]
            return subprocess.check_output(command, stdin=lowering.stdout, env=newer)

    times: dict[Callable[[], bytes], list[float]] = {run_kiln: [], run_stock: []}
    results = set()
    for _ in range(STARTS):
        for run, seconds in times.items():
            start = time.perf_counter()
            results.add(run().splitlines()[-1])
            seconds.append(time.perf_counter() - start)
    if len(results) != 1:
        sys.exit(f"kiln-run and mlir-runner disagree on {file}: {results}")
    own, other = (median(seconds) * 1e3 for seconds in times.values())
    print(f"start-up: {own:.1f} ms, stock tools {other:.1f} ms, ratio {own / other:.2f}")


def time_launches() -> None:
    source = (HERE / "launches.mlir").read_text()
    for function in ("synchronous", "queued"):
        seconds = kiln(source, function, [], f"f32={LAUNCHES}")["call_seconds"]
        print(f"{function} launch: {seconds / LAUNCHES * 1e6:.1f} us")


def stream_cases(side: int, element: str) -> list[tuple[str, list[str], str, int]]:
    """The function, its inputs, its result, and how many large arrays it reads and writes."""
    big, line, small = f"{side}x{side}x{element}", f"{side}x{element}", 2**-12
    return [
        ("chain", [f"{big}=2", f"{big}=7"], f"{big}=4", 3),
        ("row_sums", [f"{big}={small}"], f"{line}={side * small}", 1),
        ("column_sums", [f"{big}={small}"], f"{line}={side * small}", 1),
        ("total", [f"{big}={small}"], f"{element}={side**2 * small}", 1),
        ("transpose", [f"{big}=3"], f"{big}=3", 2),
        ("softmax", [f"{big}=3"], f"{big}={1 / side}", 2),
        ("argmax", [f"{big}=3"], f"{side}xi64=0", 1),
        ("pad", [f"{side - 2}x{side - 2}x{element}=3"], f"{big}=3", 2),
        ("loops", [f"{big}=3", big], f"{big}=6", 2),
    ]


def time_streams(torch: Any) -> None:
    template = string.Template((HERE / "streams.mlir").read_text())
    copy_rate = 8 * 8192**2 / torch_seconds(torch, torch.Tensor.copy_, ["8192x16384"] * 2)
    print(f"copy (PyTorch): {copy_rate / 1e9:.0f} GB/s")
    for side, element in STREAM_ARRAYS:
        source = template.substitute(side=side, inner=side - 2, type=element)
        for function, inputs, expected, arrays in stream_cases(side, element):
            report = kiln(source, function, inputs, expected, "--map-loops", "--atol=0")
            rate = arrays * side**2 * int(element[1:]) / 8 / report["seconds"]
            name = f"{function}, {side} x {side} {element}"
            print(f"{name}: {rate / 1e9:.0f} GB/s, {rate / copy_rate:.0%} of copy", flush=True)


def model_source(tokens: int, width: int, hidden: int, heads: int) -> str:
    template = string.Template((HERE / "models.mlir").read_text())
    return template.substitute(tokens=tokens, width=width, hidden=hidden, heads=heads)


def as_file(splat: str, folder: str) -> str:
    """IREE fills a splat by reading its first element back from the device, once for each other."""
    shape, value = splat.split("xf16=")
    path = Path(folder, splat)
    path.write_bytes(struct.pack("e", float(value)) * math.prod(map(int, shape.split("x"))))
    return f"{shape}xf16=@{path}"


def time_models(torch: Any, iree: Path, tokens: int, width: int, hidden: int, heads: int) -> None:
    source = model_source(tokens, width, hidden, heads)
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
        report = kiln(source, function, inputs, expected)
        peer = f", PyTorch {torch_seconds(torch, eager, shapes) * 1e6:.1f} us" if torch else ""
        program = Program(source, function, target_for(report["device"]), iree)
        try:
            with TemporaryDirectory() as folder:
                files = [as_file(splat, folder) for splat in inputs]
                peer += f", IREE {program.seconds(files) * 1e6:.1f} us"
                program.run(files, f"--expected_output={as_file(expected, folder)}")
        except RuntimeError as error:
            peer += f", IREE failed: {str(error)[:200]!r}"
        print(f"{function}, {tokens} tokens: {report['seconds'] * 1e6:.1f} us{peer}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("iree", type=Path, help="the folder that keeps IREE's compiled modules")
    parser.add_argument(
        "--compile-for",
        metavar="DEVICE",
        help="only compile IREE's modules, for a device such as NVIDIA on another machine",
    )
    parser.add_argument(
        "--start-up", type=Path, default=HERE / "start_up.mlir", help="the file to time that on"
    )
    flags = parser.parse_args()
    if flags.compile_for:
        for sizes in (SMALL_MODEL, LARGE_MODEL):
            Program(model_source(*sizes), "", target_for(flags.compile_for), flags.iree).compile()
        return
    iree, torch = flags.iree, find_torch()
    time_start_up(flags.start_up)
    time_launches()
    time_models(torch, iree, *SMALL_MODEL)
    if torch:
        time_models(torch, iree, *LARGE_MODEL)
        time_streams(torch)
    else:
        print("skipped, for want of PyTorch with CUDA: the large models and the bandwidth cases")


if __name__ == "__main__":
    main()
