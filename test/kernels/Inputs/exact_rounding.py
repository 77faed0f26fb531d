"""Checks, bit for bit, the float ops whose results IEEE 754 defines.

exact_rounding.py [FLAGS]    With flags, kiln-opt first lowers each program to SPIR-V by them.
"""

import subprocess
import sys
import tempfile
from fractions import Fraction

import ml_dtypes
import numpy as np
from against_numpy import TYPES

FLOATS = ("f16", "bf16", "f32", "f64")
PART = 4000  # Operands of each kind.


def bits(element):
    return 8 * np.dtype(TYPES[element]).itemsize


def rounded(value, element):
    """Rounds a Fraction once. NumPy would round some types twice."""
    limits = ml_dtypes.finfo(TYPES[element])
    exponent = abs(value.numerator).bit_length() - value.denominator.bit_length()
    exponent -= abs(value) < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, limits.minexp) - limits.nmant)
    nearest = abs(round(value / unit) * unit)
    return (np.inf if nearest > float(limits.max) else float(nearest)) * (-1 if value < 0 else 1)


def exactly(element, function, *columns):
    """Applies `function` to Fractions. Zeros and what isn't finite are left to doubles."""
    results = np.array(function(*(column.astype(float) for column in columns)))
    for i, row in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
        if np.isfinite(np.array(row, float)).all() and (value := function(*map(Fraction, row))):
            results[i] = rounded(value, element)
    return results


def float_operands(element, rng):
    """Any bits, like sizes, whole quotients, halves, near ties, and the ends of the range."""
    dtype, limits = TYPES[element], ml_dtypes.finfo(TYPES[element])
    precision = limits.nmant + 1
    anything = rng.integers(0, 256, (3, PART * bits(element) // 8), np.uint8).view(dtype)
    anything[:, :343] = np.reshape(
        np.meshgrid(*[[0, -0.0, 1, -3, np.inf, -np.inf, np.nan]] * 3), (3, -1)
    )
    alike = rng.uniform(-2, 2, (3, PART)).astype(dtype).astype(float)
    p, q = rng.integers(1, 2 ** (precision // 2), (2, PART))
    x, y, z = alike
    tie = np.longdouble(abs(z) + 2) + 2.0 ** (1 - precision)
    parts = [
        alike,
        (p * q, q, p),
        (p - q + 0.5, q, p),
        (tie * y, y, z),
        (tie * tie, y, z),
        (x, y, -x * y),
    ]
    parts += [(x * float(limits.tiny) * 4, y, z * 0), (y * float(limits.max), y, z)]
    return np.hstack([anything, *(np.array(part, float).astype(dtype) for part in parts)])


def float_cases(t, a, b, c):
    """Each op, its result type, and its results. Doubles round all but an fma rightly."""
    for op, function in (
        {"arith.addf": np.add, "arith.subf": np.subtract, "arith.mulf": np.multiply}
        | {"arith.divf": np.divide, "arith.remf": np.fmod}
    ).items():
        yield f"{op} %a, %b : TYPE", t, function(a, b)
    for op, function in (
        {"sqrt": np.sqrt, "floor": np.floor, "ceil": np.ceil, "trunc": np.trunc}
        | {"roundeven": np.rint}
    ).items():
        yield f"math.{op} %a : TYPE", t, function(a)
    yield "arith.negf %a : TYPE", t, -a
    for name, y in (("b", b), ("zero", 0.0)):
        zeros = (a == 0) & (y == 0)
        yield f"arith.maximumf %a, %{name} : TYPE", t, np.where(zeros, a + y, np.maximum(a, y))
        yield f"arith.minimumf %a, %{name} : TYPE", t, np.where(zeros, -(-a - y), np.minimum(a, y))
    whole = np.trunc(a)
    yield "math.round %a : TYPE", t, np.copysign(abs(whole) + (abs(a - whole) >= 0.5), a)
    yield "math.fma %a, %b, %c : TYPE", t, exactly(t, lambda x, y, z: x * y + z, a, b, c)
    for other in FLOATS:
        if bits(other) != bits(t):
            op = "extf" if bits(other) > bits(t) else "truncf"
            yield f"arith.{op} %a : TYPE to RESULT", other, exactly(other, lambda x: x, a)


def integer_operands(element, rng):
    """Every length, and what falls on or beside a tie of each float type."""
    top = rng.integers(0, 2**64, (3, PART), "u8") >> rng.choice(
        np.uint64([0, 10, 39, 52, 55]), PART
    )
    near = (top << rng.integers(0, 56, PART, "u8")) + rng.integers(0, 3, PART, "u8") - 1
    return np.hstack([top, near]).astype(TYPES[element])


def integer_cases(a):
    for t in FLOATS:
        yield "arith.sitofp %a : TYPE to RESULT", t, exactly(t, lambda x: x, a)
        yield (
            "arith.uitofp %a : TYPE to RESULT",
            t,
            exactly(t, lambda x: x, a.view(f"u{a.itemsize}")),
        )


def run(t, operands, cases, lowering, folder):
    def tensor(element):
        return f"tensor<{operands.shape[1]}x{element}>"

    results = ", ".join(tensor(result) for _, result, _ in cases)
    lines = [f"func.func @main({', '.join(f'%{x}: {tensor(t)}' for x in 'abc')}) -> ({results}) {{"]
    lines += [f"%zero = arith.constant dense<0.0> : {tensor(t)}"] * (t in FLOATS)
    for i, (text, result, _) in enumerate(cases):
        lines.append(
            f"%r{i} = " + text.replace("TYPE", tensor(t)).replace("RESULT", tensor(result))
        )
    lines.append(f"return {', '.join(f'%r{i}' for i in range(len(cases)))} : {results}\n}}")
    command = ["kiln-run", "-"] + [f"--output=@{folder}/{i}.npy" for i in range(len(cases))]
    for name, values in zip("abc", operands, strict=True):
        np.save(f"{folder}/{name}.npy", values)
        command.append(f"--input=@{folder}/{name}.npy")
    source = "\n".join(lines)
    if lowering:
        source = subprocess.check_output(
            ["kiln-opt", "-", "--emit=spirv", *lowering], input=source, text=True
        )
    subprocess.run(command, input=source, text=True, check=True)
    return [np.load(f"{folder}/{i}.npy").view(TYPES[case[1]]) for i, case in enumerate(cases)]


def may_flush(values, features):
    """The least normal number may be a subnormal one that was rounded up."""
    if (
        values.dtype.kind == "i"
        or values.dtype == np.float16
        or f"vulkan-denormals{max(8 * values.itemsize, 32)}" in features
    ):
        return np.zeros(values.shape, bool)
    return (values != 0) & (abs(values) <= ml_dtypes.finfo(values.dtype).tiny)


def failures(t, lowering, features, folder):
    rng = np.random.default_rng(0)
    operands = float_operands(t, rng) if t in FLOATS else integer_operands(t, rng)
    cases = list(
        float_cases(t, *operands.astype(float)) if t in FLOATS else integer_cases(operands[0])
    )
    if lowering and t == "f16":  # Lavapipe then runs the fma that is meant for a GPU, unfused.
        cases = [case for case in cases if "fma" not in case[0]]
    results = run(t, operands, cases, lowering, folder)
    for (text, result, expected), actual in zip(cases, results, strict=True):
        used, expected, word = (
            operands[: text.count("%")],
            expected.astype(actual.dtype),
            f"u{actual.itemsize}",
        )
        wrong = actual.view(word) != expected.view(word)
        wrong &= (actual == actual) | (expected == expected)
        wrong &= ~may_flush(expected, features) & ~may_flush(used, features).any(0)
        for at in np.flatnonzero(wrong)[-1:]:
            yield (
                f"{text.split()[0]}, {t} to {result}: {wrong.sum()} wrong; "
                f"{used[:, at].tolist()} gives {actual[at]}, not {expected[at]}"
            )


def main():
    features = subprocess.check_output(["kiln-run", "--list-features"], text=True).split()
    with tempfile.TemporaryDirectory() as folder, np.errstate(all="ignore"):
        found = [
            x for t in (*FLOATS, "i32", "i64") for x in failures(t, sys.argv[1:], features, folder)
        ]
    return "\n".join(found) or 0


sys.exit(main())
