"""Times Kiln's CPU matmul beside oneDNN, OpenBLAS and IREE, and prints GOP/s as Markdown."""

import argparse
import json
import os
import statistics
import subprocess
import sys

import cpu_compilers
from cpu_problem import SUITE, Shape, bare_iree_share_of_peak, random_shapes

RACER = cpu_compilers.KILN_TOOLS / "kiln-bench-cpu"
TYPES = "f32f32f32,i8i8i32,bf16bf16f32,f16f16f32,i16i16i32"
CONTENDERS = "kiln-2,kiln-chain,kiln-run,onednn-matmul,onednn-gemm,openblas,iree"
LIBRARIES = ("onednn-matmul", "onednn-gemm", "openblas")

Rates = dict[str, float]


def race(*arguments: object) -> str:
    # A pinned core type or cache size would slow OpenBLAS down.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    environment |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [str(RACER), *map(str, arguments)]
    return subprocess.check_output(command, env=environment, text=True)


def measure(matmul_type: str, shape: Shape, contenders: list[str], seconds: float) -> Rates:
    times = json.loads(
        race(matmul_type, shape.batch, shape.m, shape.n, shape.k, seconds, "kiln", *contenders)
    )
    for name in cpu_compilers.TIMERS:
        if name in contenders and matmul_type in cpu_compilers.ELEMENTS:
            times[name] = cpu_compilers.checked_seconds(name, matmul_type, shape, seconds)
    rates = {name: shape.operations / time / 1e9 for name, time in times.items() if time}
    share = bare_iree_share_of_peak(matmul_type, shape)
    if share and "peak" in rates:
        rates["bare iree"] = share * rates["peak"]
    return rates


def ratios(rates: Rates) -> Rates:
    """Kiln's speed over each yardstick, and that of two threads over one."""
    yardsticks = {name: rates.get(name, 0) for name in ("iree", "bare iree", "kiln-run", "peak")}
    yardsticks = {"best library": max(rates.get(name, 0) for name in LIBRARIES)} | yardsticks
    found = {f"/ {name}": rates["kiln"] / rate for name, rate in yardsticks.items() if rate}
    return found | ({"2 threads": rates["kiln-2"] / rates["kiln"]} if "kiln-2" in rates else {})


def print_table(matmul_type: str, results: dict[Shape, Rates]) -> None:
    compared = {shape: ratios(rates) for shape, rates in results.items()}
    rate_names = list(dict.fromkeys(name for rates in results.values() for name in rates))
    ratio_names = list(dict.fromkeys(name for found in compared.values() for name in found))
    rows = [[matmul_type, *rate_names, *ratio_names]]
    for shape, rates in results.items():
        rows.append(
            [str(shape)]
            + [f"{rates[name]:.1f}" if name in rates else "" for name in rate_names]
            + [f"{compared[shape][n]:.2f}" if n in compared[shape] else "" for n in ratio_names]
        )
    columns = [[found[n] for found in compared.values() if n in found] for n in ratio_names]
    for label, summary in (("geometric mean", statistics.geometric_mean), ("least", min)):
        rows.append([label] + [""] * len(rate_names) + [f"{summary(c):.2f}" for c in columns])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    for row in rows:
        cells = (cell.rjust(width) for cell, width in zip(row, widths, strict=True))
        print("|", " | ".join(cells), "|")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench cpu", description=__doc__)
    parser.add_argument("shapes", nargs="*", type=Shape.parse, help="[BATCH*]MxNxK")
    parser.add_argument("--random", type=int, default=0, metavar="COUNT", help="add random shapes")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--types", default=TYPES)
    parser.add_argument("--contenders", default=CONTENDERS, help="default: %(default)s")
    parser.add_argument("--seconds", type=float, default=0.2, help="for each contender and shape")
    options = parser.parse_args()

    present = [*race().split(), "kiln-run"]
    if cpu_compilers.iree_is_installed():
        present.append("iree")
    contenders = []
    for name in filter(None, options.contenders.split(",")):
        if name in present:
            contenders.append(name)
        else:
            print(f"skipping {name}, which is not installed", file=sys.stderr)
    shapes = options.shapes + random_shapes(options.random, options.seed) or SUITE
    for matmul_type in options.types.split(","):
        results = {s: measure(matmul_type, s, contenders, options.seconds) for s in shapes}
        print_table(matmul_type, results)


if __name__ == "__main__":
    try:
        main()
    except (RuntimeError, subprocess.CalledProcessError) as error:
        sys.exit(f"bench: {error}")
