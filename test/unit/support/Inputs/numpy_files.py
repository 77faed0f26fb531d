"""numpy_files.py write|check FOLDER: NumPy's side of array_file.c.

`write` saves NAME.npy in every way that NumPy can, and beside it NAME.txt with the same values as
text. Kiln saves each again as NAME.out.npy, and `check` has NumPy read those.
"""

import itertools
import sys
from pathlib import Path

import ml_dtypes
import numpy as np

TYPES = {
    "i1": np.bool_,
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": ml_dtypes.bfloat16,
}
SHAPES = [(), (0,), (3, 0, 2), (5,), (2, 3), (37, 1, 3, 21)]


def arrays():
    random = np.random.default_rng(0)
    for (name, dtype), shape in itertools.product(TYPES.items(), SHAPES):
        values = random.integers(0, 2, shape) if name == "i1" else random.integers(-999, 999, shape)
        array = np.asarray(values / 8 if "f" in name else values).astype(dtype)
        yield "x".join([*map(str, shape), name]), array


def variants(array):
    yield "plain", array, (1, 0)
    yield "fortran", np.array(array, order="F"), (2, 0)
    if array.dtype != ml_dtypes.bfloat16:
        yield "big", np.array(array, array.dtype.newbyteorder(">"), order="F"), (3, 0)


def write(folder):
    folder.mkdir()
    for shape, array in arrays():
        for variant, stored, version in variants(array):
            with open(folder / f"{shape}-{variant}.npy", "wb") as file:
                np.lib.format.write_array(file, stored, version)
            values = " ".join(map(str, array.ravel().tolist()))
            (folder / f"{shape}-{variant}.txt").write_text(f"{shape}={values}")
    np.save(folder / "complex.npy", np.zeros(2, np.complex64))
    np.save(folder / "objects.npy", np.array([None]))
    np.save(folder / "records.npy", np.zeros(2, [("a", "f4")]))
    np.savez(folder / "archive.npz", np.zeros(2))
    np.arange(6, dtype=np.int16).tofile(folder / "raw.bin")


def check(folder):
    for shape, array in arrays():
        for variant, _, _ in variants(array):
            saved = np.load(folder / f"{shape}-{variant}.out.npy")
            if array.dtype == ml_dtypes.bfloat16:
                saved = saved.view(array.dtype)
            np.testing.assert_array_equal(saved, array, strict=True)


{"write": write, "check": check}[sys.argv[1]](Path(sys.argv[2]))
