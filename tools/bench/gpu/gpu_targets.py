"""Kiln's speed targets, which are set for an H100 or H200."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import geometric_mean

import gpu_cases as cases
from gpu_records import KILN, TYPES, Product, Results

PADDING = 256  # No tile is larger.


@dataclass(frozen=True)
class Target:
    text: str
    values: list[float | None]  # One a case; None where it was not measured.
    bound: float
    unit: str = "x"
    # With `max`, the bound is an upper one.
    summarize: Callable[[list[float]], float] = min

    def report(self) -> str:
        is_upper = self.summarize is max
        goal = f"{self.text}: at {'most' if is_upper else 'least'} {self.bound:g}{self.unit}"
        known = [value for value in self.values if value is not None]
        if not known:
            return f"{'not run':8}{'':14}  {goal}"
        value = self.summarize(known)
        verdict = "met" if (value <= self.bound if is_upper else value >= self.bound) else "MISSED"
        if len(known) < len(self.values):
            verdict = "partial" if verdict == "met" else verdict
            goal += f" ({len(known)} of {len(self.values)} cases)"
        return f"{verdict:8}{f'{value:.2f}{self.unit}':>14}  {goal}"


def padded_operand_bytes(product: Product) -> int:
    m, n, k = (-(-size // PADDING) * PADDING for size in (product.M, product.N, product.K))
    bits = int(TYPES[product.type][0].lstrip("bfi"))
    return product.batch * (m + n) * k * bits // 8


def targets(results: Results, seed: int) -> list[Target]:
    def over(peer: str, *products: Product) -> list[float | None]:
        return [results.speedup(product, peer) for product in products]

    def costs(variants: list[Product]) -> list[float | None]:
        return [results.speedup(cases.bare(variant), KILN, variant) for variant in variants]

    f16, fresh = over("ggml", *cases.F16), over("ggml", *cases.fresh(seed))
    bf16 = results.speedup(cases.BF16_CUBE, "ggml", cases.CUBE)
    ragged = over("cuBLAS", cases.with_f16_result(cases.RAGGED))
    i8 = results.get(KILN, cases.I8_CUBE).seconds
    runs = [results.get(KILN, product) for product in results.products]
    compiling = [run.compile_seconds and 1e3 * run.compile_seconds for run in runs]
    scratch = [
        None if run.scratch_bytes is None else run.scratch_bytes / padded_operand_bytes(run.product)
        for run in runs
    ]
    return [
        Target("eight f16 cases over ggml, geometric mean", f16, 2.5, summarize=geometric_mean),
        Target("eight f16 cases over ggml, worst", f16, 0.95),
        Target("f16 4096 cubed over ggml", over("ggml", cases.CUBE), 1.4),
        Target("bf16 4096 cubed over ggml's f16", [bf16], 1.4),
        Target("f16 4095x4097x4093 over cuBLAS", ragged, 2),
        Target("f16 batch 36 of 256x32x256 over ggml", over("ggml", cases.BATCH), 2),
        Target("i8 4096 cubed", [i8 and cases.I8_CUBE.operations / i8 / 1e12], 600, " TOP/s"),
        Target("f32 4096 cubed over cuBLAS", over("cuBLAS", cases.F32_CUBE), 0.85),
        Target("fresh shapes over ggml, geometric mean", fresh, 1.8, summarize=geometric_mean),
        Target("fresh shapes over ggml, worst", fresh, 0.9),
        Target("time with bias and ReLU over bare, worst", costs(cases.FUSED), 1.03, "x", max),
        Target("time with dynamic shapes over static, worst", costs(cases.DYNAMIC), 1.15, "x", max),
        Target("linalg to SPIR-V, worst", compiling, 150, " ms", max),
        Target("scratch memory over the padded operands, worst", scratch, 1, "x", max),
    ]
