"""Measures kiln-tune: its search beside exhaustive and random ones, and defaults beside winners."""

import argparse
import json
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import gpu_cases as cases
from gpu_bench import find_above, list_of
from gpu_linalg import linalg_text
from gpu_records import Product
from gpu_runners import is_software

SUITE = [*cases.F16, cases.I8_CUBE, cases.F32_CUBE]
TRANSPOSED_BATCH = [*cases.with_f16_result(cases.BATCH).arguments, "--transpose-a", "--transpose-c"]
PARTS = ["batch", "search", "defaults"]
Row = dict[str, Any]


def stream(program: Path, *arguments: str) -> Iterator[Row]:
    with subprocess.Popen([program, "--json", *arguments], stdout=subprocess.PIPE) as tuner:
        for row in map(json.loads, tuner.stdout or ()):
            if row.get("outcome", "ok") != "ok":
                print(f"{row['outcome']}: {row['problem']} {row['config']}: {row['message']}")
            yield row
    if tuner.returncode:
        raise subprocess.CalledProcessError(tuner.returncode, tuner.args)


def tune(program: Path, *arguments: str) -> Row:
    """Gives the last thing printed."""
    return list(stream(program, *arguments))[-1]


def judge(name: str, value: float, most: float) -> None:
    print(f"{name}: {value:.3g}, at most {most:g}: {'met' if value <= most else 'MISSED'}")


def measure_batch(program: Path) -> None:
    winner = tune(program, *TRANSPOSED_BATCH, "--db=none")
    print(f"{winner['problem']}: {winner['config']}, default {1e6 * winner['default_seconds']:.2f}")
    judge("microseconds of the transposed batch, tuned", 1e6 * winner["seconds"], 4.5)


def measure_search(program: Path, products: list[Product], folder: Path, workers: int) -> None:
    print("product, candidates, exhaustive us, live guided us and seconds, replayed guided over")
    print("the best after a tenth, evaluations to within 3% for guided and random")
    replays, durations = [], []
    for product in products:
        start = time.perf_counter()
        guided = tune(program, *product.arguments, "--db=none")
        durations.append(time.perf_counter() - start)
        database = f"--db={folder / product.name.replace(' ', '-')}.db"
        whole = tune(program, *product.arguments, database, "--strategy=exhaustive")
        replays.append(row := tune(program, database, "--replay", f"--workers={workers}"))
        print(
            f"{product.name:32}{row['candidates']:6}{1e6 * whole['seconds']:9.2f}"
            f"{1e6 * guided['seconds']:9.2f}{durations[-1]:6.1f}"
            f"{row['guided_seconds'] / row['best_seconds']:7.3f}"
            f"{row['guided_evaluations']:6.0f}{row['random_evaluations']:6.0f}",
            flush=True,
        )
    gaps = [row["guided_seconds"] / row["best_seconds"] for row in replays]
    shares = [row["guided_evaluations"] / row["random_evaluations"] for row in replays]
    judge("guided over the exhaustive best after a tenth, worst", max(gaps), 1.03)
    judge("seconds of a guided search, worst", max(durations), 60)
    judge("guided evaluations over random, geometric mean", geometric_mean(shares), 0.5)


def measure_defaults(program: Path, products: list[Product], source: Path) -> None:
    print("product, default us, tuned us")
    ratios = []
    source.write_text("".join(linalg_text(product, f"f{i}") for i, product in enumerate(products)))
    winners = (row for row in stream(program, str(source), "--db=none") if row["kind"] == "winner")
    for product, winner in zip(products, winners, strict=True):
        ratios.append(winner["default_seconds"] / winner["seconds"])
        default, tuned = 1e6 * winner["default_seconds"], 1e6 * winner["seconds"]
        print(f"{product.name:32}{default:9.2f}{tuned:9.2f}{ratios[-1]:7.3f}", flush=True)
    judge("default over tuned, geometric mean", geometric_mean(ratios), 1.1)


def fresh_products(seed: int) -> list[Product]:
    """Every fifth is f32, and every fifth i8."""
    types = ["f16f16f32", "f32f32f32", "f16f16f32", "i8i8i32", "f16f16f32"]
    return [replace(p, type=types[i % len(types)]) for i, p in enumerate(cases.fresh(seed))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--parts", type=list_of(PARTS), default=PARTS, help=f"some of {','.join(PARTS)}")
    add("--seed", type=int, default=random.randrange(10**6), help="of the fresh shapes")
    add("--recordings", type=Path, help="a folder to keep the exhaustive searches in, and resume")
    add("--workers", type=int, default=16, help="candidates that run at once in the replay")
    add("--kiln", type=Path, default=find_above("build/bin/kiln-tune", "bin/kiln-tune"))
    options = parser.parse_args()
    device = tune(options.kiln, "--M=1", "--N=1", "--evaluations=1", "--db=none")["device"]
    print(f"{device}, --seed={options.seed}")
    # A software device would take days over the real cases.
    stand_in = [Product("f16f16f32", 1, 64, 64)] if is_software(device) else []
    if "batch" in options.parts and not stand_in:
        measure_batch(options.kiln)
    if "search" in options.parts:
        with tempfile.TemporaryDirectory() as scratch:
            folder = options.recordings or Path(scratch)
            folder.mkdir(parents=True, exist_ok=True)
            measure_search(options.kiln, stand_in or SUITE, folder, options.workers)
    if "defaults" in options.parts:
        with tempfile.NamedTemporaryFile(suffix=".mlir") as file:
            products = stand_in or fresh_products(options.seed)
            measure_defaults(options.kiln, products, Path(file.name))


if __name__ == "__main__":
    main()
