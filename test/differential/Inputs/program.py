"""A random function under construction, in two texts: Kiln's, and an equal one for upstream.

Every program has exactly one right answer. Integers wrap and nothing is undefined. A float is a
whole number, an infinity or a NaN, and carries a bound on its finite size, by which the generators
keep every sum and product from rounding. So neither order nor fusion can change a result.
"""

import random
from contextlib import contextmanager
from dataclasses import dataclass, field

import ml_dtypes
import numpy as np

INTEGER_BITS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 64}
# Each float holds every whole number up to this.
EXACT = {"f16": 2**11, "bf16": 2**8, "f32": 2**24, "f64": 2**53}
DTYPES = {name: f"int{bits}" for name, bits in INTEGER_BITS.items()} | {
    "i1": np.bool_,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
}
ELEMENTS = [*DTYPES, "i32", "i32", "f32", "f32", "f32", "i8", "f16"]


def listed(items):
    return ", ".join(map(str, items))


@dataclass
class Value:
    """A scalar, or with `lanes` a vector."""

    name: str
    element: str
    bound: float = 0
    lanes: int = 0

    def __str__(self):
        return self.name

    @property
    def type(self):
        return f"vector<{self.lanes}x{self.element}>" if self.lanes else self.element


@dataclass
class Storage:
    """What the views of one buffer share."""

    bound: float = 0


@dataclass
class Array:
    name: str
    kind: str  # "tensor" or "memref"
    element: str
    shape: list[int]
    dynamic: list[bool]
    storage: Storage = field(default_factory=Storage)
    layout: str = ""

    def __str__(self):
        return self.name

    @property
    def bound(self):
        return self.storage.bound

    @property
    def type(self):
        sizes = ["?" if d else str(size) for size, d in zip(self.shape, self.dynamic, strict=True)]
        return f"{self.kind}<{'x'.join([*sizes, self.element])}{self.layout}>"


def typed(values):
    return f"{listed(values)} : {listed(value.type for value in values)}"


class Program:
    def __init__(self, seed):
        self.seed, self.random, self.rng = seed, random.Random(seed), np.random.default_rng(seed)
        self.arguments, self.inputs, self.results = [], [], []
        self.lines, self.plain_lines, self.globals = [], [], []
        self.flags, self.runs_on_cpu = [], False
        self.count = 0
        self.elements = self.random.choices(ELEMENTS, k=self.random.randint(1, 3))
        self.dynamic_share = self.pick(0, 0, 0.2, 0.8)

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def element(self):
        return self.pick(*self.elements)

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def emit(self, line, plain=None):
        """Adds a line. Upstream gets `plain` instead, if that is given."""
        self.lines.append(line)
        self.plain_lines.append(line if plain is None else plain)

    def define(self, text):
        name = self.name()
        self.emit(f"{name} = {text}")
        return name

    @contextmanager
    def region(self, head, tail="}"):
        self.emit(head + " {")
        yield
        self.emit(tail)

    def data(self, element, shape, bound):
        values = self.rng.integers(-bound, bound + 1, shape)
        if element == "i1":
            return np.asarray(values % 2, np.bool_)
        if element in EXACT:
            edges, share = (
                [np.inf, -np.inf, np.nan, -0.0],
                self.pick(0, 0, 0, 1 / (values.size + 3)),
            )
        else:
            top = 2 ** (INTEGER_BITS[element] - 1)
            edges, share = [-top, top - 1, -1, 0, top // 2], self.pick(0, 0.1)
            if self.chance(0.5):
                values = self.rng.integers(-top, top - 1, shape)
        values = np.where(self.rng.random(shape) < share, self.rng.choice(edges, shape), values)
        return values.astype(DTYPES[element])

    def add_argument(self, value, data):
        self.arguments.append(value)
        self.inputs.append(data)
        return value

    def scalar_argument(self, element):
        return self.add_argument(Value(self.name(), element, 9), self.data(element, (), 9))

    def index(self, number):
        """An index that is a constant, or that the compiler cannot see."""
        if self.chance(0.5):
            return self.define(f"arith.constant {number} : index")
        return self.add_argument(Value(self.name(), "index"), np.array(number, np.int64)).name

    def array(self, kind, element, shape, bound=0):
        """Describes an array that is yet to be defined."""
        dynamic = [self.chance(self.dynamic_share) for _ in shape]
        return Array(self.name(), kind, element, list(shape), dynamic, Storage(bound))

    def argument(self, kind, element, shape, bound=None):
        bound = bound or self.pick(2, 5, 9, 100)
        array = self.array(kind, element, shape, bound)
        return self.add_argument(array, self.data(element, shape, bound))

    def slice_of(self, whole, shape):
        """Picks a strided part of an array. Gives its text, with its offsets and steps."""
        room = list(zip(whole.shape, shape, strict=True))
        steps = [self.random.randint(1, max(min(n // max(k, 1), 3), 1)) for n, k in room]
        starts = [
            self.random.randint(0, n - 1 - (k - 1) * step) if k else 0
            for (n, k), step in zip(room, steps, strict=True)
        ]
        part = self.array(whole.kind, whole.element, shape)
        part.storage = whole.storage
        sizes = [self.index(k) if d else k for k, d in zip(shape, part.dynamic, strict=True)]
        starts = [self.index(x) if self.chance(self.dynamic_share) else x for x in starts]
        if whole.kind == "memref":
            part.layout = strided_layout(whole, starts, steps)
        return part, f"{whole}[{listed(starts)}] [{listed(sizes)}] {steps}"

    def view(self, whole, shape):
        part, text = self.slice_of(whole, shape)
        op = "memref.subview" if whole.kind == "memref" else "tensor.extract_slice"
        self.emit(f"{part} = {op} {text} : {whole.type} to {part.type}")
        return part

    def view_of_argument(self, kind, element, shape, bound=None):
        room = [size * self.pick(1, 1, 2) + self.pick(0, 1, 2) or 1 for size in shape]
        return self.view(self.argument(kind, element, room, bound), shape)

    def outputs(self):
        """What is compared: the results, or else every memref argument."""
        return self.results or [x for x in self.arguments if x.type.startswith("memref")]

    def function(self, name, lines):
        signature = listed(f"{argument}: {argument.type}" for argument in self.arguments)
        head = f"func.func @{name}({signature}) -> ({listed(x.type for x in self.results)}) {{"
        end = f"return {typed(self.results)}" if self.results else "return"
        return "\n".join([head, *filter(None, lines), end, "}\n"])

    def source(self):
        text = "\n".join([*self.globals, self.function("main", self.lines)])
        return (
            f"module attributes {{gpu.container_module}} {{\n{text}}}\n" if self.globals else text
        )


def strided_layout(whole, starts, steps):
    """The layout of a subview of a row-major memref, with "?" for what is not static."""

    def times(a, b):
        return 0 if 0 in (a, b) else "?" if str in (type(a), type(b)) else a * b

    strides, stride = [], 1
    for size, dynamic in reversed(list(zip(whole.shape, whole.dynamic, strict=True))):
        strides.insert(0, stride)
        stride = times(stride, "?" if dynamic else size)
    terms = list(map(times, starts, strides))
    offset = "?" if "?" in terms else sum(terms)
    return f", strided<[{listed(map(times, steps, strides))}], offset: {offset}>"
