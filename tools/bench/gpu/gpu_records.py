"""What is measured and what comes of it, and their JSON lines."""

import json
from dataclasses import asdict, dataclass, fields
from typing import Any

KILN = "Kiln"

# The element types of the operands and of the result, by kiln-matmul's --type.
TYPES = {
    "f16f16f32": ("f16", "f32"),
    "f16f16f16": ("f16", "f16"),
    "bf16bf16f32": ("bf16", "f32"),
    "i8i8i32": ("i8", "i32"),
    "f32f32f32": ("f32", "f32"),
}


@dataclass(frozen=True)
class Product:
    type: str
    M: int
    N: int
    K: int
    batch: int = 1
    transpose_b: bool = False
    bias_relu: bool = False
    dynamic: bool = False

    @property
    def is_variant(self) -> bool:
        """A variant is compared with Kiln's own bare product, not with a peer."""
        return self.bias_relu or self.dynamic

    @property
    def flags(self) -> list[str]:
        switches = ("transpose_b", "bias_relu", "dynamic")
        return [name.replace("_", "-") for name in switches if getattr(self, name)]

    @property
    def arguments(self) -> list[str]:
        """As kiln-matmul and kiln-tune take it."""
        sizes = [f"--type={self.type}", f"--M={self.M}", f"--N={self.N}", f"--K={self.K}"]
        batch = [f"--batch={self.batch}"] if self.batch > 1 else []
        return [*sizes, *batch, *(f"--{flag}" for flag in self.flags)]

    @property
    def name(self) -> str:
        batch = f"{self.batch}*" if self.batch > 1 else ""
        return " ".join([self.type, f"{batch}{self.M}x{self.N}x{self.K}", *self.flags])

    @property
    def operations(self) -> int:
        return 2 * self.batch * self.M * self.N * self.K


@dataclass(frozen=True)
class Measurement:
    """`seconds` is given only for a result that passed its check; otherwise `error` says why."""

    runner: str
    product: Product
    seconds: float | None = None
    error: str | None = None
    device: str | None = None
    config: str | None = None
    compile_seconds: float | None = None
    scratch_bytes: int | None = None

    def to_json(self) -> str:
        record = {key: value for key, value in asdict(self).items() if value is not None}
        product = record.pop("product")
        return json.dumps(product | record)

    @staticmethod
    def from_json(line: str) -> "Measurement":
        record: dict[str, Any] = json.loads(line)
        product = Product(**{field.name: record.pop(field.name) for field in fields(Product)})
        return Measurement(product=product, **record)


class Results:
    def __init__(self, measurements: list[Measurement]) -> None:
        self.by_key = {(m.runner, m.product): m for m in measurements}
        self.products = list(dict.fromkeys(m.product for m in measurements))
        self.peers = list(dict.fromkeys(m.runner for m in measurements if m.runner != KILN))

    def get(self, runner: str, product: Product) -> Measurement:
        return self.by_key.get((runner, product), Measurement(runner, product))

    def speedup(self, product: Product, runner: str, other: Product | None = None) -> float | None:
        """How many times faster Kiln does `product` than `runner` does it, or does `other`."""
        ours, theirs = self.get(KILN, product).seconds, self.get(runner, other or product).seconds
        return theirs / ours if ours and theirs else None
