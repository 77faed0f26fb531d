"""The problems of the CPU benchmark."""

import math
import random
from dataclasses import dataclass


@dataclass(frozen=True)
class Shape:
    m: int
    n: int
    k: int
    batch: int = 1

    @staticmethod
    def parse(text: str) -> "Shape":
        """Reads MxNxK or BATCH*MxNxK."""
        batch, _, sizes = text.rpartition("*")
        m, n, k = map(int, sizes.split("x"))
        return Shape(m, n, k, int(batch or 1))

    def __str__(self) -> str:
        return (f"{self.batch}*" if self.batch > 1 else "") + f"{self.m}x{self.n}x{self.k}"

    @property
    def operations(self) -> int:
        return 2 * self.batch * self.m * self.n * self.k


# The suite, with the f32 and i8 GOP/s that IREE's pack, mmt4d and unpack reach when called straight
# from C. They were recorded on a Zen 5 core with the peaks below, and are scaled to this core's.
BARE_IREE_CHAIN = {
    Shape(16, 16, 16): (34, 54),
    Shape(64, 64, 64): (179, 332),
    Shape(256, 256, 256): (236, 464),
    Shape(1024, 1024, 1024): (239, 466),
    Shape(2048, 2048, 2048): (238, 476),
    Shape(1, 4096, 4096): (3.0, 3.1),
    Shape(16, 4096, 4096): (48, 50),
    Shape(383, 257, 511): (233, 452),
    Shape(256, 32, 256, batch=36): (188, 386),
}
BARE_IREE_PEAKS = {"f32f32f32": 290, "i8i8i32": 1161}
SUITE = list(BARE_IREE_CHAIN)


def bare_iree_share_of_peak(matmul_type: str, shape: Shape) -> float | None:
    if matmul_type not in BARE_IREE_PEAKS or shape not in BARE_IREE_CHAIN:
        return None
    rate = BARE_IREE_CHAIN[shape][list(BARE_IREE_PEAKS).index(matmul_type)]
    return rate / BARE_IREE_PEAKS[matmul_type]


def random_shapes(count: int, seed: int) -> list[Shape]:
    """Draws each size log-uniformly from 1 to 4096."""
    generator = random.Random(seed)
    return [
        Shape(*(round(math.exp(generator.uniform(0, math.log(4096)))) for _ in "mnk"))
        for _ in range(count)
    ]
