"""Prints a program of a given kind and size: sized_programs.py KIND SIZE."""

import sys

TENSOR = "tensor<64xf32>"


def function(body):
    return f"""func.func @main(%m: memref<64xf32>, %p: i1, %i0: index) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x0 = memref.load %m[%c0] : memref<64xf32>
  {body}
  return
}}"""


def launch(body):
    return f"""gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
    threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {{
  {body}
  gpu.terminator
}}"""


def lines(n, text):
    return "\n".join(text.format(i=i, next=i + 1) for i in range(n))


def store(value):
    return f"\nmemref.store {value}, %m[%c0] : memref<64xf32>\n"


def on_tensors(n, step):
    body = lines(n, step)
    return f"func.func @main(%t0: {TENSOR}) -> {TENSOR} {{\n{body}\nreturn %t{n} : {TENSOR}\n}}"


def branches(n):
    return "scf.if %p {\n" * n + store("%x0") + "}" * n


def loops(n):
    return lines(n, "scf.for %j{i} = %c0 to %i0 step %c1 {{") + store("%x0") + "}" * n


def arithmetic(n):
    return lines(n, "%x{next} = arith.mulf %x{i}, %x0 : f32") + store(f"%x{n}")


def subscripts(n):
    chain = lines(n, "%i{next} = arith.addi %i{i}, %j : index")
    return f"scf.for %j = %c0 to %i0 step %c1 {{\n{chain}\nmemref.store %x0, %m[%i{n}] : memref<64xf32>\n}}"


def accesses(n):
    return lines(
        n,
        "%k{i} = arith.constant {i} : index %v{i} = memref.load %m[%k{i}] : memref<64xf32> memref.store %v{i}, %m[%i0] : memref<64xf32>",
    )


def views(n):
    chain = lines(n, "%m{next} = memref.assume_alignment %m{i}, 4 : memref<64xf32>").replace(
        "%m0,", "%m,"
    )
    return f"{chain}\nmemref.store %x0, %m{n}[%c0] : memref<64xf32>"


def cases(n):
    return f"scf.index_switch %i0\n{lines(n, 'case {i} {{' + store('%x0') + 'scf.yield }}')}\ndefault {{ }}"


def nest(n):
    load = "%k{i} = arith.constant {i} : index %v{i} = memref.load %own[%j, %k{i}] : !own "
    step = load + "memref.store %x0, %own[%j, %k{i}] : !own"
    own = f"!own = memref<?x{n}xf32>\n"
    return own + function(
        f"%own = memref.alloc(%i0) : !own scf.for %j = %c0 to %i0 step %c1 {{\n{lines(n, step)}\n}}"
    )


def one_module(n):
    kernel = (
        "gpu.func @k{i}(%m: memref<64xf32>, %x0: f32, %c0: index) kernel {{"
        + store("%x0")
        + "gpu.return }}"
    )
    sizes = "blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)"
    call = (
        f"gpu.launch_func @all::@k{{i}} {sizes} args(%m : memref<64xf32>, %x0 : f32, %c0 : index)"
    )
    return f"module attributes {{gpu.container_module}} {{ gpu.module @all {{ {lines(n, kernel)} }} {function(lines(n, call))} }}"


def calls(n):
    callee = "func.func private @f{i}(%m: memref<64xf32>) {{ func.call @f{next}(%m) : (memref<64xf32>) -> ()\nreturn }}"
    last = function(launch(store("%x0"))).replace(
        "@main(%m: memref<64xf32>, %p: i1, %i0: index)", f"private @f{n}(%m: memref<64xf32>)"
    )
    return function("func.call @f0(%m) : (memref<64xf32>) -> ()") + lines(n, callee) + last


CONSTANT = f"%k{{i}} = arith.constant dense<[{'1.0, ' * 63}{{i}}.0]> : {TENSOR}\n"
SOFTMAX = f"%t{{next}} = linalg.softmax dimension(0) ins(%u{{i}} : {TENSOR}) outs(%t0 : {TENSOR}) -> {TENSOR}"
KINDS = {
    "kernels": lambda n: function(
        "\n".join(launch(f"%k = arith.constant {i}.0 : f32" + store("%k")) for i in range(n))
    ),
    "layers": lambda n: on_tensors(
        n, CONSTANT + f"%u{{i}} = arith.addf %t{{i}}, %k{{i}} : {TENSOR}\n" + SOFTMAX
    ),
    "constants": lambda n: on_tensors(
        n, CONSTANT + f"%t{{next}} = arith.addf %t{{i}}, %k{{i}} : {TENSOR}"
    ),
    "chain": lambda n: on_tensors(n, f"%t{{next}} = arith.mulf %t{{i}}, %t0 : {TENSOR}"),
    "calls": calls,
    "nest": nest,
    "one_module": one_module,
    "brackets": lambda n: f"module attributes {{kiln.deep = {'[' * n}{']' * n}}} {{}}",
    "terms": lambda n: function(
        f"%r = affine.apply affine_map<(d) -> (d{' floordiv 3 + d' * n})>(%i0)\nmemref.store %x0, %m[%r] : memref<64xf32>"
    ),
    "signs": lambda n: function(f"%r = affine.apply affine_map<(d) -> ({'-' * n}d)>(%i0)"),
    "aliases": lambda n: (
        "#a0 = 1\n"
        + lines(n, "#a{next} = [#a{i}]")
        + f"\nmodule attributes {{kiln.deep = #a{n}}} {{}}"
    ),
}
for body in (branches, loops, arithmetic, subscripts, accesses, views, cases):
    KINDS[f"host_{body.__name__}"] = lambda n, body=body: function(body(n))
    KINDS[f"kernel_{body.__name__}"] = lambda n, body=body: function(launch(body(n)))

if __name__ == "__main__":
    print(KINDS[sys.argv[1]](int(sys.argv[2])))
