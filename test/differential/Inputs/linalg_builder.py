"""Operands and ops for linalg programs. `values` lists the arrays that ops have made."""

import math
from dataclasses import replace

import expressions as e
from program import Program, Storage, Value, listed, typed

SIZES = [1, 1, 2, 3, 4, 5, 7, 8, 16, 17, 31, 32, 33, 64, 100, 128, 257, 1024, 4099]
MOST_ITERATIONS, MOST_ELEMENTS = 400_000, 40_000


def affine_maps(loops, indexings):
    return listed(f"affine_map<({listed(loops)}) -> ({listed(own)})>" for own in indexings)


class LinalgBuilder(Program):
    def __init__(self, seed):
        super().__init__(seed)
        self.runs_on_cpu, self.kind = True, self.pick("tensor", "tensor", "memref")
        self.may_be_empty = self.chance(0.1)
        self.values = []

    def sizes(self, known, loops, groups):
        """Gives sizes to the other loops, within the limits on work and on each operand's loops."""
        choices = SIZES + [0] * 4 * self.may_be_empty
        sizes = {loop: self.pick(*choices) for loop in loops} | known
        free = [loop for loop in loops if loop not in known]

        def count(own):
            return math.prod(max(sizes[loop], 1) for loop in own)

        while (count(sizes) > MOST_ITERATIONS or max(map(count, groups)) > MOST_ELEMENTS) and any(
            sizes[loop] > 1 for loop in free
        ):
            loop = self.pick(*free)
            sizes[loop] = (sizes[loop] + 1) // 2
        return sizes

    def recent(self):
        return self.pick(*self.values[-2:])

    def operand(self, element, shape, bound=None):
        """An earlier value, a part of one, or something new."""
        usable = [
            x
            for x in self.values + [x for x in self.arguments if not isinstance(x, Value)]
            if x.element == element
            and len(x.shape) == len(shape)
            and x.bound <= (bound or math.inf)
        ]
        same = [x for x in usable if x.shape == shape]
        if same and self.chance(0.4):
            return self.pick(*same)
        larger = [x for x in usable if all(map(int.__ge__, x.shape, shape)) and all(x.shape)]
        larger = [x for x in larger if not x.layout]
        if shape and larger and self.chance(0.4):
            return self.view(self.pick(*larger), shape)
        if shape and self.chance(0.2):
            return self.view_of_argument(self.kind, element, shape, bound)
        if self.kind == "tensor" and element != "i1" and all(shape) and self.chance(0.15):
            return self.weights(element, shape, bound or 9)
        return self.argument(self.kind, element, shape, bound)

    def weights(self, element, shape, bound):
        x = self.array("tensor", element, shape, bound)
        x.dynamic = [False] * len(shape)
        data = self.data(element, self.pick(shape, shape, ()), bound).tobytes().hex()
        self.emit(f'{x} = arith.constant dense<"0x{data}"> : {x.type}')
        return x

    def empty(self, element, shape):
        x = self.array(self.kind, element, shape)
        sizes = listed(self.index(size) for size, d in zip(shape, x.dynamic, strict=True) if d)
        op = "tensor.empty" if self.kind == "tensor" else "memref.alloc"
        self.emit(f"{x} = {op}({sizes}) : {x.type}")
        return x

    def start(self, element, shape, bound=None):
        """An output whose elements count."""
        if self.chance(0.4):
            return self.operand(element, shape, bound)
        value = e.constant(self, Value("", element), self.pick(0, 0, 0, 1, -2))
        if self.chance(0.15):
            value = e.fit(self, self.scalar_argument(element), bound or 9)
        return self.apply("fill", [value], self.empty(element, shape), value.bound, keep=False)

    def read(self, x, indices):
        op = "tensor.extract" if self.kind == "tensor" else "memref.load"
        return Value(self.define(f"{op} {x}[{listed(indices)}] : {x.type}"), x.element, x.bound)

    def target(self, element, shape):
        """An output that is only written."""
        return self.empty(element, shape) if self.chance(0.6) else self.operand(element, shape)

    def unaliased(self, inputs, outputs):
        """Kiln reads an input as it was before the op, so upstream needs a copy of it."""
        written = [id(x.storage) for x in outputs if self.kind == "memref"]
        for x in inputs:
            if id(getattr(x, "storage", None)) in written:
                new = replace(x, name=self.name(), layout="", dynamic=[False] * len(x.shape))
                self.emit("", f"{new} = memref.alloc() : {new.type}")
                self.emit("", f"linalg.copy ins({typed([x])}) outs({typed([new])})")
                x = replace(x, name=self.name(), layout="")
                self.emit("", f"{x} = memref.cast {new} : {new.type} to {x.type}")
            yield x

    def begin(self, op, inputs, outputs, suffix=""):
        """Writes an op up to its region, and gives the arrays that will hold its results."""
        plain_inputs, results, head = list(self.unaliased(inputs, outputs)), outputs, "linalg."
        if self.kind == "tensor":
            results = [replace(x, name=self.name(), storage=Storage()) for x in outputs]
            head = f"{listed(results)} = linalg."
        texts = [
            f"{head}{op} ins({typed(x)}) outs({typed(outputs)})" for x in (inputs, plain_inputs)
        ]
        self.emit(*[text + suffix for text in texts])
        return results

    def arrow(self, outputs):
        return f" -> ({listed(x.type for x in outputs)})" if self.kind == "tensor" else ""

    def apply(self, op, inputs, output, bound, suffix=None, keep=True):
        (result,) = self.begin(op, inputs, [output], suffix or self.arrow([output]))
        result.storage.bound = max(result.bound, bound)
        self.values += [result] * keep
        return result

    def generic_op(self, loops, kept, inputs, outputs, body):
        """`inputs` pairs arrays with their indices, and `body` gives the scalars to yield."""
        maps = affine_maps(loops, [own for _, own in inputs] + [kept] * len(outputs))
        kinds = listed('"parallel"' if loop in kept else '"reduction"' for loop in loops)
        op = f"generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
        arrays = [x for x, _ in inputs]
        results = self.begin(op, arrays, outputs, " {")
        scalars = [Value(self.name(), x.element, x.bound) for x in arrays + outputs]
        self.emit(f"^bb0({listed(f'{x}: {x.type}' for x in scalars)}):")
        yielded = body(scalars[: len(arrays)], scalars[len(arrays) :])
        self.emit(f"linalg.yield {typed(yielded)}\n}}{self.arrow(outputs)}")
        for result, value in zip(results, yielded, strict=True):
            result.storage.bound = max(result.bound, value.bound)
        return results

    def cast(self, x, dynamic):
        if dynamic == x.dynamic:
            return x
        result = replace(x, name=self.name(), dynamic=dynamic)
        self.emit(f"{result} = {x.kind}.cast {x} : {x.type} to {result.type}")
        return result
