"""Runs seeded random programs through Kiln and through upstream's loops, and compares them."""

import argparse
import collections
import hashlib
import json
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
from program import DTYPES, EXACT

FAMILIES = [LinalgProgram, KernelProgram, LinalgProgram, NestProgram]
BATCH, TIMEOUT = 20, upstream.TIMEOUT
# Lesser devices, all of which can still run every program.
MASKS = [
    "",
    "",
    "max_threads=128,max_grid=5,max_shared_bytes=16384,binding_alignment=256",
    "vulkan_minor=1,storage8,storage16,push_descriptors,subgroup_arithmetic,max_push_bytes=128",
]

# With these glibc overwrites freed memory, which shows up its use even inside MLIR.
POISONED_HEAP = {"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}


def generate(seed):
    return FAMILIES[seed % len(FAMILIES)](seed)


def digest(*parts):
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


def fingerprint(program):
    inputs = [x.tobytes() for x in program.inputs]
    return f"{program.seed}-{digest(program.source().encode(), *inputs)}"


def canonical(array, data):
    """Makes all NaNs alike, and both zeros."""
    data = data.view(DTYPES[array.element])
    if array.element not in EXACT:
        return data
    return np.where(data == data, data.astype(float) + 0.0, np.nan)


def digests(program, outputs):
    pairs = zip(program.outputs(), outputs, strict=True)
    return [digest(str(x.shape).encode(), canonical(array, x).tobytes()) for array, x in pairs]


def references(programs):
    """Upstream's outputs for each program, or None where upstream fails."""
    try:
        return upstream.run(programs)
    except subprocess.SubprocessError:
        return [None] if len(programs) == 1 else [references([x])[0] for x in programs]


def difference(array, actual, expected):
    if actual.shape != expected.shape:
        return f"its shape is {actual.shape}, not {expected.shape}"
    actual, expected = canonical(array, actual), canonical(array, expected)
    wrong = np.argwhere((actual != expected) & ((actual == actual) | (expected == expected)))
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


def run_once(program, wanted, expected, folder, environment, flags):
    """Gives a verdict and its details, and leaves in `folder` a script that repeats the run."""
    inputs = [f"--input=@in{i}.npy" for i in range(len(program.inputs))]
    outputs = [f"--output=@out{i}.npy" for i in range(len(wanted))]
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
    found = [np.load(folder / f"out{i}.npy") for i in range(len(wanted))]
    for i, (actual, right) in enumerate(zip(digests(program, found), wanted, strict=True)):
        if actual != right:
            details = expected and difference(program.outputs()[i], found[i], expected[i])
            return "differed", f"output {i}: {details or 'it is not the recorded one'}"
    if (
        isinstance(program, NestProgram)
        and "gpu.launch" not in run([*command[:3], "--emit=linalg"]).stdout
    ):
        return "agreed, wholly on the host", ""
    return "agreed", ""


def check(program, wanted, expected, keep):
    """Gives a family, target and verdict for each run. `wanted` has the digests of `expected`."""
    family = type(program).__name__.removesuffix("Program").lower()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "program.mlir").write_text(program.source())
        for i, array in enumerate(program.inputs):
            np.save(folder / f"in{i}.npy", array)
        for target, environment, flags in ways_to_run(program):
            verdict, details = run_once(program, wanted, expected, folder, environment, flags)
            if not verdict.startswith("agreed"):
                print(
                    f"seed {program.seed}, {family} on {target}, {verdict}: {details}", flush=True
                )
                if keep:
                    kept = shutil.copytree(
                        folder, keep / f"{program.seed}-{target}", dirs_exist_ok=True
                    )
                    for i, array in enumerate(expected or []):
                        np.save(kept / f"expected{i}.npy", array)
            yield family, target, verdict


def compare(keep, seeds):
    programs, verdicts = list(map(generate, seeds)), []
    for program, expected in zip(programs, references(programs), strict=True):
        if expected is None:
            print(f"seed {program.seed}: upstream failed", flush=True)
            verdicts.append(("any", "upstream", "failed"))
        else:
            verdicts += check(program, digests(program, expected), expected, keep)
    return verdicts


def record(seeds):
    programs = list(map(generate, seeds))
    pairs = zip(programs, upstream.run(programs), strict=True)
    return [(fingerprint(program), digests(program, expected)) for program, expected in pairs]


def replay(recording, keep, seeds):
    (program,) = map(generate, seeds)
    if fingerprint(program) not in recording:
        raise LookupError(f"the recording lacks seed {program.seed} as this generator makes it")
    return list(check(program, recording[fingerprint(program)], None, keep))


def main():
    parser = argparse.ArgumentParser(prog="./dev differential", description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, help="the number of programs")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="save each failed run there")
    parser.add_argument(
        "--record", type=Path, metavar="FILE", help="only save digests of upstream's results"
    )
    parser.add_argument(
        "--replay", type=Path, metavar="FILE", help="compare with those, not with upstream"
    )
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    job, size = record if options.record else partial(compare, options.keep), BATCH
    if options.replay:
        job, size = partial(replay, json.loads(options.replay.read_text()), options.keep), 1
    with ProcessPoolExecutor(options.jobs) as pool:
        batches = pool.map(job, [seeds[i : i + size] for i in range(0, len(seeds), size)])
        outcomes = [outcome for batch in batches for outcome in batch]
    if options.record:
        options.record.write_text(json.dumps(dict(outcomes)))
        return 0
    counts = collections.Counter(outcomes)
    for (family, target, verdict), count in sorted(counts.items()):
        print(f"{family} on {target}: {count} {verdict}")
    return int(any(not verdict.startswith("agreed") for _, _, verdict in counts))


if __name__ == "__main__":
    sys.exit(main())
