"""The ops that reshape tensors between linalg ops."""

import math
from dataclasses import replace

from linalg_builder import LinalgBuilder
from program import Storage, listed, typed


class TensorOps(LinalgBuilder):
    def reshaped(self, x, shape, bound=0):
        """Adds a value that a tensor op is about to define."""
        dynamic = [any(x.dynamic)] * len(shape)
        storage = Storage(max(x.bound, bound))
        self.values.append(
            replace(x, name=self.name(), shape=shape, dynamic=dynamic, storage=storage)
        )
        return self.values[-1]

    def static(self, x):
        return self.cast(x, [False] * len(x.shape))

    def pad_text(self, x, result, low, high, value):
        indices = listed(f"{self.name()}: index" for _ in x.shape)
        return (
            f"{result} = tensor.pad {x} low{low} high{high} {{\n^bb0({indices}):\n"
            f"tensor.yield {typed([value])}\n}} : {x.type} to {result.type}"
        )

    def pad(self):
        x = self.recent()
        if x.shape:
            low, high = ([self.pick(0, 0, 1, 3) for _ in x.shape] for _ in "lh")
            result = self.reshaped(x, list(map(sum, zip(x.shape, low, high, strict=True))), 9)
            result.dynamic = x.dynamic
            value = self.scalar_argument(x.element)
            self.emit_with_slices(lambda to, x: self.pad_text(x, to, low, high, value), result, [x])

    def concat(self):
        x = self.static(self.recent())
        if x.shape:
            at, shape = self.random.randrange(len(x.shape)), list(x.shape)
            shape[at] = self.pick(1, 3, min(x.shape[at], 64))
            parts = self.random.sample([x, self.static(self.operand(x.element, shape))], 2)
            shape = [size + x.shape[at] * (i == at) for i, size in enumerate(shape)]
            result = self.reshaped(x, shape, max(part.bound for part in parts))

            def text(result, *parts):
                types = f"({listed(part.type for part in parts)}) -> {result.type}"
                return f"{result} = tensor.concat dim({at}) {listed(parts)} : {types}"

            self.emit_with_slices(text, result, parts)

    def emit_with_slices(self, text, result, operands):
        """Upstream takes an empty slice at the end of a static size to be out of bounds."""
        loose = [
            replace(x, name=self.name(), dynamic=[True] * len(x.shape)) for x in (result, *operands)
        ]
        casts = [
            f"{to} = tensor.cast {x} : {x.type} to {to.type}"
            for x, to in [(loose[0], result), *zip(operands, loose[1:], strict=True)]
        ]
        self.emit(text(result, *operands), "\n".join([*casts[1:], text(*loose), casts[0]]))

    def insert(self):
        x = self.recent()
        if x.shape:
            whole = self.operand(x.element, [size + self.pick(1, 2, 9) for size in x.shape])
            part, place = self.slice_of(whole, x.shape)
            self.emit(f"{part} = tensor.cast {x} : {x.type} to {part.type}")
            result = self.reshaped(whole, whole.shape, x.bound)
            result.dynamic = whole.dynamic
            self.emit(
                f"{result} = tensor.insert_slice {part} into {place}"
                f" : {part.type} into {whole.type}"
            )

    def take_row(self):
        """A slice that loses a dimension."""
        x = self.static(self.recent())
        if x.shape and all(x.shape):
            at = self.random.randrange(len(x.shape))
            starts, sizes = [0] * len(x.shape), list(x.shape)
            starts[at], sizes[at] = self.index(self.random.randrange(x.shape[at])), 1
            result = self.reshaped(x, x.shape[:at] + x.shape[at + 1 :])
            place = f"{x}[{listed(starts)}] {sizes} {[1] * len(sizes)}"
            self.emit(f"{result} = tensor.extract_slice {place} : {x.type} to {result.type}")

    def reshape(self):
        x = self.static(self.recent())
        if not x.shape:
            return
        at = self.random.randrange(len(x.shape))
        if at and self.chance(0.6):
            at -= 1
            shape = [*x.shape[:at], x.shape[at] * x.shape[at + 1], *x.shape[at + 2 :]]
            op, suffix, rank = "collapse_shape", "", len(shape)
        else:
            part = math.gcd(x.shape[at], self.pick(2, 4, 12, 32))
            shape = [*x.shape[:at], x.shape[at] // part, part, *x.shape[at + 1 :]]
            op, suffix, rank = "expand_shape", f"output_shape {shape}", len(x.shape)
        groups = [[i, i + 1] if i == at else [i + (i > at)] for i in range(rank)]
        result = self.reshaped(x, shape)
        self.emit(f"{result} = tensor.{op} {x} {groups} {suffix} : {x.type} into {result.type}")

    def pack(self):
        """Upstream has no pass that lowers these two, so it gets what they are defined as."""
        x = self.static(self.recent())
        if len(x.shape) != 2 or not all(x.shape):
            return
        tiles, outer, inner = (
            [self.pick(1, 2, 3, 8, 16) for _ in "mn"],
            *[self.pick([0, 1], [1, 0]) for _ in "oi"],
        )
        counts = [-(-size // tile) for size, tile in zip(x.shape, tiles, strict=True)]
        split = [counts[0], tiles[0], counts[1], tiles[1]]
        order = [2 * i for i in outer] + [2 * i + 1 for i in inner]
        value = self.scalar_argument(x.element)
        padded = replace(x, name=self.name(), shape=[split[0] * split[1], split[2] * split[3]])
        expanded = replace(x, name=self.name(), shape=split, dynamic=[False] * 4)
        packed = self.reshaped(x, [split[i] for i in order], 9)
        high = [whole - size for whole, size in zip(padded.shape, x.shape, strict=True)]
        empty = self.define(f"tensor.empty() : {packed.type}")
        layout = f"outer_dims_perm = {outer} inner_dims_pos = {inner}"
        layout += f" inner_tiles = {[tiles[i] for i in inner]}"
        self.emit(
            f"{packed} = linalg.pack {x} padding_value({typed([value])}) {layout} into {empty}"
            f" : {x.type} -> {packed.type}",
            self.pad_text(x, padded, [0, 0], high, value)
            + f"\n{expanded} = tensor.expand_shape {padded} [[0, 1], [2, 3]] output_shape {split}"
            f" : {padded.type} into {expanded.type}\n{packed} = linalg.transpose"
            f" ins({typed([expanded])}) outs({empty} : {packed.type}) permutation = {order}",
        )
        if self.chance(0.5):
            empty, result = self.define(f"tensor.empty() : {x.type}"), self.reshaped(x, x.shape)
            self.emit(
                f"{result} = linalg.unpack {packed} {layout} into {empty}"
                f" : {packed.type} -> {x.type}",
                f"{result} = tensor.cast {x} : {x.type} to {x.type}",
            )
