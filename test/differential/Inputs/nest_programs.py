"""Loop nests for the three mapping passes. Many have dependences, and must keep their order."""

import math
from dataclasses import dataclass

import expressions as e
from program import Value, listed
from statements import BOUND, StatementProgram

MOST_ELEMENTS = 4_000_000


@dataclass
class Subscript:
    """A sum of multiples of loop counters, perhaps divided."""

    factors: list[int]
    offset: int
    division: str = ""  # "mod" or "floordiv"
    divisor: int = 1

    def text(self, counters):
        terms = [f"{x} * {factor}" for x, factor in zip(counters, self.factors, strict=True)]
        total = " + ".join([*terms, str(self.offset)])
        return f"({total}) {self.division} {self.divisor}" if self.division else total

    def __call__(self, *counters):
        total = self.offset + sum(map(int.__mul__, self.factors, counters))
        return total % self.divisor if self.division == "mod" else total // self.divisor


def random_subscript(random, depth, offset):
    factors = [random.choice([0, 1, 1, 2, 3, 8, -1])]
    factors += [random.choice([0, 0, 1, 2, -1]) for _ in range(depth - 1)]
    if random.random() < 2 / 3:
        return Subscript(factors, offset)
    return Subscript(factors, offset, random.choice(["mod", "floordiv"]), random.randint(2, 5))


@dataclass
class Loop:
    counter: Value
    low: int
    high: int  # The largest value that the counter may take.
    is_affine: bool


class NestProgram(StatementProgram):
    def __init__(self, seed):
        super().__init__(seed)
        self.readable = [self.argument("memref", self.element(), [self.pick(1, 8, 13)])]
        self.scalars = [self.scalar_argument(self.element()) for _ in range(self.pick(0, 1))]
        self.written = []
        for _ in range(self.pick(1, 1, 2, 3)):
            self.nest([], self.scalars, self.pick(1, 2, 2, 3, 3, 4), self.pick(300, 3000, 150_000))
        blocks, threads = (
            ",".join(map(str, self.random.choices([1, 2, 3, 4], k=self.pick(1, 2, 3))))
            for _ in "bt"
        )
        dims = f"gpu-block-dims={self.pick(0, 1, 2, 3)} gpu-thread-dims={self.pick(1, 2, 3)}"
        sizes = f"gpu-num-workgroups={blocks} gpu-workgroup-size={threads}"
        self.flags = [
            self.pick(
                "--map-loops",
                "--map-loops",
                f"--pass-pipeline=convert-loops-to-gpu{{{dims}}}",
                f"--pass-pipeline=convert-loop-op-to-gpu{{{sizes}}}",
            )
        ]

    def open_loop(self, loops, trips):
        low, step = self.pick(0, 0, 0, 1, 3, -2), self.pick(1, 1, 1, 2, 3)
        end, counter = low + trips * step - self.random.randrange(step), Value(self.name(), "index")
        outer = self.pick(*loops) if loops and self.chance(0.15) else None
        is_affine = all(loop.is_affine for loop in loops) and self.chance(0.6)
        if is_affine:
            last = f"min affine_map<(d0) -> (d0, {end})>({outer.counter})" if outer else end
            self.emit(f"affine.for {counter} = {low} to {last} step {step} {{")
        else:
            last = Value(self.index(end), "index")
            last = e.binary(self, "minsi", last, outer.counter) if outer else last
            self.emit(f"scf.for {counter} = {self.index(low)} to {last} step {self.index(step)} {{")
        return Loop(counter, low, max(end - 1, low), is_affine)

    def nest(self, loops, scope, depth, budget):
        most = budget ** (1 / depth) * 2
        sizes = [
            n for n in (1, 2, 3, 5, 8, 17, 33, 64, 100, 300, 2000, 70_000) if n <= max(most, 1)
        ]
        trips = 0 if self.chance(0.03) else self.pick(*sizes[-5:])
        loops = [*loops, self.open_loop(loops, trips)]
        scope, budget = [*scope, loops[-1].counter], budget / (loops[-1].high - loops[-1].low + 2)
        if depth > 1:
            if self.chance(0.25):
                scope.append(self.access(loops, scope))
            for _ in range(self.pick(1, 1, 1, 2)):
                self.nest(loops, scope, depth - self.pick(1, 1, depth - 1), budget)
        if depth == 1 or self.chance(0.2):
            if self.chance(0.3):
                scope = self.statements(scope, 1)
            for _ in range(self.pick(1, 1, 2)):
                scope.append(self.access(loops, scope))
        self.emit("}")

    def subscripts(self, loops):
        """Most give each iteration its own element, and the rest may or may not."""
        depth = len(loops)
        found = [Subscript([int(i == own) for i in range(depth)], 0) for own in range(depth)]
        if self.chance(0.3):
            self.random.shuffle(found)
        way = self.random.random()
        if way < 0.1:
            found.pop()
        elif way < 0.25:
            found[self.random.randrange(depth)] = random_subscript(self.random, depth, 0)
        elif way < 0.4 and depth > 1:
            inner, outer = found.pop(), found.pop()
            loop = loops[inner.factors.index(1)]
            width = loop.high - loop.low + self.pick(1, 1, 1, 0, 2)
            pairs = zip(outer.factors, inner.factors, strict=True)
            found.append(Subscript([a * width + b for a, b in pairs], 0))
        count = math.prod(self.shift_from_zero(loops, subscript) for subscript in found)
        return found if count <= MOST_ELEMENTS else self.subscripts(loops)

    def shift_from_zero(self, loops, subscript):
        """Makes a subscript start at 0, and gives the size that it needs with a little to spare."""
        ends = [
            sorted([f * x.low, f * x.high]) for f, x in zip(subscript.factors, loops, strict=True)
        ]
        low, high = map(sum, zip(*ends, strict=True))
        subscript.offset = -low
        return (
            subscript.divisor
            if subscript.division == "mod"
            else (high - low) // subscript.divisor + 2
        )

    def buffer(self, shape):
        """Often one that is written elsewhere, or a view that overlaps it."""
        fitting = [
            x
            for x in self.written
            if len(x.shape) == len(shape) and all(map(int.__ge__, x.shape, shape))
        ]
        if fitting and self.chance(0.6):
            x = self.pick(*fitting)
            return self.view(x, shape) if shape and self.chance(0.3) else x
        x = self.argument("memref", self.element(), shape)
        x.storage.bound = BOUND
        self.written.append(x)
        return x

    def place(self, loops, subscripts):
        counters, dims = listed(x.counter for x in loops), [f"d{i}" for i in range(len(loops))]
        maps = [f"affine_map<({listed(dims)}) -> ({x.text(dims)})>" for x in subscripts]
        return [self.define(f"affine.apply {text}({counters})") for text in maps]

    def read(self, loops, x, subscripts):
        if not loops[-1].is_affine:
            return self.load(x, self.place(loops, subscripts))
        place = listed(s.text([loop.counter for loop in loops]) for s in subscripts)
        return Value(self.define(f"affine.load {x}[{place}] : {x.type}"), x.element, x.bound)

    def access(self, loops, scope):
        """Reads a few elements and writes one. Gives the last one read."""
        subscripts, others = self.subscripts(loops), self.subscripts(loops)
        x, other = (
            self.buffer([self.shift_from_zero(loops, s) for s in own])
            for own in (subscripts, others)
        )
        values = [self.read(loops, other, others)]
        if self.chance(0.5):
            shift = [int(self.chance(0.15)) for _ in subscripts]
            near = [
                Subscript(s.factors, s.offset + d, s.division, s.divisor)
                for s, d in zip(subscripts, shift, strict=True)
            ]
            values.append(self.read(loops, x, near))
        result = e.expression(self, [*values, self.pick(*scope), scope[-1]], x.element)
        result, guarded = e.fit(self, result, BOUND), self.chance(0.15)
        place = listed(self.place(loops, subscripts))
        self.emit(f"scf.if {self.condition(scope + values)} {{" if guarded else "")
        self.emit(f"memref.store {result}, {x}[{place}] : {x.type}" + "\n}" * guarded)
        return values[-1]
