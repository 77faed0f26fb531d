"""Random arithmetic on scalars and vectors, in which nothing rounds twice or is undefined."""

from program import EXACT, INTEGER_BITS, Value

FLOAT_BITS = {"f16": 16, "bf16": 16, "f32": 32, "f64": 64}
INTEGER_COMBINERS = [
    "addi",
    "addi",
    "muli",
    "maxsi",
    "minsi",
    "maxui",
    "minui",
    "xori",
    "andi",
    "ori",
]
FLOAT_ORDERINGS = ["maximumf", "minimumf", "maxnumf", "minnumf"]
SIGNED_DIVISIONS = ["divsi", "remsi", "floordivsi", "ceildivsi"]
INTEGER_PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
FLOAT_PREDICATES = [a + b for a in "ou" for b in ("eq", "ne", "lt", "le", "gt", "ge")]


def like(x, name, element=None, bound=None):
    return Value(name, element or x.element, x.bound if bound is None else bound, x.lanes)


def constant(p, x, number):
    """A constant of the type of `x`."""
    text = f"{number:.2f}" if x.element in EXACT else number
    if x.element == "i1":
        text = "true" if number % 2 else "false"
    if x.lanes or x.element != "i1":
        text = f"dense<{text}> : {x.type}" if x.lanes else f"{text} : {x.type}"
    return like(x, p.define(f"arith.constant {text}"), bound=abs(number))


def binary(p, op, a, b, bound=None):
    b = b if isinstance(b, Value) else constant(p, a, b)
    bound = max(a.bound, b.bound) if bound is None else bound
    return like(a, p.define(f"arith.{op} {a}, {b} : {a.type}"), bound=bound)


def cast(p, op, x, element, bound=None):
    result = like(x, p.name(), element, bound)
    p.emit(f"{result} = arith.{op} {x} : {x.type} to {result.type}")
    return result


def fit(p, x, bound):
    """Clamps a float that may be larger than `bound`."""
    if x.element not in EXACT or x.bound <= bound:
        return x
    bound = min(int(bound), 256)  # Which every float type holds.
    return binary(p, "maximumf", binary(p, "minimumf", x, bound), -bound, bound)


def compare(p, a, b):
    op = f"cmpf {p.pick(*FLOAT_PREDICATES)}" if a.element in EXACT else None
    op = op or f"cmpi {p.pick(*INTEGER_PREDICATES)}"
    return like(a, p.define(f"arith.{op}, {a}, {b} : {a.type}"), "i1")


def select(p, condition, a, b):
    text = f"arith.select {condition}, {a}, {b} : {condition.type}, {a.type}"
    return like(a, p.define(text), bound=max(a.bound, b.bound))


def convert(p, x, element):
    if x.element == element:
        return x
    if x.element in EXACT and element in EXACT:
        if FLOAT_BITS[x.element] == FLOAT_BITS[element]:
            return convert(p, convert(p, x, "f32"), element)
        if FLOAT_BITS[x.element] < FLOAT_BITS[element]:
            return cast(p, "extf", x, element)
        # Vulkan leaves the direction of rounding to the device.
        return cast(p, "truncf", fit(p, x, EXACT[element]), element)
    if x.element in EXACT:
        # These two drop a NaN, which has no integer.
        x = binary(p, "maxnumf", binary(p, "minnumf", x, 127), -127)
        return convert(p, cast(p, "fptosi", x, p.pick("i8", "i16", "i32", "i64")), element)
    if "index" in (x.element, element):
        if element in EXACT:
            return convert(p, convert(p, x, "i32"), element)
        return cast(p, p.pick("index_cast", "index_castui"), x, element)
    if element in EXACT:
        op, remainder = p.pick(("sitofp", "remsi"), ("uitofp", "remui"))
        divisor = p.pick(3, 7, 100)
        x = x if x.element == "i1" else binary(p, remainder, x, divisor)
        return cast(p, op, x, element, divisor)
    widens = INTEGER_BITS[x.element] < INTEGER_BITS[element]
    return cast(p, p.pick("extsi", "extui") if widens else "trunci", x, element)


def combine_integers(p, a, b):
    way = p.random.random()
    if way < 0.6 or a.element == "i1":
        return binary(p, p.pick(*INTEGER_COMBINERS, "subi"), a, b)
    if way < 0.75:
        op = p.pick(*SIGNED_DIVISIONS, "divui", "remui", "ceildivui")
        if p.chance(0.5):
            return binary(p, op, a, p.pick(1, 2, 3, 8, 10, -2, -7, 127))
        # Neither 0 nor -1.
        return binary(p, op, a, binary(p, "ori", binary(p, "andi", b, -2), 2))
    if way < 0.9 or a.element == "index":
        count = binary(p, "andi", b, INTEGER_BITS[a.element] - 1)
        return binary(p, p.pick("shli", "shrsi", "shrui"), a, count)
    if way < 0.95:
        name = p.name()
        p.emit(f"{name}:2 = arith.{p.pick('mulsi', 'mului')}_extended {a}, {b} : {a.type}")
        return like(a, f"{name}#1")
    return like(a, p.define(f"math.{p.pick('absi', 'ctlz', 'cttz', 'ctpop')} {a} : {a.type}"))


def combine_floats(p, a, b):
    way, exact = p.random.random(), EXACT[a.element]
    if way < 0.4:
        a, b = fit(p, a, exact // 2), fit(p, b, exact // 2)
        return binary(p, p.pick("addf", "subf"), a, b, a.bound + b.bound)
    if way < 0.65:
        a = fit(p, a, exact**0.5)
        b = fit(p, b, exact / max(a.bound, 1))
        return binary(p, "mulf", a, b, a.bound * b.bound)
    if way < 0.85:
        return binary(p, p.pick(*FLOAT_ORDERINGS), a, b)
    if way < 0.92:
        return like(a, p.define(f"{p.pick('arith.negf', 'math.absf')} {a} : {a.type}"))
    op, quarter = p.pick("floor", "ceil", "round", "roundeven", "trunc"), binary(p, "mulf", a, 0.25)
    return like(a, p.define(f"math.{op} {quarter} : {a.type}"), bound=a.bound // 4 + 1)


def combine(p, a, b):
    b = convert(p, b, a.element)
    if p.chance(0.12):
        return select(p, compare(p, a, b), *p.random.sample([a, b, constant(p, a, 3)], 2))
    return (combine_floats if a.element in EXACT else combine_integers)(p, a, b)


def expression(p, operands, element):
    """Combines all the operands, and a few of them again."""
    extra = p.random.choices(operands, k=p.pick(0, 0, 1, 2))
    result, *rest = p.random.sample(operands + extra, len(operands + extra))
    if p.chance(0.6):
        result = convert(p, result, element)
    for operand in rest:
        result = combine(p, result, operand)
    return convert(p, result, element)


def combiner(p, element, count, start_bound=0):
    """Picks an op that can reduce `count` terms in any order, and a bound for the terms."""
    if element not in EXACT:
        return p.pick(*INTEGER_COMBINERS), 0
    limit = (EXACT[element] - start_bound) // max(count, 1)
    if limit >= 2 and p.chance(0.7):
        return "addf", limit
    return p.pick(*FLOAT_ORDERINGS), EXACT[element]
