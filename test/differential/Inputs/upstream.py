"""The reference: stock mlir-opt's plainest lowering to loops, run unoptimized by mlir-runner."""

import math
import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from program import DTYPES, Array, Value, listed

TIMEOUT = 300
# Calls are inlined because with copy-before-write, one on tensors reads stray memory and may hang.
PASSES = (
    "symbol-privatize{exclude=main},inline{default-pipeline=},"
    "lower-affine,one-shot-bufferize{bufferize-function-boundaries copy-before-write"
    " allow-return-allocs-from-loops},"
    "convert-linalg-to-loops,convert-vector-to-scf,expand-strided-metadata,lower-affine,"
    "arith-expand,convert-scf-to-cf,convert-vector-to-llvm,convert-to-llvm,reconcile-unrealized-casts"
)


def buffer_for(value):
    shape = getattr(value, "shape", [])
    return Array(f"{value}_buffer", "memref", value.element, shape, [False] * len(shape))


def bytes_of(buffer):
    return math.prod(buffer.shape) * np.dtype(DTYPES[buffer.element]).itemsize


def transfer(call, file, buffer):
    """Calls read or write on a whole buffer."""
    x = f"{buffer}_{call}"
    return f"""
      {x}_at = memref.extract_aligned_pointer_as_index {buffer} : {buffer.type} -> index
      {x}_file = arith.constant {file} : i32
      {x}_bytes = arith.constant {bytes_of(buffer)} : index
      {x} = func.call @{call}({x}_file, {x}_at, {x}_bytes) : (i32, index, index) -> index"""


def passed(argument, buffer):
    if isinstance(argument, Value):
        return f"{argument} = memref.load {buffer}[] : {buffer.type}"
    if argument.kind == "memref":
        return f"{argument} = memref.cast {buffer} : {buffer.type} to {argument.type}"
    whole = replace(buffer, kind="tensor").type
    return f"""{argument}_whole = bufferization.to_tensor {buffer} restrict
        : {buffer.type} to {whole}
      {argument} = tensor.cast {argument}_whole : {whole} to {argument.type}"""


def caller(program, name):
    """A function that reads the arguments from standard input, and writes the outputs."""
    lines = [f"func.func @call_{name}() {{"]
    for argument in program.arguments:
        buffer = buffer_for(argument)
        lines += [f"{buffer} = memref.alloc() : {buffer.type}", transfer("read", 0, buffer)]
        lines.append(passed(argument, buffer))
    results = [replace(x, name=f"%result{i}") for i, x in enumerate(program.results)]
    types = [listed(x.type for x in values) for values in (program.arguments, results)]
    call = "func.call @{}({}) : ({}) -> ({})".format(name, listed(program.arguments), *types)
    lines.append(f"{listed(results)} = {call}" if results else call)
    for result in results:
        buffer = buffer_for(result)
        whole = replace(buffer, kind="tensor").type
        lines.append(f"""{buffer} = memref.alloc() : {buffer.type}
          {result}_whole = tensor.cast {result} : {result.type} to {whole}
          bufferization.materialize_in_destination {result}_whole in restrict writable {buffer}
            : ({whole}, {buffer.type}) -> ()""")
    lines += [transfer("write", 1, buffer_for(x)) for x in results or program.outputs()]
    return "\n".join([*lines, "return }\n"])


def module(programs):
    names = [f"program{program.seed}" for program in programs]
    text = "".join(
        f"func.func private @{f}(i32, index, index) -> index\n" for f in ("read", "write")
    )
    for program, name in zip(programs, names, strict=True):
        text += program.function(name, program.plain_lines) + caller(program, name)
    calls = "".join(f"func.call @call_{name}() : () -> ()\n" for name in names)
    return f"{text}func.func @main() {{\n{calls}return }}\n"


def run(programs):
    """Gives the outputs of each program."""
    libraries = Path(shutil.which("mlir-runner")).resolve().parent.parent / "lib"
    utilities = min(libraries.glob("libmlir_c_runner_utils.so*"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lowered, inputs, outputs = folder / "lowered.mlirbc", folder / "inputs", folder / "outputs"
        command = [
            "mlir-opt",
            f"--pass-pipeline=builtin.module({PASSES})",
            "--mlir-disable-threading",
            "--mlir-print-op-on-diagnostic=false",
        ]
        command += ["--emit-bytecode", "-o", lowered]
        subprocess.run(command, input=module(programs), text=True, check=True, timeout=TIMEOUT)
        inputs.write_bytes(b"".join(x.tobytes() for program in programs for x in program.inputs))
        command = ["mlir-runner", lowered, "-O0", "--entry-point-result=void"]
        with inputs.open("rb") as source, outputs.open("w+b") as sink:
            command.append(f"--shared-libs={utilities}")
            subprocess.run(command, stdin=source, stdout=sink, check=True, timeout=TIMEOUT)
            sink.seek(0)
            found = [[read_array(sink, x) for x in program.outputs()] for program in programs]
            assert not sink.read(), "the reference wrote too much"
    return found


def read_array(file, array):
    data = file.read(bytes_of(array))
    if array.element == "i1":  # Only the lowest bit has a meaning.
        return (np.frombuffer(data, np.uint8) & 1).astype(np.bool_).reshape(array.shape)
    return np.frombuffer(data, DTYPES[array.element]).reshape(array.shape)
