"""Checks the functions of an .mlir file against the NumPy in the comments above them.

python -m against_numpy FILE [FUNCTION ...] [-- FLAGS FOR KILN-RUN]

// INPUT: x = rand(3, 5)       Optional. Any other argument gets random values of its type.
// LAUNCH: 2,1,1 of 64,1,1     Only on a gpu.func in @kernels: its grid and workgroup.
// TOLERANCE: 1e-3             Optional. By default it follows the result's type.
// NUMPY: x + y, x.sum()       The results, or else the function's last memref arguments.
func.func @f(%x: tensor<?x5xf32>, %y: tensor<5xf32>) -> ...
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np
import references

TYPES = {
    "i1": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "index": np.int64,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
}
TOLERANCES = {"float16": 2e-3, "bfloat16": 1.6e-2, "float32": 2e-5, "float64": 1e-13}
CASE = re.compile(r"((?: *//.*\n)+) *(?:func|gpu)\.func @(\w+)\(([^)]*)\)")
ARGUMENT = re.compile(r"%(\w+): (?:\w+<((?:[\d?]+x)*))?(\w+)")


def directives(comments, name):
    return re.findall(rf"// {name}: (.*)", comments)


def launcher(name, signature, sizes):
    """The text of a function that launches the kernel."""
    operands = [f"%size{i}" for i in range(6)]
    constants = zip(operands, re.findall(r"\d+", sizes), strict=True)
    return (
        f"func.func @{name}({signature}) {{\n"
        + "".join(f"{operand} = arith.constant {size} : index\n" for operand, size in constants)
        + f"gpu.launch_func @kernels::@{name} blocks in ({', '.join(operands[:3])})"
        + f" threads in ({', '.join(operands[3:])}) args({signature})\nreturn\n}}\n"
    )


def make_inputs(comments, signature):
    rng = np.random.default_rng(1)
    scope = vars(references) | {"rng": rng, "rand": lambda *shape: rng.uniform(-2, 2, shape)}
    for statement in directives(comments, "INPUT"):
        exec(statement, scope)
    inputs = {}
    for name, sizes, element in ARGUMENT.findall(signature):
        value = scope.get(name)
        if value is None:
            shape = [int(size) for size in sizes.split("x")[:-1]]
            limits = (0, 2) if element == "i1" else (-100, 100)
            is_float = "f" in element
            value = rng.uniform(-2, 2, shape) if is_float else rng.integers(*limits, shape)
        inputs[name] = np.asarray(value).astype(np.uint8 if element == "ui8" else TYPES[element])
    return inputs, scope


def is_float(array):
    return array.dtype.name in TOLERANCES


def compare(actual, expected, tolerance=None):
    if actual.dtype.kind == "V":
        actual = actual.view(ml_dtypes.bfloat16)
    with np.errstate(over="ignore"):
        expected = np.asarray(expected).astype(actual.dtype)
    assert actual.shape == expected.shape, f"shape {actual.shape}, expected {expected.shape}"
    if is_float(actual):
        tolerance = tolerance or TOLERANCES[actual.dtype.name]
        np.testing.assert_allclose(actual.astype(float), expected.astype(float), *[tolerance] * 2)
    else:
        np.testing.assert_array_equal(actual, expected)


def check(source, comments, name, signature, flags, folder):
    inputs, scope = make_inputs(comments, signature)
    wide = {key: x.astype(float) if is_float(x) else x.copy() for key, x in inputs.items()}
    with np.errstate(all="ignore"):
        expected = eval(f"({' '.join(directives(comments, 'NUMPY'))},)", scope | wide)
    for sizes in directives(comments, "LAUNCH"):
        source = source.rstrip().removesuffix("}") + launcher(name, signature, sizes) + "}"
    for key, array in inputs.items():
        np.save(folder / f"in_{key}.npy", array)
    outputs = [folder / f"out{i}.npy" for i in range(len(expected))]
    command = ["kiln-run", "-", "-e", name, *flags]
    command += [f"--input=@{folder}/in_{key}.npy" for key in inputs]
    command += [f"--output=@{output}" for output in outputs]
    done = subprocess.run(command, input=source, text=True, capture_output=True)
    assert done.returncode == 0, f"exit status {done.returncode}\n{done.stderr[:1500]}"
    for number, (output, wanted) in enumerate(zip(outputs, expected, strict=True), 1):
        try:
            compare(np.load(output), wanted, *map(float, directives(comments, "TOLERANCE")))
        except AssertionError as error:
            raise AssertionError(f"result {number}: {error}") from None


def check_source(source, names=(), flags=()):
    """Gives an exit status."""
    cases = [case for case in CASE.findall(source) if directives(case[0], "NUMPY")]
    claims = len(re.findall(r"(?m)(?:^ *// NUMPY: .*\n)+", source))
    assert cases and len(cases) == claims, "a NUMPY comment has no function below it"
    assert set(names) <= {name for _, name, _ in cases}, f"not all of {names} are cases"
    failures = 0
    for comments, name, signature in cases:
        if names and name not in names:
            continue
        try:
            with tempfile.TemporaryDirectory() as folder:
                check(source, comments, name, signature, flags, Path(folder))
        except AssertionError as error:
            print(f"@{name}: {error}\n")
            failures += 1
    return int(failures > 0)


if __name__ == "__main__":
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    sys.exit(check_source(Path(words[0]).read_text(), words[1:split], words[split + 1 :]))
