"""Writes small models as torch-mlir exports them, weights as dense_resource, and checks them."""

import sys

import numpy as np
import references
from against_numpy import check_source

rng = np.random.default_rng(2)


def tensor(shape, element):
    return f"tensor<{'x'.join([*map(str, shape), element])}>"


class Model:
    def __init__(self, element):
        self.element, self.lines, self.blobs, self.shapes = element, [], [], {}

    def type(self, value):
        return tensor(self.shapes[value], self.element)

    def op(self, shape, text):
        """In the text, $ stands for the result's type."""
        name = f"%{len(self.lines)}"
        self.shapes[name] = tuple(shape)
        self.lines.append(f"{name} = {text.replace('$', self.type(name))}")
        return name

    def weight(self, name, *shape):
        values = rng.normal(0, 1 / np.sqrt(np.prod(shape[1:]) or 1), shape)
        values = values.astype({"f16": np.float16, "f32": np.float32}[self.element])
        setattr(references, name, values.astype(float))
        self.blobs.append(f'torch_{name}: "0x04000000{values.tobytes().hex().upper()}"')
        return self.op(shape, f"arith.constant dense_resource<torch_{name}> : $")

    def number(self, value):
        return self.op((), f"arith.constant {value} : {self.element}")

    def empty(self, shape):
        return self.op(shape, "tensor.empty() : $")

    def filled(self, shape, value="0.0"):
        number, out = self.number(value), self.empty(shape)
        return self.op(shape, f"linalg.fill ins({number} : {self.element}) outs({out} : $) -> $")

    def operands(self, inputs, out):
        types = ", ".join(map(self.type, inputs))
        return f"ins({', '.join(inputs)} : {types}) outs({out} : {self.type(out)})"

    def named(self, name, inputs, out):
        return self.op(self.shapes[out], f"linalg.{name} {self.operands(inputs, out)} -> $")

    def transpose(self, x, order):
        out = self.empty([self.shapes[x][dim] for dim in order])
        text = f"linalg.transpose {self.operands([x], out)} permutation = {order}"
        return self.op(self.shapes[out], text)

    def generic(self, inputs, body, out=None):
        """The body has %a, %b and %out, and sets %r. Given `out`, it reduces the last axis."""
        shape = np.broadcast_shapes(*[self.shapes[x] for x in inputs])
        kinds = ["parallel"] * (len(shape) - 1) + ["reduction" if out else "parallel"]
        out, dims = out or self.empty(shape), [f"d{i}" for i in range(len(shape))]
        maps = []
        for own in [self.shapes[x] for x in (*inputs, out)]:
            results = [dims[i] if own[i] == shape[i] else "0" for i in range(-len(own), 0)]
            maps.append(f"affine_map<({', '.join(dims)}) -> ({', '.join(results)})>")
        t = self.element
        arguments = ", ".join(f"{name}: {t}" for name in ["%a", "%b"][: len(inputs)] + ["%out"])
        return self.op(
            self.shapes[out],
            f"linalg.generic {{indexing_maps = [{', '.join(maps)}], iterator_types = "
            + str(kinds).replace("'", '"')
            + f"}} {self.operands(inputs, out)} {{\n^bb0({arguments}):\n"
            + "".join(f"{line} : {t}\n" for line in [*body, "linalg.yield %r"])
            + "} -> $",
        )

    def binary(self, name, x, y):
        return self.generic([x, y], [f"%r = arith.{name} %a, %b"])

    def relu(self, x):
        zero = self.number("0.0")
        body = [f"%p = arith.cmpf ugt, %a, {zero}", f"%r = arith.select %p, %a, {zero}"]
        return self.generic([x], body)

    def gelu(self, x):
        root, one, half = map(self.number, ("1.41421354", "1.0", "0.5"))
        body = [f"%s = arith.divf %a, {root}", "%e = math.erf %s", f"%p = arith.addf %e, {one}"]
        return self.generic([x], [*body, f"%h = arith.mulf %p, {half}", "%r = arith.mulf %a, %h"])

    def linear(self, x, name, width):
        rows, depth = self.shapes[x]
        weight = self.transpose(self.weight(f"w{name}", width, depth), [1, 0])
        product = self.named("matmul", [x, weight], self.filled((rows, width)))
        return self.binary("addf", product, self.weight(f"b{name}", width))

    def reshape(self, kind, x, groups, shape):
        sizes = f" output_shape {list(shape)}" if kind == "expand" else ""
        return self.op(shape, f"tensor.{kind}_shape {x} {groups}{sizes} : {self.type(x)} into $")

    def reduce(self, name, x, start):
        out = self.filled((*self.shapes[x][:-1], 1), start)
        return self.generic([x], [f"%r = arith.{name} %a, %out"], out)

    def check(self, build, shape, reference):
        self.shapes["%x"] = shape
        result = build(self, "%x")
        return check_source(
            f"module {{\nml_program.global private mutable @global_seed(dense<0> : tensor<i64>)"
            f" : tensor<i64>\n// NUMPY: {reference}\n"
            + ("// TOLERANCE: 2e-2\n" if self.element == "f16" else "")
            + f"func.func @{build.__name__}(%x: {self.type('%x')}) -> {self.type(result)} {{\n"
            + "\n".join([*self.lines, f"return {result} : {self.type(result)}", "}", "}"])
            + f"\n{{-# dialect_resources: {{ builtin: {{ {', '.join(self.blobs)} }} }} #-}}\n"
        )


def mlp(m, x):
    return m.linear(m.relu(m.linear(m.gelu(m.linear(x, 1, 96)), 2, 64)), 3, 10)


def attention(m, x):
    def heads(name, order):
        split = m.reshape("expand", m.linear(x, name, 32), [[0], [1, 2]], (24, 2, 16))
        return m.transpose(split, order)

    pair = [heads("q", [1, 0, 2]), heads("k", [1, 2, 0])]
    scores = m.named("batch_matmul", pair, m.filled((2, 24, 24)))
    scores = m.generic([scores], [f"%r = arith.mulf %a, {m.number('0.25')}"])
    shifted = m.binary("subf", scores, m.reduce("maximumf", scores, "-65504.0"))
    powers = m.generic([shifted], ["%r = math.exp %a"])
    weights = m.binary("divf", powers, m.reduce("addf", powers, "0.0"))
    mixed = m.named("batch_matmul", [weights, heads("v", [1, 0, 2])], m.filled((2, 24, 16)))
    joined = m.reshape("collapse", m.transpose(mixed, [1, 0, 2]), [[0], [1, 2]], (24, 32))
    return m.binary("addf", x, m.linear(joined, "o", 32))


def cnn(m, x):
    padded = m.op(
        (2, 3, 14, 14),
        f"tensor.pad {x} low[0, 0, 1, 1] high[0, 0, 1, 1] {{\n"
        "^bb0(%i: index, %j: index, %k: index, %l: index):\n"
        f"tensor.yield {m.number('0.0')} : {m.element}\n}} : {m.type(x)} to $",
    )
    operands = m.operands([m.weight("b1", 8)], m.empty((2, 8, 12, 12)))
    biased = m.op((2, 8, 12, 12), f"linalg.broadcast {operands} dimensions = [0, 2, 3]")
    image = m.relu(m.named("conv_2d_nchw_fchw", [padded, m.weight("w1", 8, 3, 3, 3)], biased))
    pool = "pooling_nchw_max {strides = dense<2> : vector<2xi64>}"
    pooled = m.named(pool, [image, m.empty((2, 2))], m.filled((2, 8, 6, 6), "-65504.0"))
    return m.linear(m.reshape("collapse", pooled, [[0], [1, 2, 3]], (2, 288)), 2, 10)


MODELS = [
    (
        mlp,
        (16, 40),
        "np.maximum((lambda h: h * (1 + erf(h / 2**0.5)) / 2)(x @ w1.T + b1) @ w2.T + b2, 0)"
        " @ w3.T + b3",
    ),
    (
        attention,
        (24, 32),
        "x + bo + (lambda q, k, v: softmax(q @ k.mT / 4) @ v)(*[(x @ w.T + b).reshape(24, 2, 16)"
        ".swapaxes(0, 1) for w, b in ((wq, bq), (wk, bk), (wv, bv))])"
        ".swapaxes(0, 1).reshape(24, 32) @ wo.T",
    ),
    (
        cnn,
        (2, 3, 12, 12),
        "np.maximum(np.einsum('nchwij,fcij->nfhw', windows(np.pad(x, [(0,), (0,), (1,), (1,)]),"
        " (2, 3), (3, 3)), w1) + b1[:, None, None], 0)"
        ".reshape(2, 8, 6, 2, 6, 2).max((3, 5)).reshape(2, 288) @ w2.T + b2",
    ),
]

sys.exit(sum(Model(element).check(*model) for element in ("f32", "f16") for model in MODELS))
