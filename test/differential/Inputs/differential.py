"""Runs seeded random programs through Kiln and through upstream's loops, and compares them."""

import argparse
import collections
import hashlib
import os
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import upstream
from kernel_programs import KernelProgram
from linalg_programs import LinalgProgram
from nest_programs import NestProgram
from program import EXACT

FAMILIES = [LinalgProgram, KernelProgram, LinalgProgram, NestProgram]
BATCH, TIMEOUT = 20, 300
# Lesser devices, all of which can still run every program.
MASKS = [
    "",
    "",
    "max_threads=128,max_grid=5,max_shared_bytes=16384,binding_alignment=256",
    "matrix",
]

# With these glibc overwrites freed memory, which shows up its use even inside MLIR.
POISONED_HEAP = {"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}


def generate(seed):
    return FAMILIES[seed % len(FAMILIES)](seed)


def fingerprint(program):
    parts = [program.source().encode(), *(x.tobytes() for x in program.inputs)]
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


def recording_of(folder, program):
    return folder / f"{program.seed}-{fingerprint(program)}.npz"


def references(programs, options):
    if not options.replay:
        return upstream.run(programs)
    paths = [recording_of(options.replay, program) for program in programs]
    return [list(np.load(path).values()) for path in paths]


def difference(array, actual, expected):
    """Describes how two outputs differ, if they do. All NaNs are alike, and so are both zeros."""
    if actual.shape != expected.shape or actual.itemsize != expected.itemsize:
        return f"{array} is {actual.dtype}{actual.shape}, not {expected.dtype}{expected.shape}"
    actual, expected = (x.view(upstream.DTYPES[array.element]) for x in (actual, expected))
    if array.element in EXACT:
        actual, expected = actual.astype(float), expected.astype(float)
    wrong = np.argwhere((actual != expected) & ((actual == actual) | (expected == expected)))
    if len(wrong) == 0:
        return None
    at = tuple(wrong[0].tolist())
    first = f"{array}{list(at)} is {actual[at]}, not {expected[at]}"
    return f"{len(wrong)} of {actual.size} differ: {first}"


def ways_to_run(program):
    """Each target, with its environment and flags."""
    choose = random.Random(program.seed).choice
    mask = ",".join(filter(None, [os.environ.get("KILN_DEVICE_MASK"), choose(MASKS)]))
    yield "vulkan", {"KILN_DEVICE_MASK": mask}, program.flags
    if program.runs_on_cpu:
        yield "cpu", {}, ["--target=cpu", choose(["--cpu_features=host"] * 3 + ["--cpu_features="])]


def run_once(program, expected, folder, environment, flags):
    """Gives a verdict and its details, and leaves in `folder` a script that repeats the run."""
    inputs = [f"--input=@in{i}.npy" for i in range(len(program.inputs))]
    outputs = [f"--output=@out{i}.npy" for i in range(len(expected))]
    command = ["kiln-run", "program.mlir", *flags, *inputs, *outputs]
    environment = environment | POISONED_HEAP
    settings = [f"{name}={value}" for name, value in environment.items()]
    (folder / "run.sh").write_text(shlex.join(["env", *settings, *command]) + ' "$@"\n')
    run = partial(
        subprocess.run,
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
    )
    try:
        done = run(command)
    except subprocess.TimeoutExpired:
        return "hung", f"no result in {TIMEOUT} s"
    if done.returncode:
        lines = [line for line in done.stderr.splitlines() if "remark: " not in line]
        verdict = "refused" if done.returncode == 1 else "crashed"
        return verdict, f"status {done.returncode}: " + "\n".join(lines)[:300]
    for i, (array, wanted) in enumerate(zip(program.outputs(), expected, strict=True)):
        if found := difference(array, np.load(folder / f"out{i}.npy"), wanted):
            return "differed", f"output {i}: {found}"
    if (
        isinstance(program, NestProgram)
        and "gpu.launch" not in run([*command[:3], "--emit=linalg"]).stdout
    ):
        return "agreed, wholly on the host", ""
    return "agreed", ""


def check(program, expected, keep):
    """Gives a family, target and verdict for each run."""
    family = type(program).__name__.removesuffix("Program").lower()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "program.mlir").write_text(program.source())
        for i, array in enumerate(program.inputs):
            np.save(folder / f"in{i}.npy", array)
        for target, environment, flags in ways_to_run(program):
            verdict, details = run_once(program, expected, folder, environment, flags)
            if not verdict.startswith("agreed"):
                print(
                    f"seed {program.seed}, {family} on {target}, {verdict}: {details}", flush=True
                )
                if keep:
                    kept = shutil.copytree(
                        folder, keep / f"{program.seed}-{target}", dirs_exist_ok=True
                    )
                    for i, array in enumerate(expected):
                        np.save(kept / f"expected{i}.npy", array)
            yield family, target, verdict


def run_batch(options, seeds):
    programs, verdicts = list(map(generate, seeds)), []
    for program, expected in zip(programs, references(programs, options), strict=True):
        if options.record:
            np.savez_compressed(recording_of(options.record, program), *expected)
        else:
            verdicts += check(program, expected, options.keep)
    return verdicts


def main():
    parser = argparse.ArgumentParser(prog="./dev differential", description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, help="the number of programs")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="save each failed run there")
    parser.add_argument(
        "--record", type=Path, metavar="FOLDER", help="only save upstream's results"
    )
    parser.add_argument(
        "--replay", type=Path, metavar="FOLDER", help="use saved results, and need no mlir-opt"
    )
    options = parser.parse_args()
    if options.record:
        options.record.mkdir(parents=True, exist_ok=True)
    seeds = range(options.first, options.first + options.count)
    size = 1 if options.replay else BATCH
    batches = [seeds[i : i + size] for i in range(0, len(seeds), size)]
    counts = collections.Counter()
    with ProcessPoolExecutor(options.jobs) as pool:
        for verdicts in pool.map(partial(run_batch, options), batches):
            counts.update(verdicts)
    for (family, target, verdict), count in sorted(counts.items()):
        print(f"{family} on {target}: {count} {verdict}")
    return int(any(not verdict.startswith("agreed") for _, _, verdict in counts))


if __name__ == "__main__":
    sys.exit(main())
