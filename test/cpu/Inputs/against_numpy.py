"""Runs linalg ops on the CPU, with static and with dynamic sizes, and compares them with NumPy."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

DTYPES = {
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
}
# The last argument is the output. In an op's text, $0 is the type of argument %0.
OPERANDS = "ins(%0, %1 : $0, $1) outs(%2 : $2)"


def maps(formula):
    """Turns 'mk,kn->mn' into indexing maps."""
    loops = ", ".join(dict.fromkeys(re.findall("[a-z]", formula)))
    texts = (f"affine_map<({loops}) -> ({', '.join(part)})>" for part in re.split(",|->", formula))
    return f"indexing_maps = [{', '.join(texts)}]"


def named(op, formula, types, attributes=""):
    return types, f"linalg.{op} {attributes} {OPERANDS} -> $2", einsum(formula)


def contract(formula, types):
    return named("contract", formula, types, maps(formula))


def einsum(formula):
    return lambda a, b, c: c + np.einsum(formula, a, b)


def reduce(types, dimensions, combiner, function):
    op = f"linalg.reduce {{ {combiner} }} ins(%0 : $0) outs(%1 : $1) dimensions = {dimensions}"
    return types, op, lambda a, c: function(c, function.reduce(a, axis=tuple(dimensions)))


def convolve(image, kernel, result, stride=1):
    windows = sliding_window_view(image, kernel.shape[:2], axis=(1, 2))[:, ::stride, ::stride]
    formula = "nhwcij,ijcf->nhwf" if kernel.ndim == 4 else "nhwcij,ijc->nhwc"
    return result + np.einsum(formula, windows, kernel)


def tiled(matrix, rows, columns, padding=0):
    overhang = ((0, -matrix.shape[0] % rows), (0, -matrix.shape[1] % columns))
    padded = np.pad(matrix, overhang, constant_values=padding)
    return padded.reshape(-1, rows, padded.shape[1] // columns, columns).swapaxes(1, 2)


MIXED_SIGNS = f"""linalg.generic {{{maps("mk,kn->mn")},
    iterator_types = ["parallel", "reduction", "parallel"]}} {OPERANDS} {{
^bb0(%a: i8, %b: i8, %c: i32):
  %x = arith.extui %a : i8 to i32
  %y = arith.extsi %b : i8 to i32
  %product = arith.muli %x, %y : i32
  %sum = arith.addi %c, %product : i32
  linalg.yield %sum : i32
}} -> $2"""
ADD_ROW_INDEX = f"""linalg.generic {{{maps("ji,j->ij")},
    iterator_types = ["parallel", "parallel"]}} {OPERANDS} {{
^bb0(%a: i64, %b: i64, %c: i64):
  %i = linalg.index 1 : index
  %row = arith.index_cast %i : index to i64
  %difference = arith.subi %a, %b : i64
  %sum = arith.addi %difference, %row : i64
  linalg.yield %sum : i64
}} -> $2"""
UNSIGNED = "{cast = #linalg.type_fn<cast_unsigned>}"
SWAPPED = "outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [16, 4]"
MMT4D = "acik,bcjk->abij"

CASES = {
    "matmul": named("matmul", "mk,kn->mn", "37x50xf32 50x70xf32 37x70xf32"),
    "f16 rounds once": named("matmul", "mk,kn->mn", "9x3000xf16 3000x20xf16 9x20xf16"),
    "mixed floats": named("matmul", "mk,kn->mn", "9x30xf16 30x20xf32 9x20xf32"),
    "mixed widths": named("matmul", "mk,kn->mn", "9x30xi8 30x20xi16 9x20xi32"),
    "i8 wraps": named("matmul", "mk,kn->mn", "9x30xi8 30x20xi8 9x20xi8"),
    "f64": named("matmul", "mk,kn->mn", "9x130xf64 130x300xf64 9x300xf64"),
    "batch": named("batch_matmul", "bmk,bkn->bmn", "3x9x30xi8 3x30x20xi8 3x9x20xi32"),
    "batch reduce": named("batch_reduce_matmul", "bmk,bkn->mn", "9x4x300xf16 9x300x7xf16 4x7xf16"),
    "matvec": named("matvec", "mk,k->m", "37x150xf32 150xf32 37xf32"),
    "vecmat": named("vecmat", "k,kn->n", "150xi16 150x90xi16 90xi32"),
    "dot": named("dot", "k,k->", "1000xf32 1000xf32 f32"),
    "mmt4d": named("mmt4d", MMT4D, "3x5x8x2xi8 4x5x4x2xi8 3x4x8x4xi32"),
    "mmt4d 6x64x1": named("mmt4d", MMT4D, "3x9x6x1xf32 2x9x64x1xf32 3x2x6x64xf32"),
    "batch mmt4d": named(
        "batch_mmt4d", "zacik,zbcjk->zabij", "2x3x5x8x2xf32 2x4x5x4x2xf32 2x3x4x8x4xf32"
    ),
    "transposed": contract("km,nk->nm", "30x21xf32 40x30xf32 40x21xf32"),
    "many loops": contract("aibk,kjbc->caij", "3x9x4x5xf32 5x7x4x2xf32 2x3x9x7xf32"),
    "unsigned i16": (
        "9x30xi16 30x20xi16 9x20xi32",
        f"linalg.matmul {UNSIGNED} {OPERANDS} -> $2",
        lambda a, b, c: c + (a % 2**16) @ (b % 2**16),
    ),
    "mixed signs": ("9x30xi8 30x20xi8 9x20xi32", MIXED_SIGNS, lambda a, b, c: c + (a % 256) @ b),
    "convolution": (
        "2x11x9x5xf32 3x3x5x20xf32 2x5x4x20xf32",
        f"linalg.conv_2d_nhwc_hwcf {{strides = dense<2> : vector<2xi64>}} {OPERANDS} -> $2",
        lambda *arrays: convolve(*arrays, stride=2),
    ),
    "depthwise": (
        "1x8x9x20xf16 3x2x20xf16 1x6x8x20xf16",
        f"linalg.depthwise_conv_2d_nhwc_hwc {OPERANDS} -> $2",
        convolve,
    ),
    "row sums": reduce("7x1000xf32 7xf32", [1], "arith.addf", np.add),
    "f16 column sums": reduce("9000x5xf16 5xf16", [0], "arith.addf", np.add),
    "middle maximum": reduce("3x70x300xi32 3x300xi32", [1], "arith.maxsi", np.maximum),
    "transpose": (
        "70x45xi16 45x70xi16",
        "linalg.transpose ins(%0 : $0) outs(%1 : $1) permutation = [1, 0]",
        lambda a, _: a.T,
    ),
    "indices": (
        "40x35xi64 40xi64 35x40xi64",
        ADD_ROW_INDEX,
        lambda a, b, _: a.T - b + np.arange(35)[:, None],
    ),
}

# Their tile sizes are part of their types, so these stay static.
PACKING_CASES = {
    "pack": (
        "13x10xf32 f32 3x3x6x4xf32",
        "tensor.extract %1[] : $1\n%result = linalg.pack %0 padding_value(%first : f32) "
        "inner_dims_pos = [0, 1] inner_tiles = [6, 4] into %2 : $0 -> $2",
        lambda a, padding, _: tiled(a, 6, 4, padding),
    ),
    "pack transposed": (
        "12x32xi8 2x3x16x4xi8",
        f"linalg.pack %0 {SWAPPED} into %1 : $0 -> $1",
        lambda a, _: tiled(a.T, 16, 4),
    ),
    "unpack transposed": (
        "2x3x16x4xi16 11x30xi16",
        f"linalg.unpack %0 {SWAPPED} into %1 : $0 -> $1",
        lambda a, _: a.transpose(1, 3, 0, 2).reshape(12, 32)[:11, :30],
    ),
    "pack one dimension": (
        "12x5xf32 3x5x4xf32",
        "linalg.pack %0 inner_dims_pos = [0] inner_tiles = [4] into %1 : $0 -> $1",
        lambda a, _: a.reshape(3, 4, 5).swapaxes(1, 2),
    ),
}


def random_array(generator, text):
    """Floats are whole, so that their sums are exact in f32. They are mostly positive, so that
    sums outgrow f16's exact range."""
    *sizes, element = text.split("x")
    low, high = (-3, 9) if element.startswith("f") else (-(2**15), 2**15)
    return generator.integers(low, high, list(map(int, sizes))).astype(DTYPES[element])


def program(types, op):
    op = re.sub(r"\$(\d)", lambda match: types[int(match[1])], op)
    arguments = ", ".join(f"%{i}: {text}" for i, text in enumerate(types))
    name = "%first" if "%result" in op else "%result"
    body = f"{name} = {op}\nreturn %result : {types[-1]}"
    return f"func.func @main({arguments}) -> {types[-1]} {{\n{body}\n}}"


def agrees(folder, case, dynamic):
    texts, op, reference = case
    generator = np.random.default_rng(0)
    arrays = [random_array(generator, text) for text in texts.split()]
    types = re.sub(r"\b\d+x|(?<=x)\d+x", "?x", texts) if dynamic else texts
    command = ["kiln-run", "--target=cpu", "-", f"--output=@{folder}/result.npy"]
    for i, array in enumerate(arrays):
        np.save(folder / f"{i}.npy", array)
        command.append(f"--input=@{folder}/{i}.npy")
    source = program([f"tensor<{text}>" for text in types.split()], op)
    if subprocess.run(command, input=source, text=True).returncode:
        return False
    expected = np.asarray(reference(*(array.astype(np.int64) for array in arrays)))
    return np.array_equal(np.load(folder / "result.npy"), expected.astype(arrays[-1].dtype))


def main():
    runs = [(name, case, dynamic) for name, case in CASES.items() for dynamic in (False, True)]
    runs += [(name, case, False) for name, case in PACKING_CASES.items()]
    with tempfile.TemporaryDirectory() as folder:
        wrong = [(name, dyn) for name, case, dyn in runs if not agrees(Path(folder), case, dyn)]
    for name, dynamic in wrong:
        print(f"wrong: {name}{', dynamic' if dynamic else ''}")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
