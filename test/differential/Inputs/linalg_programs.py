"""Chains of linalg ops on tensors or on memrefs. On memrefs, views of one buffer may overlap."""

import math
from dataclasses import replace

import expressions as e
from linalg_builder import affine_maps
from program import EXACT, Value, typed
from tensor_ops import TensorOps

# The loops of each operand. A capital letter is a loop that slides a window along its small one.
NAMED_OPS = [
    ("matmul", "mk", "kn", "mn"),
    ("matmul", "mk", "kn", "mn"),
    ("batch_matmul", "bmk", "bkn", "bmn"),
    ("batch_reduce_matmul", "bmk", "bkn", "mn"),
    ("matvec", "mk", "k", "m"),
    ("vecmat", "k", "kn", "n"),
    ("batch_matvec", "bmk", "bk", "bm"),
    ("dot", "k", "k", ""),
    ("mmt4d", "mkac", "nkbc", "mnab"),
    ("contract", "mk", "nk", "mn"),
    ("contract", "km", "kn", "nm"),
    ("contract", "bmk", "kn", "bmn"),
    ("contract", "mbk", "bnk", "bmn"),
    ("contract", "mkl", "lnk", "mn"),
    ("conv_1d_nwc_wcf", "nWc", "wcf", "nWf"),
    ("conv_2d_nhwc_hwcf", "nHWc", "hwcf", "nHWf"),
    ("conv_2d_nchw_fchw", "ncHW", "fchw", "nfHW"),
    ("depthwise_conv_2d_nhwc_hwc", "nHWc", "hwc", "nHWc"),
    ("pooling_nhwc_sum", "nHWc", "hw", "nHWc"),
    ("pooling_nchw_max", "ncHW", "hw", "ncHW"),
]
WIDER = {
    "i8": ["i32", "i32", "i16"],
    "i16": ["i32"],
    "i32": ["i64"],
    "f16": ["f32"],
    "bf16": ["f32"],
}

MOST_STRETCHED_ELEMENTS = 2**23  # Of any type, these fit one of lavapipe's buffers.


class LinalgProgram(TensorOps):
    def __init__(self, seed):
        super().__init__(seed)
        steps = (
            [self.generic] * 6
            + [self.named] * 4
            + [self.rearrange, self.repeat, self.choose, self.elementwise, self.reduce]
        )
        if self.kind == "tensor":
            steps += [self.pad, self.concat, self.insert, self.reshape, self.pack, self.take_row]
        self.pick(self.generic, self.named)()
        for _ in range(self.pick(0, 1, 1, 2, 3, 4)):
            self.pick(*steps)()
        if self.kind == "tensor":
            self.results = [x for x in self.values[:-1] if self.chance(0.4)] + self.values[-1:]
        else:
            last = self.values[-1]
            self.apply(
                "copy", [last], self.argument("memref", last.element, last.shape), last.bound
            )

    def some(self, loops):
        chosen = [loop for loop in loops if self.chance(0.7)]
        return self.random.sample(chosen, len(chosen)) if self.chance(0.4) else chosen

    def generic_input(self, own, sizes):
        shape, own = [sizes[loop] for loop in own], list(own)
        if own and all(sizes.values()) and self.chance(0.15):
            at, other = self.random.randrange(len(own)), self.pick(*sizes)
            size, loop = shape[at], own[at]
            own[at], shape[at] = self.pick(
                (f"{loop} * 2 + 1", 2 * size),
                (f"{loop} + {other}", size + sizes[other] - 1),
                (f"{loop} floordiv 3", (size + 2) // 3),
                ("0", 1),
            )
            if math.prod(shape) > MOST_STRETCHED_ELEMENTS:
                own[at], shape[at] = loop, size
        return self.operand(self.element(), shape), own

    def generic(self):
        first = self.recent() if self.values and self.chance(0.85) else None
        rank = len(first.shape) if first else self.pick(0, 1, 1, 2, 2, 2, 3, 3, 4)
        loops = [f"d{i}" for i in range(rank + self.chance(0.2))]
        own = self.random.sample(loops, rank) if self.chance(0.3) else loops[:rank]
        sizes = self.sizes(
            dict(zip(own, first.shape, strict=True)) if first else {}, loops, [loops]
        )
        first = first or self.operand(self.element(), [sizes[loop] for loop in own])
        inputs = [(first, own)]
        inputs += [
            self.generic_input(self.some(loops), sizes) for _ in range(self.pick(0, 1, 1, 2))
        ]
        kept = self.some(loops) if self.chance(0.5) else self.pick(loops, own + loops[rank:])
        # A loop gets its size from an operand that it indexes plainly.
        kept = list(dict.fromkeys(kept + [loop for loop in loops if loop not in own]))
        shape = [sizes[loop] for loop in kept]
        count = math.prod(sizes[loop] for loop in loops if loop not in kept)
        reads = len(kept) < len(loops) or self.chance(0.2)
        outputs = [(self.start if reads else self.target)(self.element(), shape)]
        if self.chance(0.2):
            outputs.append(self.argument(self.kind, self.element(), shape))
        captured = [self.scalar_argument(self.element())] if self.chance(0.2) else []
        if all(first.shape) and self.chance(0.1):
            captured.append(self.read(first, [self.index(size // 2) for size in first.shape]))
        table = self.argument(self.kind, self.element(), [7]) if self.chance(0.1) else None

        def body(operands, olds):
            operands = operands + captured
            if loops and self.chance(0.25):
                text = f"linalg.index {self.random.randrange(len(loops))} : index"
                operands.append(Value(self.define(text), "index"))
            if table:
                at = e.binary(self, "remui", e.expression(self, operands, "index"), 7)
                operands.append(self.read(table, [at]))
            terms = [e.expression(self, operands, old.element) for old in olds]
            if not reads:
                return terms
            # Like an argmax, this depends on the order, which is upstream's along one loop.
            if len(loops) - len(kept) <= 1 and self.chance(0.2):
                is_better = e.compare(self, terms[0], olds[0])
                return [e.select(self, is_better, *pair) for pair in zip(terms, olds, strict=True)]
            return [self.accumulate(*pair, count) for pair in zip(terms, olds, strict=True)]

        self.values += self.generic_op(loops, kept, inputs, outputs, body)

    def accumulate(self, term, old, count):
        op, limit = e.combiner(self, old.element, count, old.bound)
        term = e.fit(self, term, limit)
        bound = old.bound + count * term.bound if op == "addf" else None
        return e.binary(self, op, *self.random.sample([old, term], 2), bound)

    def named(self):
        op, *indices = self.pick(*NAMED_OPS)
        windows = [loop for loop in indices[0] if loop.isupper()]
        loops = list(dict.fromkeys("".join(indices)))
        lhs = self.recent() if self.values and not windows else None
        if lhs and (len(lhs.shape) != len(indices[0]) or lhs.element in ("i1", "index")):
            lhs = None
        known = dict(zip(indices[0], lhs.shape, strict=True)) if lhs else {}
        known |= {loop.lower(): self.pick(1, 2, 3) for loop in windows}
        sizes = self.sizes(known, loops, indices)
        if windows:
            sizes = {loop: max(size, 1) for loop, size in sizes.items()}
        shapes = [[sizes[loop] for loop in own] for own in indices]
        if windows:
            strides, dilations = ([self.pick(1, 1, 2) for _ in windows] for _ in "sd")
            for loop, stride, dilation in zip(windows, strides, dilations, strict=True):
                reach = (sizes[loop] - 1) * stride + (sizes[loop.lower()] - 1) * dilation + 1
                shapes[0][indices[0].index(loop)] = reach
            kind = f"tensor<{len(windows)}xi64>"
            op += (
                f" {{strides = dense<{strides}> : {kind}, dilations = dense<{dilations}> : {kind}}}"
            )
        if op == "contract":
            op += f" indexing_maps = [{affine_maps(loops, indices)}]"
        element = lhs.element if lhs else {"i1": "i8", "index": "f32"}.get(x := self.element(), x)
        if op == "matmul" and element not in EXACT and self.chance(0.3):
            op += " {cast = #linalg.type_fn<cast_unsigned>}"
        lhs = lhs or self.operand(element, shapes[0], 5)
        rhs = self.operand(element, shapes[1], 5)
        depth = math.prod(size for loop, size in sizes.items() if loop not in indices[2])
        bound = depth * lhs.bound * max(rhs.bound, 1) + 9 + lhs.bound
        result = self.pick(element, *WIDER.get(element, []))
        if element in EXACT:
            result = next((x for x in (result, "f32", "f64") if bound <= EXACT[x]), None)
        if result and (result != "f32" or element != "f64"):
            self.apply(op, [lhs, rhs], self.start(result, shapes[2], 9), bound)
        else:
            self.generic()

    def rearrange(self):
        x = self.recent()
        order = self.random.sample(range(len(x.shape)), len(x.shape))
        if len(order) > 1:
            output = self.target(x.element, [x.shape[i] for i in order])
            output = self.cast(output, [x.dynamic[i] for i in order])
            self.apply("transpose", [x], output, x.bound, f" permutation = {order}")
        else:
            at = self.random.randint(0, len(x.shape))
            output = self.target(x.element, [*x.shape[:at], self.pick(1, 3, 8), *x.shape[at:]])
            output = self.cast(output, [*x.dynamic[:at], False, *x.dynamic[at:]])
            self.apply("broadcast", [x], output, x.bound, f" dimensions = [{at}]")

    def elementwise(self):
        x = self.recent()
        y = self.operand(x.element, x.shape)
        ops = ["max", "min"]
        if x.element not in EXACT or x.bound + y.bound <= EXACT[x.element]:
            ops += ["add", "sub"]
        if x.element not in ("i1", "index"):
            output = self.pick(x, y) if self.chance(0.4) else self.target(x.element, x.shape)
            self.apply(self.pick(*ops), [x, y], output, x.bound + y.bound)

    def reduce(self):
        x = self.recent()
        axes = sorted(self.some(range(len(x.shape))))
        kept = [i for i in range(len(x.shape)) if i not in axes]
        count = math.prod(x.shape[i] for i in axes)
        output = self.start(x.element, [x.shape[i] for i in kept], 9)
        output = self.cast(output, [x.dynamic[i] for i in kept])
        op, limit = e.combiner(self, x.element, count, output.bound)
        op = "maximumf" if op == "addf" and x.bound > limit else op
        bound = output.bound + x.bound * (count if op == "addf" else 1)
        self.apply(f"reduce {{ arith.{op} }}", [x], output, bound, f" dimensions = {axes}")

    def choose(self):
        """A host branch between two tensors, or round an op on memrefs."""
        x, condition = self.recent(), self.scalar_argument("i1")
        other = self.cast(self.operand(x.element, x.shape), x.dynamic)
        if self.kind == "memref":
            with self.region(f"scf.if {condition}"):
                self.apply("copy", [other], x, other.bound)
            return
        result = self.reshaped(x, x.shape, other.bound)
        result.dynamic = x.dynamic
        with self.region(f"{result} = scf.if {condition} -> {x.type}"):
            copy = self.apply("copy", [other], x, other.bound, keep=False)
            self.emit(f"scf.yield {typed([copy])}\n}} else {{\nscf.yield {typed([x])}")

    def repeat(self):
        """A host loop round an op that updates an array."""
        x = self.recent()
        other = self.argument(self.kind, self.element(), x.shape)
        loops, turn = [f"d{i}" for i in range(len(x.shape))], Value(self.name(), "index")
        bounds = [self.index(number) for number in (0, self.pick(0, 1, 2, 3), 1)]
        head = "scf.for {} = {} to {} step {}".format(turn, *bounds)
        x.storage.bound = max(x.bound, 9)
        carried = result = x
        if self.kind == "tensor":
            carried, result = replace(x, name=self.name()), replace(x, name=self.name())
            head = f"{result} = {head} iter_args({carried} = {x}) -> {x.type}"

        def body(operands, olds):
            return [e.fit(self, e.expression(self, [*operands, *olds, turn], x.element), x.bound)]

        with self.region(head):
            updated = self.generic_op(loops, loops, [(other, loops)], [carried], body)
            self.emit(f"scf.yield {typed(updated)}" if self.kind == "tensor" else "")
        self.values.append(result)
