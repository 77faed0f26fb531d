"""Runs Kiln and the peers, each in processes of its own, so that a crash loses only one case."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gpu_records import KILN, TYPES, Measurement, Product

TIMEOUT_SECONDS = 600
# The exit status of a peer that cannot run on this machine at all.
ABSENT = 77


@dataclass(frozen=True)
class Peer:
    script: str
    types: tuple[str, ...]
    uses_vulkan: bool = True


# ggml's f32 is not true f32, and IREE would accumulate an f16 result in f16.
PEERS = {
    "ggml": Peer("gpu_peer_ggml.py", ("f16f16f32", "bf16bf16f32")),
    "cuBLAS": Peer("gpu_peer_cublas.py", tuple(TYPES), uses_vulkan=False),
    "IREE": Peer("gpu_peer_iree.py", ("f16f16f32", "i8i8i32", "f32f32f32")),
}


def note(text: str) -> None:
    print(f"bench: {text}", file=sys.stderr, flush=True)


def is_software(device: str) -> bool:
    return device.startswith("llvmpipe")


def run(command: list[str], stdin: str = "", **environment: str) -> tuple[int, list[str], str]:
    """Gives the exit status, the JSON lines printed, and the last thing said on stderr."""
    try:
        done = subprocess.run(
            command,
            input=stdin.encode(),
            capture_output=True,
            env=os.environ | environment,
            timeout=TIMEOUT_SECONDS,
        )
        status, stdout, stderr = done.returncode, done.stdout, done.stderr
    except subprocess.TimeoutExpired as late:
        status, stdout, stderr = 1, late.stdout or b"", b"timed out"
    except OSError as error:
        status, stdout, stderr = 1, b"", str(error).encode()
    lines = [line for line in stdout.decode(errors="replace").splitlines() if line[:1] == "{"]
    said = stderr.decode(errors="replace").strip().splitlines()
    return status, lines, said[-1] if said else f"exit status {status}"


def run_kiln(program: Path, product: Product) -> Measurement:
    status, lines, said = run([str(program), *product.arguments, "--json"], KILN_DB="none")
    record = json.loads(lines[-1]) if lines else {}
    if status or not record.get("correct"):
        error = "wrong result" if record.get("correct") is False else said
        return Measurement(KILN, product, error=error, device=record.get("device"))
    kept = ("seconds", "device", "config", "compile_seconds", "scratch_bytes")
    return Measurement(KILN, product, **{key: record.get(key) for key in kept})


def vulkan_environment(folder: Path, device: str) -> dict[str, str]:
    libraries = [str(folder / "ggml/lib"), os.environ.get("LD_LIBRARY_PATH", "")]
    libraries.append(str(folder / "vulkan/lib"))
    environment = {"LD_LIBRARY_PATH": os.pathsep.join(filter(None, libraries))}
    lavapipe = [str(path) for path in folder.glob("vulkan/share/vulkan/icd.d/lvp_icd*.json")]
    if is_software(device) and lavapipe:
        # ggml passes over a CPU device unless it is named.
        environment |= {"VK_DRIVER_FILES": lavapipe[0], "GGML_VK_VISIBLE_DEVICES": "0"}
    return environment


def run_peer(
    name: str, products: list[Product], folder: Path, device: str
) -> Iterator[Measurement]:
    """One process takes all the cases, as making a device is slow. gpu_peer.py is the other end."""
    peer = PEERS[name]
    left = [p for p in products if p.type in peer.types and not p.is_variant]
    command = [sys.executable, str(Path(__file__).with_name(peer.script)), device]
    environment = vulkan_environment(folder, device) if peer.uses_vulkan else {}
    while left:
        requests = "".join(Measurement(name, product).to_json() + "\n" for product in left)
        status, lines, said = run(command, requests, **environment)
        if status == ABSENT or said.startswith("ModuleNotFoundError"):
            note(f"skipping {name}: {said}")
            return
        yield from map(Measurement.from_json, lines)
        if len(lines) < len(left):
            yield Measurement(name, left[len(lines)], error=said)
        left = left[len(lines) + 1 :]
