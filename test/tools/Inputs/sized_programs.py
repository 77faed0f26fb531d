"""Prints a program of a given kind and size: sized_programs.py KIND SIZE."""

import sys

TENSOR, MEMREF = "tensor<64xf32>", "memref<64xf32>"


def function(body, head=f"@main(%m: {MEMREF}, %p: i1, %i0: index)"):
    return f"""func.func {head} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x0 = memref.load %m[%c0] : {MEMREF}
  {body}
  return
}}\n"""


def launch(body):
    return f"""gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
    threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {{
  {body}
  gpu.terminator
}}"""


def lines(n, text):
    return "\n".join(text.format(i=i, next=i + 1) for i in range(n))


def store(index="%c0"):
    return f"\nmemref.store %x0, %m[{index}] : {MEMREF}\n"


def subscripts(n):
    chain = lines(n, "%i{next} = arith.addi %i{i}, %j : index")
    return function(f"scf.for %j = %c0 to %i0 step %c1 {{ {chain} {store(f'%i{n}')} }}")


def cases(n):
    regions = lines(n, "case {i} {{" + store() + "scf.yield }}")
    return function(launch(f"scf.index_switch %i0 {regions} default {{ }}"))


def calls(n):
    heads = [f"private @f{i}(%m: {MEMREF})" for i in range(n + 1)]
    bodies = [f"func.call @f{i}(%m) : ({MEMREF}) -> ()" for i in range(n + 1)]
    callees = map(function, [*bodies[1:], launch(store())], heads)
    return function(bodies[0]) + "".join(callees)


def constants(n):
    constant = f"%k{{i}} = arith.constant dense<[{'1.0, ' * 63}{{i}}.0]> : {TENSOR}\n"
    body = lines(n, constant + f"%t{{next}} = arith.addf %t{{i}}, %k{{i}} : {TENSOR}")
    return f"func.func @main(%t0: {TENSOR}) -> {TENSOR} {{\n{body}\nreturn %t{n} : {TENSOR}\n}}"


def additions(n):
    addition = f"linalg.add ins(%m, %one : {MEMREF}, {MEMREF}) outs(%m : {MEMREF})"
    start = f"%one = memref.alloca() : {MEMREF}\nlinalg.fill ins(%x0 : f32) outs(%one : {MEMREF})\n"
    return function(start + lines(n, addition), f"@main(%m: {MEMREF})")


def affine(expression):
    return function(f"%r = affine.apply affine_map<(d) -> ({expression})>(%i0)" + store("%r"))


def attribute(value):
    return f"\nmodule attributes {{kiln.deep = {value}}} {{}}"


KINDS = {
    "brackets": lambda n: attribute("[" * n + "]" * n),
    "aliases": lambda n: "#a0 = 1\n" + lines(n, "#a{next} = [#a{i}]") + attribute(f"#a{n}"),
    "terms": lambda n: affine("d" + " floordiv 3 + d" * n),
    "signs": lambda n: affine("-" * n + "d"),
    "branches": lambda n: function(launch("scf.if %p {\n" * n + store() + "}" * n)),
    "loops": lambda n: function(lines(n, "scf.for %j{i} = %c0 to %i0 step %c1 {{") + "}" * n),
} | {kind.__name__: kind for kind in (subscripts, cases, calls, constants, additions)}

print(KINDS[sys.argv[1]](int(sys.argv[2])))
