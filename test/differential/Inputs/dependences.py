"""Checks the dependence analysis on random nests against an enumeration of their iterations.

Running a nest would show a race only if the device happened to lose it.
"""

import itertools
import random
import subprocess

from nest_programs import random_subscript

NESTS = 2000
rng = random.Random(7)


def subscript():
    return random_subscript(rng, 2, rng.randint(30, 34))


def nest(number):
    """A function, and whether its outer loop is parallel."""
    outer, inner = (range(rng.randint(0, 3), rng.randint(4, 10), rng.randint(1, 3)) for _ in "ij")
    write = [subscript(), subscript()]
    read = [rng.choice([index, subscript()]) for index in write]
    places = [", ".join(index.text(["%i", "%j"]) for index in own) for own in (read, write)]
    text = f"""func.func @f{number}(%a: memref<200x200xf32>) {{
      affine.for %i = {outer.start} to {outer.stop} step {outer.step} {{
        affine.for %j = {inner.start} to {inner.stop} step {inner.step} {{
          %x = affine.load %a[{places[0]}] : memref<200x200xf32>
          affine.store %x, %a[{places[1]}] : memref<200x200xf32>
      }} }}
      return
    }}\n"""

    def touched(access, i):
        return {tuple(index(i, j) for index in access) for j in inner}

    return text, not any(
        touched(write, i) & (touched(write, other) | touched(read, other))
        for i, other in itertools.permutations(outer, 2)
    )


texts, parallel = zip(*map(nest, range(NESTS)), strict=True)
output = subprocess.run(
    ["kiln-opt", "-", "--convert-loops-to-gpu=gpu-thread-dims=0"],
    input="".join(texts),
    capture_output=True,
    text=True,
    check=True,
).stdout
mapped = ["gpu.launch" in function for function in output.split("func.func")[1:]]
for text, is_parallel, is_mapped in zip(texts, parallel, mapped, strict=True):
    assert is_parallel or not is_mapped, f"raced:\n{text}"
print(f"{sum(mapped)} mapped of {sum(parallel)} parallel nests, of {NESTS}")
assert NESTS / 10 < sum(parallel) < NESTS * 9 / 10
assert sum(mapped) >= 0.9 * sum(parallel)
