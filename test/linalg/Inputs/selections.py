"""Every spelling of argmax must give the bits that the CPU's plain loops give, in parallel."""

import itertools
import subprocess
import sys
import tempfile

import numpy as np
from against_numpy import TYPES

SHAPE = (12, 6, 50)
# The type, how %take is computed, and the key's update; none is a select.
FORMS = [
    ("f32", "arith.cmpf ogt, %x, %key", "maximumf"),
    ("f32", "arith.cmpf ole, %x, %key", "minimumf"),
    ("f32", "arith.cmpf ult, %key, %x", None),
    ("f16", "arith.cmpf oge, %key, %x", None),
    ("f32", "arith.andi %beats, %is_number", None),
    ("i32", "arith.cmpi slt, %x, %key", "minsi"),
    ("i8", "arith.cmpi uge, %x, %key", None),
]


def write_op(n, element, test, update, keeps_if_true):
    tensor, keys = f"tensor<12x6x50x{element}>", f"tensor<12x{element}>"
    choose = "%{0}_old, %{0}" if keeps_if_true else "%{0}, %{0}_old"
    key_update = f"arith.select %take, {choose.format('x').replace('x_old', 'key')}"
    nan_tests = (
        "%beats = arith.cmpf ugt, %x, %key : f32 %is_number = arith.cmpf ord, %key, %key : f32"
    )
    return f"""
    %r{n}:2 = linalg.generic {{iterator_types = ["parallel", "reduction", "reduction"],
        indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, #row, #row]}}
        ins(%{element} : {tensor}) outs(%none, %first_{element} : tensor<12xi32>, {keys}) {{
    ^bb0(%x: {element}, %at_old: i32, %key: {element}):
      %j = linalg.index 1 : index
      %k = linalg.index 2 : index
      %place = affine.apply affine_map<(j, k) -> (j * 100 + k)>(%j, %k)
      %at = arith.index_cast %place : index to i32
      {nan_tests if "%beats" in test else ""}
      %take = {test} : {"i1" if "%beats" in test else element}
      %best = {f"arith.{update} %x, %key" if update else key_update} : {element}
      %where = arith.select %take, {choose.format("at")} : i32
      linalg.yield %where, %best : i32, {element}
    }} -> (tensor<12xi32>, {keys})"""


def operands(element):
    rng = np.random.default_rng(3)
    x, first = rng.integers(-60, 60, SHAPE).astype(float), rng.integers(-70, 70, 12).astype(float)
    if "f" in element:
        x[0, 2, 7] = x[1, 0, 0] = x[1, 4, 4] = first[2] = np.nan
        x[3], x[4] = np.minimum(x[3], -0.0), np.maximum(x[4], 0)
        x[3, 3, 3], x[4, 5, 5], x[5, 1, 1], x[6] = 0, -0.0, np.inf, -np.inf
        first[3:7] = -1, 1, 0, -np.inf
    return x.astype(TYPES[element]), first.astype(TYPES[element])


ops = [(*form, keeps) for form, keeps in itertools.product(FORMS, [False, True])]
ops = [op for op in ops if not (op[2] and op[3])]
elements = sorted({op[0] for op in ops})
arguments = ", ".join(f"%{t}: tensor<12x6x50x{t}>, %first_{t}: tensor<12x{t}>" for t in elements)
types = ", ".join(f"tensor<12xi32>, tensor<12x{op[0]}>" for op in ops)
source = f"""#row = affine_map<(i, j, k) -> (i)>
func.func @main({arguments}) -> ({types}) {{
  %none = arith.constant dense<-1> : tensor<12xi32>
  {"".join(write_op(n, *op) for n, op in enumerate(ops))}
  return {", ".join(f"%r{n}#0, %r{n}#1" for n in range(len(ops)))} : {types}
}}"""

with tempfile.TemporaryDirectory() as folder:
    command = ["kiln-run", "-"]
    for number, array in enumerate(itertools.chain(*map(operands, elements))):
        np.save(f"{folder}/{number}.npy", array)
        command.append(f"--input=@{folder}/{number}.npy")
    device, host, stage = (
        subprocess.check_output([*command, flag], input=source, text=True).replace("-nan", "nan")
        for flag in ("--target=vulkan", "--target=cpu", "--emit=gpu")
    )
assert stage.count("_finish(") == len(ops), "some ops run in order"
for number, (ours, plain) in enumerate(zip(device.splitlines(), host.splitlines(), strict=True)):
    if ours != plain:
        sys.exit(f"{ops[number // 2]} gives\n{ours}\nand not\n{plain}")
