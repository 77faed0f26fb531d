"""Writes a kernel for each type that applies every op of a table, and checks each op's results."""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from against_numpy import TYPES, compare
from references import erf, erfc, unsigned

# An op's text, its result type if that isn't the operands', and its reference. Integer references
# take Python's integers: signed a and b, the same bits as unsigned u and v, and the width w.
# None stands for an undefined result.
DIVISIONS = {
    "divs": "a // b if (a < 0) == (b < 0) else -(-a // b)",
    "rems": "abs(a) % abs(b) * (-1 if a < 0 else 1)",
    "floordivs": "a // b",
    "ceildivs": "-(-a // b)",
    "divu": "u // v",
    "remu": "u % v",
    "ceildivu": "-(-u // v)",
}
SHIFTS = {"shl": "a << v", "shrs": "a >> v", "shru": "u >> v"}
BINARY = (
    {"add": "a + b", "sub": "a - b", "mul": "a * b", "and": "a & b", "or": "a | b", "xor": "a ^ b"}
    | {"maxs": "max(a, b)", "mins": "min(a, b)", "maxu": "max(u, v)", "minu": "min(u, v)"}
    | {
        op: f"({x}) if b and (a, b) != (-(2 ** (w - 1)), -1) else None"
        for op, x in DIVISIONS.items()
    }
    | {op: f"({x}) if v < w else None" for op, x in SHIFTS.items()}
)
ORDERS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}
PREDICATES = (
    {"eq": "a == b", "ne": "a != b"}
    | {f"s{name}": f"a {sign} b" for name, sign in ORDERS.items()}
    | {f"u{name}": f"u {sign} v" for name, sign in ORDERS.items()}
)
FLOAT_PREDICATES = {name: f"a {sign} b" for name, sign in (ORDERS | {"eq": "=="}).items()}
FLOAT_PREDICATES["ne"] = "(a < b) | (a > b)"
EXACT_MATH = {
    "absf": "abs(a)",
    "ceil": "np.ceil(a)",
    "floor": "np.floor(a)",
    "trunc": "np.trunc(a)",
    "round": "np.copysign(np.floor(abs(a)) + (abs(a) % 1 >= 0.5), a)",
    "roundeven": "np.rint(a)",
    "sqrt": "np.sqrt(a)",
    "rsqrt": "1 / np.sqrt(a)",
}
MATH = (
    {
        op: f"np.{op}(a)"
        for op in [
            "exp",
            "exp2",
            "expm1",
            "log",
            "log2",
            "log10",
            "log1p",
            "cbrt",
            "sinh",
            "cosh",
            "tanh",
        ]
    }
    | {op: f"np.{op}(a)" for op in ["asin", "acos", "atan", "asinh", "acosh", "atanh"]}
    | {op: f"np.{op}(a)" for op in ("sin", "cos", "tan")}
    | {"erf": "erf(a)", "erfc": "erfc(a)"}
)
SKIP = 12345.678


def bits(element):
    return 1 if element == "i1" else 8 * np.dtype(TYPES[element]).itemsize


def integer_ops(t):
    for op, reference in BINARY.items():
        if t != "i1" or op not in DIVISIONS | SHIFTS:
            yield f"arith.{op}i %a, %b : {t}", t, reference
        if t == "index":
            yield f"index.{op} %a, %b", t, reference
    for predicate, reference in PREDICATES.items():
        yield f"arith.cmpi {predicate}, %a, %b : {t}", "i1", reference
        if t == "index":
            yield f"index.cmp {predicate}(%a, %b)", "i1", reference
    if t == "index":
        yield "index.sizeof", t, "64"
        return
    yield f"arith.index_cast %a : {t} to index", "index", "a"
    yield f"arith.index_castui %a : {t} to index", "index", "u"
    for other in ("i1", "i8", "i16", "i32", "i64"):
        if bits(other) > bits(t):
            yield f"arith.extsi %a : {t} to {other}", other, "a"
            yield f"arith.extui %a : {t} to {other}", other, "u"
        elif other != t:
            yield f"arith.trunci %a : {t} to {other}", other, "a"
    for other in ("f16", "bf16", "f32", "f64"):
        yield f"arith.sitofp %a : {t} to {other}", other, "a"
        yield f"arith.uitofp %a : {t} to {other}", other, "u"
    if t == "i1":
        return
    yield f"math.absi %a : {t}", t, "abs(a)"
    yield f"math.ctpop %a : {t}", t, "u.bit_count()"
    yield f"math.ctlz %a : {t}", t, "w - u.bit_length()"
    yield f"math.cttz %a : {t}", t, "(u & -u).bit_length() - 1 if u else w"
    yield (
        f"math.ipowi %a, %b : {t}",
        t,
        "pow(a, b, 2**w) if b >= 0 else a ** (b % 2) * (abs(a) == 1) if a else None",
    )
    yield f"arith.mulsi_extended %a, %b : {t}", t, "a * b >> w"
    yield f"arith.mului_extended %a, %b : {t}", t, "u * v >> w"
    yield f"arith.addui_extended %a, %b : {t}, i1", "i1", "u + v >> w"


def float_ops(t):
    for op, sign in {"add": "+", "sub": "-", "mul": "*", "div": "/"}.items():
        yield f"arith.{op}f %a, %b : {t}", t, f"a {sign} b"
    functions = {"maximum": "maximum", "minimum": "minimum", "maxnum": "fmax", "minnum": "fmin"}
    for op, function in (functions | {"rem": "fmod"}).items():
        yield f"arith.{op}f %a, %b : {t}", t, f"np.{function}(a, b)"
    yield f"arith.negf %a : {t}", t, "-a"
    for name, reference in FLOAT_PREDICATES.items():
        yield f"arith.cmpf o{name}, %a, %b : {t}", "i1", reference
        yield f"arith.cmpf u{name}, %a, %b : {t}", "i1", f"({reference}) | (a != a) | (b != b)"
    yield f"arith.cmpf ord, %a, %b : {t}", "i1", "(a == a) & (b == b)"
    yield f"arith.cmpf uno, %a, %b : {t}", "i1", "(a != a) | (b != b)"
    yield f"arith.cmpf true, %a, %b : {t}", "i1", "np.ones_like(a)"
    for op in ("isnan", "isinf", "isfinite"):
        yield f"math.{op} %a : {t}", "i1", f"np.{op}(a)"
    yield f"math.isnormal %a : {t}", "i1", "np.isfinite(a) & (a != 0)"
    for other in ("f16", "bf16", "f32", "f64"):
        if bits(other) != bits(t):
            op = "extf" if bits(other) > bits(t) else "truncf"
            yield f"arith.{op} %a : {t} to {other}", other, "a"
    for other in ("i8", "i16", "i32", "i64"):
        yield f"arith.fptosi %a : {t} to {other}", other, "np.where(abs(a) < 128, a, SKIP)"
        yield f"arith.fptoui %a : {t} to {other}", other, "np.where(abs(a - 60) < 61, a, SKIP)"
    yield f"arith.fptoui %a : {t} to i1", "i1", "np.where(abs(a - 0.5) < 1, np.trunc(a), SKIP)"
    yield f"math.copysign %a, %b : {t}", t, "np.where(b == b, np.copysign(a, b), SKIP)"
    yield f"math.fma %a, %b, %a : {t}", t, "a * b + a"
    yield f"math.clampf %a to [%b, %b] : {t}", t, "np.where(a == a, b, SKIP)"
    for op, reference in (EXACT_MATH | MATH).items():
        yield f"math.{op} %a : {t}", t, reference
    yield f"math.powf %a, %b : {t}", t, "a**b"
    yield f"math.sincos %a : {t}", t, "np.cos(a)"
    yield f"math.atan2 %a, %b : {t}", t, "np.atan2(a, b)"


def write_function(t, count, ops):
    results = ", ".join(f"%o{i}: memref<{count}x{op[1]}>" for i, op in enumerate(ops))
    lines = [
        f"func.func @main(%x: memref<{count}x{t}>, %y: memref<{count}x{t}>, {results}) {{",
        "%c1 = arith.constant 1 : index",
        f"%n = arith.constant {count} : index",
        "gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)",
        "threads(%i, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {",
        f"%a = memref.load %x[%i] : memref<{count}x{t}>",
        f"%b = memref.load %y[%i] : memref<{count}x{t}>",
    ]
    for i, (text, result, _) in enumerate(ops):
        first = f"%unused{i}, " if "_extended" in text or "sincos" in text else ""
        lines.append(f"{first}%r{i} = {text}")
        lines.append(f"memref.store %r{i}, %o{i}[%i] : memref<{count}x{result}>")
    return "\n".join([*lines, "gpu.terminator }", "return }"])


def operand_pairs(t):
    if "f" in t:
        values = [0, -0.0, 1, -1, 0.5, -2.5, 2, 3, -3, 0.49999997, 1e-3, -0.1, 0.9, 7.75, -30, 70]
        values += [1000, -60000, np.inf, -np.inf, np.nan]
    else:
        top = 2 ** (bits(t) - 1)
        values = [0, 1, -1, 2, 3, -3, 7, -8, 100, -77, top // 3, top - 1, -top]
    pairs = np.array(list(itertools.product(values, repeat=2)))
    return pairs.T.astype(TYPES[t])


def expect(t, x, y, result, reference):
    """Gives the expected values and where they are defined."""
    if "f" in t:
        scope = {"np": np, "erf": erf, "erfc": erfc, "SKIP": SKIP}
        values = eval(reference, scope | {"a": x.astype(float), "b": y.astype(float)})
        return values, values != SKIP
    signed = [-z.astype(int) if t == "i1" else z for z in (x, y)]
    function = eval(f"lambda a, b, u, v, w={bits(t)}: {reference}")
    columns = [z.tolist() for z in (*signed, unsigned(x), unsigned(y))]
    values = [function(*row) for row in zip(*columns, strict=True)]
    defined = np.array([value is not None for value in values])
    if "f" in result:
        return np.array(values, float), defined
    return np.array([(value or 0) % 2 ** bits(result) for value in values], np.uint64), defined


def check(t, ops, folder):
    x, y = operand_pairs(t)
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", y)
    command = ["kiln-run", "-", f"--input=@{folder}/x.npy", f"--input=@{folder}/y.npy"]
    for i, (_, result, _) in enumerate(ops):
        element = result.replace("index", "i64")
        command += [f"--input={len(x)}x{element}=0", f"--output=@{folder}/{i}.npy"]
    source = write_function(t, len(x), ops)
    if subprocess.run(command, input=source, text=True).returncode:
        return 1
    failures = 0
    for i, (text, result, reference) in enumerate(ops):
        actual = np.load(folder / f"{i}.npy").view(TYPES[result])
        with np.errstate(all="ignore"):
            expected, defined = expect(t, x, y, result, reference)
        wrong = [j for j in np.flatnonzero(defined) if not agrees(actual[j], expected[j])]
        for j in wrong[:4]:
            print(f"{text} of {x[j]}, {y[j]} gives {actual[j]}, not {expected[j]}")
        failures += len(wrong)
    return failures


def agrees(actual, expected):
    with np.errstate(all="ignore"):
        expected = expected.astype(actual.dtype)
    try:
        if actual != expected and (actual == actual or expected == expected):
            compare(np.asarray(actual), expected)
    except AssertionError:
        return False
    return True


def main():
    per_kernel = 28  # Each op has a buffer, and a kernel can bind only so many.
    failures = 0
    for t in sys.argv[1:] or TYPES:
        ops = list(float_ops(t) if "f" in t else integer_ops(t))
        for first in range(0, len(ops), per_kernel):
            with tempfile.TemporaryDirectory() as folder:
                failures += check(t, ops[first : first + per_kernel], Path(folder))
    return int(failures > 0)


sys.exit(main())
