"""Compiles, runs and times a function on IREE's Vulkan target."""

import hashlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median

# A call's overhead hides short kernels, so they are repeated, by a count that is compiled in.
REPEATS, SHORT_SECONDS = 20, 5e-3
TIMEOUT_SECONDS = 120


def run_tool(name: str, *flags: str, source: str = "") -> str:
    """IREE's tools, unlike its Python bindings, put the operands in the device's own memory."""
    beside_python = Path(sys.executable).with_name(name)
    command = [str(beside_python) if beside_python.exists() else name, *flags]
    try:
        done = subprocess.run(
            command, input=source, capture_output=True, text=True, timeout=TIMEOUT_SECONDS
        )
    except (FileNotFoundError, subprocess.TimeoutExpired) as error:
        late = isinstance(error, subprocess.TimeoutExpired)
        raise RuntimeError(f"{name} {'timed out' if late else 'is not installed'}") from error
    if done.returncode:
        said = [line for line in done.stderr.splitlines() if "FLAGS ERROR" not in line]  # A banner.
        raise RuntimeError("\n".join(said) or done.stdout or f"{name} failed")
    return done.stdout


def target_for(device: str) -> str:
    """IREE knows no Hopper, whose matrix shapes on Vulkan are Ampere's."""
    return os.environ.get("IREE_VULKAN_TARGET", "ampere" if "NVIDIA" in device else "")


@dataclass(frozen=True)
class Program:
    """Its modules are kept in `folder`, so that a machine with only IREE's runtime can use them."""

    source: str
    function: str
    target: str
    folder: Path

    def module(self, repeats: int) -> Path:
        key = hashlib.sha256((self.target + self.source).encode()).hexdigest()[:16]
        path = self.folder / f"{key}-{repeats}.vmfb"
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            flags = ["--iree-hal-target-device=vulkan", f"-o={path}"]
            flags.append(f"--iree-hal-benchmark-dispatch-repeat-count={repeats}")
            flags += [f"--iree-vulkan-target={self.target}"] if self.target else []
            run_tool("iree-compile", "-", *flags, source=self.source)
        return path

    def compile(self) -> None:
        for repeats in (1, REPEATS):
            self.module(repeats)

    def call(self, tool: str, repeats: int, inputs: list[str], *flags: str) -> str:
        where = ["--device=vulkan", f"--module={self.module(repeats)}"]
        arguments = [f"--input={array}" for array in inputs]
        return run_tool(tool, *where, f"--function={self.function}", *arguments, *flags)

    def run(self, inputs: list[str], *flags: str) -> None:
        self.call("iree-run-module", 1, inputs, *flags)

    def seconds(self, inputs: list[str]) -> float:
        """The median wall time of a call."""
        for repeats in (1, REPEATS):
            flags = [f"--batch_size={repeats}", "--time_unit=us", "--benchmark_format=json"]
            flags += ["--benchmark_min_time=0.05s", "--benchmark_repetitions=3"]
            runs = json.loads(self.call("iree-benchmark-module", repeats, inputs, *flags))
            times = [r["real_time"] for r in runs["benchmarks"] if r["run_type"] == "iteration"]
            seconds = float(median(times)) / 1e6
            if seconds > SHORT_SECONDS:
                break
        return seconds
