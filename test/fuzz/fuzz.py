"""Fuzzes Kiln's parsers with libFuzzer, from seeds made here and from the tests' own files."""

import argparse
import io
import os
import re
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np

TESTS = Path(__file__).resolve().parent.parent


def npy_seeds():
    cases = [("f4", (2, 3)), (">i2", (3, 1, 2)), ("?", (5,)), (">f8", ()), ("u8", (0, 4))]
    for number, (dtype, shape) in enumerate([*cases, (ml_dtypes.bfloat16, (2,)), (">u4", (4, 4))]):
        file = io.BytesIO()
        array = np.ones(shape, dtype, order="CF"[number % 2])
        np.lib.format.write_array(file, array, (1 + number % 3, 0))
        yield file.getvalue()


def input_seeds():
    yield from [b"2x2xf32=[1 2][3 4]", b"3xi1=true false 1", b"f16=-0x1.8p3", b"0x4xui8", b"i64=-7"]
    yield from [b"4xbf16=nan,inf,-inf,1e-40", b"2x3x4xindex=9", b"2xf64=1e308 .5", b"ui16=0xffff"]
    yield b"4000000000x4000000000x2xi32=1"


def config_seeds():
    yield b"form=shared,tile_m=128,tile_n=64,tile_k=32,stages=2,pack_a=yes,narrow=no"
    yield b"form=fragment, prefetch=0, matrix_m=16 workers_k=2,split_k=4,band=8,tile_batch=3"


def pipeline_seeds():
    yield b"builtin.module(cse,func.func(kiln-pass{a=1 size=2,2}),canonicalize{max-iterations=3})"
    yield b"gpu.module(spirv.module(spirv-update-vce)), any(kiln-pass{a='}' size={1}})"
    yield b"a size={2,30,400}"
    yield b'inline{default-pipeline="cse,canonicalize{top-down=false}"}'


def device_seeds():
    yield b"f16,matrix,max_grid=5,max_block=8x8x2,binding_alignment=512"
    for path in (TESTS.parent / "docs/examples/devices").iterdir():
        yield path.read_bytes()


def upgrade_seeds():
    for path in [*TESTS.glob("unit/support/Inputs/*.mlir"), TESTS / "tools/older.mlir"]:
        lines = path.read_bytes().splitlines(keepends=True)
        for first in range(0, len(lines), 2):
            yield b"".join(lines[first : first + 3])


# Each parser's seeds, and the longest input to try.
PARSERS = {
    "npy": (npy_seeds, 2048),
    "input": (input_seeds, 512),
    "config": (config_seeds, 512),
    "pipeline": (pipeline_seeds, 512),
    "device": (device_seeds, 2048),
    "upgrade": (upgrade_seeds, 1024),
}


def fuzz(build, name, seconds):
    """Tells whether the parser held. The corpus grows from one run to the next."""
    seeds, longest = PARSERS[name]
    folder = build / "fuzz" / name
    corpus, log = folder / "corpus", folder / "log"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    command = [build / f"bin/fuzz-{name}", corpus, f"-max_total_time={seconds}", "-timeout=20"]
    command += [f"-max_len={longest}", "-print_final_stats=1"]
    # Clang links libFuzzer's libstdc++ ahead of the sanitizers' runtime.
    environment = os.environ | {
        "ASAN_OPTIONS": "allocator_may_return_null=1:verify_asan_link_order=0"
    }
    with log.open("w") as out:
        status = subprocess.call(command, cwd=folder, env=environment, stdout=out, stderr=out)
    inputs = re.findall(r"executed_units: (\d+)", log.read_text(errors="replace")) or ["0"]
    verdict = f"FAILED, see {log}" if status else "no finding"
    print(f"{name}: {int(inputs[-1]):,} inputs, {verdict}", flush=True)
    return status == 0


def main():
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("parsers", nargs="*", metavar="PARSER", help=", ".join(PARSERS))
    parser.add_argument("--seconds", type=int, default=600, help="for each; default %(default)s")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.parsers) - set(PARSERS):
        parser.error(f"there is no parser '{min(unknown)}'; they are {', '.join(PARSERS)}")
    held = [fuzz(options.build, name, options.seconds) for name in options.parsers or PARSERS]
    return int(not all(held))


sys.exit(main())
