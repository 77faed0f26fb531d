"""Checks seeded random chains of linalg.generic ops: random_programs.py FIRST_SEED COUNT.

Each op has random maps, and may reduce. On memrefs, ops write into slices of earlier values, and
so overlap their inputs. Integers wrap, so every result is exact.
"""

import random
import sys

import numpy as np
import references
from against_numpy import TYPES, check_source

OPS = {"addi": np.add, "muli": np.multiply, "maxsi": np.maximum, "xori": np.bitwise_xor}
EXTENTS = [1, 2, 3, 4, 7, 8, 16, 31, 32, 64, 100, 257, 1024]


class Program:
    def __init__(self, seed):
        self.random, self.rng = random.Random(seed), np.random.default_rng(seed)
        self.element = self.random.choice(["i8", "i16", "i32", "i64"])
        self.kind = self.random.choice(["tensor", "memref"])
        self.extents = [1 << 20]
        while np.prod(self.extents) > 300_000:
            self.extents = self.random.choices(EXTENTS, k=self.random.randint(1, 4))
        self.dynamic = [self.random.random() < 0.15 for _ in self.extents]
        self.lines, self.arguments, self.values, self.count = [], [], [], 0

    def name(self):
        self.count += 1
        return f"v{self.count}"

    def type(self, sizes, layout=""):
        return f"{self.kind}<{'x'.join([*map(str, sizes), self.element])}{layout}>"

    def sizes(self, loops):
        return ["?" if self.dynamic[loop] else self.extents[loop] for loop in loops]

    def argument(self, shape, sizes):
        name, array = self.name(), self.rng.integers(-99, 99, shape).astype(TYPES[self.element])
        setattr(references, name, array.copy())
        self.arguments.append((name, self.type(sizes), array))
        return self.arguments[-1]

    def slice(self, loops):
        """A strided part of a new argument, or of an earlier one of this rank."""
        shape = [self.extents[loop] for loop in loops]
        fitting = [
            x
            for x in self.arguments
            if x[2].ndim == len(shape)
            and "?" not in x[1]
            and min(x[2].shape - np.array(shape)) >= 0
        ]
        room = [size * self.random.choice([1, 1, 2]) + self.random.randrange(3) for size in shape]
        source, type_, whole = self.random.choice(fitting or [self.argument(room, room)])
        steps = [self.random.randint(1, n // k) for n, k in zip(whole.shape, shape, strict=True)]
        spans = [(k - 1) * step + 1 for k, step in zip(shape, steps, strict=True)]
        starts = [self.random.randint(0, n - k) for n, k in zip(whole.shape, spans, strict=True)]
        view = whole[tuple(map(slice, starts, np.add(starts, spans), steps))]
        strides = np.array(whole.strides) // whole.itemsize
        layout = f", strided<{(strides * steps).tolist()}, offset: {strides @ starts}>"
        op, layout = ("subview", layout) if self.kind == "memref" else ("extract_slice", "")
        name, result = self.name(), self.type(shape, layout)
        self.lines.append(
            f"%{name} = {self.kind}.{op} %{source}{starts} {shape} {steps} : {type_} to {result}"
        )
        return name, result, view

    def operand(self, loops):
        if loops and self.random.random() < 0.3:
            return loops, self.slice(loops)
        return loops, self.argument([self.extents[loop] for loop in loops], self.sizes(loops))

    def some_loops(self, loops):
        chosen = [loop for loop in loops if self.random.random() < 0.75]
        return self.random.sample(chosen, len(chosen)) if self.random.random() < 0.4 else chosen

    def add_op(self):
        everything = range(len(self.extents))
        inputs = [
            self.random.choice(self.values[-2:])
            if self.values and self.random.random() < 0.6
            else self.operand(self.some_loops(everything))
            for _ in range(2)
        ]
        loops = sorted({loop for own, _ in inputs for loop in own})
        kept = self.some_loops(loops)
        reusable = [value for value in self.values if value[0] == kept]
        output = reusable[-1] if reusable and self.random.random() < 0.5 else self.operand(kept)
        inner, outer = self.random.choices(list(OPS), [2, 3, 1, 1], k=2)
        reads_output = len(kept) < len(loops) or self.random.random() < 0.3

        def spread(own, value):
            aligned = value[2].transpose(np.argsort(own))
            return aligned.reshape([self.extents[loop] if loop in own else 1 for loop in loops])

        axes = tuple(i for i, loop in enumerate(loops) if loop not in kept)
        terms = np.asarray(OPS[inner](*[spread(*x) for x in inputs]))
        result = OPS[outer].reduce(terms, axes, dtype=terms.dtype)
        result = np.transpose(result, [sorted(kept).index(loop) for loop in kept])
        name, type_, old = output[1]
        result = np.array(OPS[outer](old, result) if reads_output else result)

        dims = ", ".join(f"d{loop}" for loop in loops)
        maps = [", ".join(f"d{loop}" for loop in own) for own, _ in (*inputs, output)]
        kinds = ", ".join('"parallel"' if loop in kept else '"reduction"' for loop in loops)
        (a, a_type, _), (b, b_type, _), t = inputs[0][1], inputs[1][1], self.element
        text = (
            "linalg.generic {indexing_maps = ["
            + ", ".join(f"affine_map<({dims}) -> ({own})>" for own in maps)
            + f"], iterator_types = [{kinds}]}} ins(%{a}, %{b} : {a_type}, {b_type})"
            f" outs(%{name} : {type_}) {{\n^bb0(%a: {t}, %b: {t}, %o: {t}):\n"
            f"%t = arith.{inner} %a, %b : {t}\n%r = arith.{outer} %o, %t : {t}\n"
            f"linalg.yield {'%r' if reads_output else '%t'} : {t}\n}}"
        )
        if self.kind == "tensor":
            name = self.name()
            self.lines.append(f"%{name} = {text} -> {type_}")
            self.values.append((kept, (name, type_, result)))
        else:
            self.lines.append(text)
            old[...] = result
            self.values.append(output)

    def source(self, name):
        for _ in range(self.random.randint(1, 5)):
            self.add_op()
        results = [value for _, value in self.values[-2:]] if self.kind == "tensor" else []
        references.expected = [array for _, _, array in results or self.arguments]
        signature = ", ".join(f"%{name}: {type_}" for name, type_, _ in self.arguments)
        types = ", ".join(type_ for _, type_, _ in results)
        returned = ", ".join(f"%{name}" for name, _, _ in results) + f" : {types}" * bool(results)
        head = f"// NUMPY: *expected\nfunc.func @{name}({signature}) -> ({types}) {{"
        return "\n".join([head, *self.lines, f"return {returned}", "}"])


def main(first, count):
    for seed in range(first, first + count):
        with np.errstate(over="ignore"):
            source = Program(seed).source(f"seed_{seed}")
        if check_source(source):
            sys.exit(source)


main(*map(int, sys.argv[1:]))
