"""Random statements for one thread or iteration: loads, control flow and vector code."""

import expressions as e
from program import EXACT, Program, Value, listed, typed

# What a loop carries, and what a written buffer holds, stays within this.
BOUND = 100
REDUCTION_KINDS = {
    "addi": "add",
    "addf": "add",
    "muli": "mul",
    "xori": "xor",
    "andi": "and",
    "ori": "or",
}


class StatementProgram(Program):
    """`scope` lists the scalars that a statement may use, and `readable` the memrefs."""

    readable = ()

    def number(self, value):
        return e.constant(self, Value("", "index"), value)

    def expression(self, scope, element=None):
        operands = [scope[-1], *self.random.choices(scope, k=self.pick(0, 1, 2))]
        return e.expression(self, operands, element or self.element())

    def bounded(self, scope, element):
        return e.fit(self, self.expression(scope, element), BOUND)

    def below(self, scope, limit):
        """An index from 0 to `limit` - 1."""
        indices = [x for x in scope if x.element == "index"]
        x = self.pick(*indices) if self.chance(0.6) else self.expression(scope, "index")
        return e.binary(self, "remui", x, limit)

    def condition(self, scope):
        x = self.pick(*scope)
        return e.compare(self, x, self.expression(scope, x.element))

    def load(self, x, indices):
        text = f"memref.load {x}[{listed(indices)}] : {x.type}"
        return Value(self.define(text), x.element, x.bound)

    def store(self, scope, x, indices):
        value = e.fit(self, self.expression(scope, x.element), x.bound)
        self.emit(f"memref.store {value}, {x}[{listed(indices)}] : {x.type}")

    def statements(self, scope, depth=0):
        """Gives the scope with some more values."""
        scope = list(scope)
        kinds = [self.gather] * 4 + [self.arithmetic, self.vector_code, self.private_array]
        if depth < 2:
            kinds += [self.branch, self.for_loop, self.pick(self.while_loop, self.switch)]
        for _ in range(self.random.randint(1, max(3 - depth, 1))):
            scope.append(self.pick(*kinds)(scope, depth + 1))
        return scope

    def arithmetic(self, scope, _):
        return self.expression(scope)

    def gather(self, scope, _):
        x = self.pick(*self.readable)
        value = self.load(x, [self.below(scope, size) for size in x.shape])
        return e.combine(self, value, scope[-1]) if self.chance(0.5) else value

    def yield_(self, scope, depth, results):
        scope = self.statements(scope, depth)
        self.emit(f"scf.yield {typed([self.bounded(scope, x.element) for x in results])}")

    def fresh(self, element=None):
        return Value(self.name(), element or self.element(), BOUND)

    def branch(self, scope, depth):
        result = self.fresh()
        with self.region(f"{result} = scf.if {self.condition(scope)} -> {result.type}"):
            self.yield_(scope, depth, [result])
            self.emit("} else {")
            self.yield_(scope, depth, [result])
        return result

    def switch(self, scope, depth):
        result = self.fresh()
        self.emit(f"{result} = scf.index_switch {self.below(scope, 4)} -> {result.type}")
        for label in ("case 2", "case 0", "default"):
            with self.region(label):
                self.yield_(scope, depth + 1, [result])
        return result

    def for_loop(self, scope, depth):
        results = [self.fresh() for _ in range(self.pick(1, 2))]
        carried, turn = [self.fresh(x.element) for x in results], self.fresh("index")
        starts = listed(f"{x} = {self.bounded(scope, x.element)}" for x in carried)
        end = self.below(scope, 7) if self.chance(0.6) else self.number(self.pick(0, 1, 5))
        first, step = self.number(self.pick(0, 0, 2, -3)), self.number(self.pick(1, 2))
        head = f"{turn} = {first} to {end} step {step}"
        types = listed(x.type for x in results)
        with self.region(f"{listed(results)} = scf.for {head} iter_args({starts}) -> ({types})"):
            if len(carried) == 2 and carried[0].type == carried[1].type and self.chance(0.4):
                self.emit(f"scf.yield {typed(carried[::-1])}")
            else:
                self.yield_([*scope, turn, *carried], depth, results)
        return e.combine(self, results[0], results[-1])

    def while_loop(self, scope, depth):
        element = self.element()
        before, after, results = ([self.fresh("index"), self.fresh(element)] for _ in "bar")
        starts = (
            f"{before[0]} = {self.below(scope, 9)}, {before[1]} = {self.bounded(scope, element)}"
        )
        types = f"(index, {element})"
        with self.region(f"{listed(results)} = scf.while ({starts}) : {types} -> {types}"):
            goes_on = self.define(f"arith.cmpi ugt, {before[0]}, {self.number(1)} : index")
            self.emit(f"scf.condition({goes_on}) {typed(before)}")
            self.emit(f"}} do {{\n^bb0({after[0]}: index, {after[1]}: {element}):")
            value = self.bounded(self.statements(scope + after, depth), element)
            self.emit(f"scf.yield {typed([e.binary(self, 'shrui', after[0], 1), value])}")
        return results[1]

    def private_array(self, scope, _):
        x = self.array("memref", self.element(), [self.pick(1, 2, 3)], BOUND)
        x.dynamic = [False]
        self.emit(f"{x} = memref.alloca() : {x.type}")
        for at in [*map(self.number, range(x.shape[0])), self.below(scope, x.shape[0])]:
            self.store(scope, x, [at])
        return self.load(x, [self.below(scope, x.shape[0])])

    def vector(self, scope, lanes):
        # Upstream packs a vector of i1 into bits, and reads only along a unit stride.
        usable = [x for x in self.readable if x.shape and x.element != "i1" and not x.layout]
        if not usable or self.chance(0.2):
            element = self.element()
            result = Value(self.name(), element, BOUND, lanes)
            parts = [self.bounded(scope, element) for _ in range(2)]
            parts = self.random.choices(parts, k=lanes)
            self.emit(f"{result} = vector.from_elements {listed(parts)} : {result.type}")
            return result
        x = self.pick(*usable)
        result = Value(self.name(), x.element, max(x.bound, 7), lanes)
        indices = [self.below(scope, size) for size in x.shape]
        if x.shape[-1] >= lanes and self.chance(0.5):
            indices[-1] = self.below(scope, x.shape[-1] - lanes + 1)
            if self.chance(0.5) and x.shape[-1] % lanes == 0:
                indices[-1] = e.binary(self, "muli", self.below(scope, x.shape[-1] // lanes), lanes)
            self.emit(f"{result} = vector.load {x}[{listed(indices)}] : {x.type}, {result.type}")
            return result
        extras = [e.constant(self, Value("", x.element), 7)]
        if self.chance(0.3):
            count = self.below(scope, lanes + 1)
            extras.append(self.define(f"vector.create_mask {count} : vector<{lanes}xi1>"))
        place = f"{x}[{listed(indices)}], {listed(extras)}"
        self.emit(f"{result} = vector.transfer_read {place} : {x.type}, {result.type}")
        return result

    def vector_code(self, scope, _):
        lanes = self.pick(1, 2, 3, 4, 4, 8)
        x = e.expression(self, [self.vector(scope, lanes) for _ in "ab"], self.element())
        if self.chance(0.4):
            mask = self.random.choices(range(2 * lanes), k=lanes)
            other = e.combine(self, x, x)
            text = f"vector.shuffle {x}, {other} {mask} : {x.type}, {x.type}"
            x = e.like(x, self.define(text), bound=max(x.bound, other.bound))
        if self.chance(0.4):
            text = f"vector.extract {x}[{self.below(scope, lanes)}] : {x.element} from {x.type}"
            return Value(self.define(text), x.element, x.bound)
        op, limit = e.combiner(self, x.element, lanes)
        x = e.fit(self, x, limit)
        text = f"vector.reduction <{REDUCTION_KINDS.get(op, op)}>, {x} : {x.type} into {x.element}"
        return Value(self.define(text), x.element, min(x.bound * lanes, EXACT.get(x.element, 0)))
