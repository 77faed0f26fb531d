"""Launches of gpu kernels, with host code between them.

A kernel is a few phases with barriers between. No thread reads in one phase what another writes in
it, so upstream's form is a loop over the threads for each phase.
"""

import math
from dataclasses import replace

import expressions as e
from program import Value, listed, strided_layout
from statements import BOUND, REDUCTION_KINDS, StatementProgram

WORKGROUPS = [(1, 1, 1), (3, 1, 1), (8, 1, 1), (32, 1, 1), (33, 1, 1), (64, 1, 1), (128, 1, 1)]
WORKGROUPS += [(4, 4, 1), (5, 3, 2), (1, 7, 1), (16, 4, 2), (1, 1, 9)]


class KernelProgram(StatementProgram):
    def __init__(self, seed):
        super().__init__(seed)
        self.buffers = [self.buffer(self.shape()) for _ in range(self.pick(1, 2, 3))]
        self.scalars = [self.scalar_argument(self.element()) for _ in range(self.pick(0, 1, 2))]
        for _ in range(self.pick(1, 1, 2, 3)):
            self.launch()
            if self.chance(0.4):
                self.touch_on_host()

    def shape(self):
        return [self.pick(1, 2, 3, 8, 13, 32) for _ in range(self.pick(0, 1, 1, 2, 2, 3))]

    def buffer(self, shape, element=None):
        make = self.view_of_argument if shape and self.chance(0.3) else self.argument
        x = make("memref", element or self.element(), shape)
        x.storage.bound = BOUND
        return x

    def neighbours(self, size):
        """Two views of one buffer that share no element, but may share words."""
        whole, step = self.argument("memref", self.element(), [2 * size], BOUND), self.pick(1, 2)
        for start in self.random.sample([0, size if step == 1 else 1], 2):
            layout = strided_layout(whole, [start], [step])
            x = replace(whole, name=self.name(), shape=[size], dynamic=[False], layout=layout)
            self.emit(
                f"{x} = memref.subview {whole}[{start}] [{size}] [{step}]"
                f" : {whole.type} to {x.type}"
            )
            yield x

    def touch_on_host(self):
        source, target = self.buffers[-1], self.pick(*self.buffers)
        places = [[self.index(self.random.randrange(n)) for n in x.shape] for x in (source, target)]
        self.store([self.load(source, places[0])], target, places[1])

    def launch(self):
        self.workgroup = self.pick(*WORKGROUPS)
        grid = [self.pick(1, 2, 3, 7), self.pick(1, 1, 2), self.pick(1, 1, 1, 3)]
        self.threads, total = math.prod(self.workgroup), math.prod(self.workgroup) * math.prod(grid)
        if self.chance(0.04):
            grid[self.random.randrange(3)] = 0
        # The last threads may have no element.
        rows = max(total - self.pick(0, 0, 1, 5), 1)
        outputs = [
            self.buffer([rows, *self.pick([], [], [3], [4])]) for _ in range(self.pick(1, 2))
        ]
        counters = self.buffer([self.pick(1, 2, 5)], self.pick("i8", "i16", "i32", "i32", "i64"))
        if self.chance(0.25):
            *outputs, beside = *outputs, *self.neighbours(rows)
            self.buffers.append(beside)
        self.readable = list(self.buffers)
        self.shared = [
            self.array("memref", self.element(), [self.threads], BOUND)
            for _ in range(self.pick(0, 0, 1, 2))
        ]
        for x in self.shared:
            x.dynamic, x.layout = [False], ", 3"
        sizes = [self.index(size) for size in grid]
        sizes += [self.index(n) if self.chance(0.3) else self.number(n) for n in self.workgroup]
        repeats = self.chance(0.15)
        if repeats:
            bounds = map(self.index, (0, self.pick(0, 2, 3), 1))
            self.emit("scf.for {} = {} to {} step {} {{".format(self.name(), *bounds))
        first = len(self.lines)
        self.kernel(grid, outputs, counters)
        self.wrap(first, sizes, [*self.buffers, *outputs, counters, *self.scalars])
        self.emit("}" * repeats)
        self.buffers += [counters, *outputs]

    def wrap(self, first, sizes, captured):
        """Makes Kiln's lines from `first` on a gpu.launch or a gpu.func."""
        body = "\n".join(filter(None, self.lines[first:]))
        shared = f"workgroup({listed(f'{x} : {x.type}' for x in self.shared)})" * bool(self.shared)
        if self.chance(0.5):
            ids = [listed(self.name() for _ in "xyz") for _ in "bt"]
            bound = [f"{self.name()} = {size}" for size in sizes]
            text = (
                f"gpu.launch blocks({ids[0]}) in ({listed(bound[:3])}) threads({ids[1]})"
                f" in ({listed(bound[3:])}) {shared} {{\n{body}\ngpu.terminator\n}}"
            )
        else:
            name, signature = f"k{len(self.globals)}", listed(f"{x} : {x.type}" for x in captured)
            kernel = f"gpu.func @{name}({signature}) {shared} kernel {{\n{body}\ngpu.return\n}}"
            self.globals.append(f"gpu.module @{name} {{\n{kernel}\n}}")
            text = (
                f"gpu.launch_func @{name}::@{name} blocks in ({listed(sizes[:3])})"
                f" threads in ({listed(sizes[3:])}) args({signature})"
            )
        self.lines[first:] = [text]

    def open_ids(self, op, sizes):
        """Defines the x, y and z ids, which for upstream are three loops."""
        ids = [Value(self.name(), "index") for _ in sizes]
        for name, axis, size in zip(ids, "xyz", sizes, strict=True):
            self.emit(f"{name} = gpu.{op} {axis}", f"affine.for {name} = 0 to {size} {{")
        return ids

    def linear(self, ids, sizes):
        result = ids[-1]
        for x, size in zip(ids[-2::-1], sizes[-2::-1], strict=True):
            result = e.binary(self, "addi", e.binary(self, "muli", result, size), x)
        return result

    def kernel(self, grid, outputs, counters):
        blocks = self.open_ids("block_id", grid)
        block = self.linear(blocks, grid)
        for x in self.shared:
            self.emit("", f"{x} = memref.alloc() : {x.type}")
        uniform, carried = [*self.scalars, *blocks], []
        reductions = self.pick(0, 0, 0, 1, 2)
        phases = self.random.sample(
            [*self.shared, *[None] * reductions], len(self.shared) + reductions
        )
        for shared in phases:
            saved = self.array("memref", self.element(), [self.threads], BOUND)
            saved.dynamic = [False]
            self.emit("", f"{saved} = memref.alloc() : {saved.type}")
            thread, scope = self.open_phase(uniform, carried)
            op, limit = e.combiner(self, saved.element, self.threads)
            value = e.fit(self, self.expression(scope, saved.element), min(limit, BOUND))
            value = replace(value, name=self.copy(value))
            self.emit("", f"memref.store {value}, {saved}[{thread}] : {saved.type}")
            if shared:
                self.store(scope, shared, [thread])
                self.readable.append(shared)
            self.emit("gpu.barrier" if shared else "", "}}}")
            carried.append((value, saved))
            if not shared and saved.element not in ("i1", "index"):
                uniform.append(self.all_reduce(op, value, saved))
        thread, scope = self.open_phase(uniform, carried)
        own = self.linear([thread, block], [self.threads, 0])
        for x in outputs:
            inside = self.define(f"arith.cmpi ult, {own}, {self.number(x.shape[0])} : index")
            with self.region(f"scf.if {inside}"):
                self.write_row(scope, x, own)
        if self.chance(0.4):
            self.update_atomically(scope, counters)
        self.emit("", "}}} }}}")

    def copy(self, value):
        """A name that no value outside the phase has."""
        return e.select(self, e.constant(self, Value("", "i1"), 1), value, value).name

    def open_phase(self, uniform, carried):
        ids = self.open_ids("thread_id", self.workgroup)
        thread = self.linear(ids, self.workgroup)
        for value, saved in carried:
            self.emit("", f"{value} = memref.load {saved}[{thread}] : {saved.type}")
        return thread, self.statements([*ids, thread, *uniform, *(value for value, _ in carried)])

    def all_reduce(self, op, value, saved):
        result = replace(
            value, name=self.name(), bound=value.bound * (self.threads if op == "addf" else 1)
        )
        first, at, total, term, new = (self.name() for _ in range(5))
        kind, t = REDUCTION_KINDS.get(op, op), value.type
        self.emit(
            f"{result} = gpu.all_reduce {kind} {value} uniform {{}} : ({t}) -> {t}",
            f"""{first} = affine.load {saved}[0] : {saved.type}
            {result} = affine.for {at} = 1 to {self.threads} iter_args({total} = {first}) -> {t} {{
              {term} = affine.load {saved}[{at}] : {saved.type}
              {new} = arith.{op} {total}, {term} : {t}
              affine.yield {new} : {t}
            }}""",
        )
        return result

    def update_atomically(self, scope, x):
        value, op = self.expression(scope, x.element), self.pick(*e.INTEGER_COMBINERS)
        place, old, new = f"{x}[{self.below(scope, x.shape[0])}]", self.name(), self.name()
        kind, t = op[:4] if op.startswith(("min", "max")) else op, value.type
        self.emit(
            f"{old} = memref.atomic_rmw {kind} {value}, {place} : ({t}, {x.type}) -> {t}",
            f"""{old} = memref.load {place} : {x.type}
            {new} = arith.{op} {old}, {value} : {t}
            memref.store {new}, {place} : {x.type}""",
        )

    def write_row(self, scope, x, row):
        """Writes some of the elements that belong to this thread."""
        if len(x.shape) == 1:
            self.store(scope + [self.load(x, [row])] * self.chance(0.3), x, [row])
        elif x.layout or x.element == "i1" or self.chance(0.5):
            for _ in range(2):
                self.store(scope, x, [row, self.below(scope, x.shape[1])])
        else:
            vector = e.convert(self, self.vector(scope, self.pick(2, 4)), x.element)
            vector, column = e.fit(self, vector, BOUND), self.below(scope, self.pick(1, x.shape[1]))
            place = f"{x}[{row}, {column}]"
            self.emit(f"vector.transfer_write {vector}, {place} : {vector.type}, {x.type}")
