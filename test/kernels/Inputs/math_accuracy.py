"""Checks the relative error of math functions over each type's whole range."""

import subprocess
import sys
import tempfile

import numpy as np
from references import erf, erfc

# The bound on each error, in units of the type's epsilon. On f32, Vulkan allows exp an error that
# grows with its argument, and log an absolute one near 1.
BOUNDS = {
    "sin": (np.sin, 3, 3),
    "cos": (np.cos, 3, 3),
    "tan": (np.tan, 7, 5),
    "atan": (np.atan, 6, 4),
    "asin": (np.asin, 12, 5),
    "acos": (np.acos, 12, 5),
    "sinh": (np.sinh, 190, 5),
    "cosh": (np.cosh, 190, 5),
    "asinh": (np.asinh, 40, 5),
    "acosh": (np.acosh, 40, 5),
    "atanh": (np.atanh, 40, 5),
    "erf": (erf, 12, 5),
    "erfc": (erfc, 190, 10),
}
# The f32 values that are nearest to a multiple of pi / 2.
HARD = [16367173 * 2.0**72, 16573937 * 2.0**-16]


def arguments(dtype):
    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    everywhere = 2 ** rng.uniform(-60, limits.maxexp - 2, 12000)
    ordinary = 2 ** rng.uniform(-8, 5, 6000)
    turns = np.arange(1, 2000) * np.pi / 2
    x = np.concatenate([everywhere, ordinary, turns, HARD])
    return (x * rng.choice([-1, 1], len(x))).astype(dtype)


def failures(element, dtype, folder):
    x, limits = arguments(dtype), np.finfo(dtype)
    np.save(f"{folder}/x.npy", x)
    tensor = f"tensor<{len(x)}x{element}>"
    types = ", ".join([tensor] * len(BOUNDS))
    source = f"func.func @main(%x: {tensor}) -> ({types}) {{\n"
    source += "".join(f"%{op} = math.{op} %x : {tensor}\n" for op in BOUNDS)
    source += f"return {', '.join(f'%{op}' for op in BOUNDS)} : {types}\n}}"
    outputs = [f"--output=@{folder}/{op}.npy" for op in BOUNDS]
    command = ["kiln-run", "-", f"--input=@{folder}/x.npy", *outputs]
    subprocess.run(command, input=source, text=True, check=True)
    for op, (reference, *bounds) in BOUNDS.items():
        with np.errstate(all="ignore"):
            expected = reference(x.astype(float))
            errors = abs(np.load(f"{folder}/{op}.npy") / expected - 1) / limits.eps
        # A device may flush what is subnormal.
        errors[~((abs(expected) > 4 * limits.tiny) & (abs(expected) < limits.max))] = 0
        worst = np.argmax(errors)
        print(f"{op} on {element}: {errors[worst]:.1f} epsilons at {x[worst]!r}")
        if not errors[worst] <= bounds[element == "f64"]:
            yield f"{op} on {element}"


with tempfile.TemporaryDirectory() as scratch:
    wrong = [*failures("f32", np.float32, scratch), *failures("f64", np.float64, scratch)]
sys.exit(f"inaccurate: {', '.join(wrong)}" if wrong else 0)
