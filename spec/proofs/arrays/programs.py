"""Writes random programs of array operations in Lua, each with the results that numpy gives.

usage: programs.py FIRST_SEED COUNT LONGEST_AXIS [libraries]

Each step is done with numpy and written as a line of Lua. The results are checked only at the end of
a program, so most are still pending while later steps write to their operands. A result that may be
rounded differently, such as a sine or a sum of floats, is checked with a tolerance and not used again.
All others must be equal. programs.lua runs the output. With `libraries`, most steps are those that need
CLBlast or clFFT.
"""
import os
import random
import resource
import sys
import warnings

warnings.simplefilter("ignore")
os.environ["NPY_PROMOTION_STATE"] = "weak"  # With this, numpy 1.24 promotes as numpy 2 does.
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Each thread would reserve memory.
import numpy as np

TYPE_NAMES = {
    "bool": "bool", "int8": "char", "uint8": "uchar", "int16": "short", "uint16": "ushort", "int32": "int",
    "uint32": "uint", "int64": "long", "uint64": "ulong", "float16": "half", "float32": "float",
    "float64": "double", "complex64": "complex float", "complex128": "complex double",
}
COMMON_TYPES = ["float32"] * 4 + ["int32"] * 2 + list(TYPE_NAMES)
LENGTHS = [0, 1, 1, 2, 2, 3, 3, 3, 4, 5, 5, 7, 17]
LONG_LENGTHS = [63, 257, 1025, 4099, 16411, 70001]
SPECIAL_REALS = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, float("nan"), float("inf"), -float("inf"), 1e30, -1e-30]
STEPS = 12
# A long row and a long column broadcast to billions of elements. With this limit, such a step fails and is left out.
MAX_BYTES = 1 << 30


class Unsuitable(Exception):
    """The step that was drawn does not apply to the arrays at hand."""


def require(condition):
    if not condition:
        raise Unsuitable


def lua(value):
    """A Lua literal for a number, a boolean, a string, a list or a dictionary of options."""
    if isinstance(value, (bool, np.bool_)):
        return "true" if value else "false"
    if isinstance(value, (int, np.integer)):
        return "math.mininteger" if int(value) % 2**64 == 2**63 else f"({(int(value) + 2**63) % 2**64 - 2**63})"
    if isinstance(value, complex):
        return f"nd.complex({lua(value.real)}, {lua(value.imag)})"
    if isinstance(value, float):
        return {"nan": "(0/0)", "inf": "(1/0)", "-inf": "(-1/0)"}.get(repr(value), f"({value!r})")
    if isinstance(value, str):
        return f'"{value}"'
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {lua(item)}" for key, item in value.items() if item is not None) + "}"
    return "{" + ", ".join("nil" if item is None else lua(item) for item in value) + "}"


def tolerance(dtype):
    """The relative error that a few roundings may add up to."""
    return 0.0 if dtype.kind in "biu" else float(np.finfo(dtype).eps) * (4 if dtype == np.float16 else 32)


def is_tame(*arrays):
    """Whether all numbers are so moderate that no order of operations overflows or loses everything."""
    for array in arrays:
        size = np.abs(np.asarray(array).astype(np.complex128))
        if not np.all((size == 0) | (size > 1e-3) & (size < 1e3)):
            return False
    return True


def has_negative_zero(*arrays):
    return any(np.any((a == 0) & np.signbit(a)) for a in map(np.asarray, arrays) if a.dtype.kind == "f")


class Program:
    def __init__(self, seed, longest):
        self.random = random.Random(seed)
        self.numbers = np.random.RandomState(seed)
        self.longest = longest
        self.lines, self.data = [], []
        self.arrays = {}  # Those that later steps may use, by their names in Lua
        self.checks = []  # (name, expected, relative tolerance, absolute tolerance)

    # ---- Recording

    def describe(self, array):
        """The arguments with which the Lua side makes an array, or checks one."""
        self.data.append(array.tobytes().hex())
        return f"{lua(TYPE_NAMES[array.dtype.name])}, {lua(array.shape)}, {len(self.data)}"

    def define(self, code, value, is_view=False, relative=0.0, absolute=0.0):
        name = f"v{len(self.checks) + 1}"
        # numpy gives a result the memory order of its operands, and ours is always in C's order.
        value = value if is_view else np.array(value, order="C")
        require(value.size <= 4 * self.longest + 5000)
        self.lines.append(f"local {name} = {code}")
        self.checks.append((name, value, relative, absolute))
        if relative == 0 and absolute == 0:
            self.arrays[name] = value
        return name

    def text(self, seed):
        self.random.shuffle(self.checks)
        for name, value, relative, absolute in self.checks:
            self.lines.append(f"expect({lua(name)}, {name}, {self.describe(value)}, {relative!r}, {absolute!r})")
        return f"run({seed}, [[\n" + "\n".join(self.lines) + f"\n]], {lua(self.data)})\n"

    # ---- Drawing operands

    def chance(self, probability):
        return self.random.random() < probability

    def draw_shape(self):
        shape = [self.random.choice(LENGTHS) for _ in range(self.random.choice([0, 1, 1, 1, 2, 2, 2, 3, 3, 4]))]
        if 0 < len(shape) < 3 and self.chance(0.25):
            shape = [min(length, 3) for length in shape]
            shape[self.random.randrange(len(shape))] = self.random.choice([n for n in LONG_LENGTHS if n <= self.longest])
        return tuple(shape)

    def draw_elements(self, dtype, shape, has_extremes):
        if dtype.kind == "b":
            return np.array(self.numbers.random_sample(shape) < 0.5)
        if dtype.kind == "c":
            part = np.finfo(dtype).dtype
            return np.array(self.draw_elements(part, shape, False) + 1j * self.draw_elements(part, shape, False), dtype)

        if dtype.kind == "f":
            values, extremes = np.array(self.numbers.randint(-4000, 4000, shape) / 384, dtype), SPECIAL_REALS
        else:
            limits = np.iinfo(dtype)
            values = np.array(self.numbers.randint(0 if dtype.kind == "u" else -9, 10, shape), dtype)
            extremes = [limits.min, limits.min + 1, limits.max, limits.max - 1, limits.max // 2 + 1, limits.bits]
        if has_extremes:
            chosen = np.array(extremes, dtype)[self.numbers.randint(len(extremes), size=shape)]
            values = np.where(self.numbers.random_sample(shape) < 0.3, chosen, values)
        return values

    def upload(self, value):
        maker = "wrapped" if value.size > 0 and self.chance(0.1) else "made"
        name = self.define(f"{maker}({self.describe(value)})", value)
        return name, self.arrays[name]

    def new(self, shape=None, dtype=None):
        dtype = np.dtype(dtype or self.random.choice(COMMON_TYPES))
        return self.upload(self.draw_elements(dtype, self.draw_shape() if shape is None else shape, self.chance(0.4)))

    def pick(self, kinds="biufc", min_rank=0):
        """An array at hand. The newer ones are more likely, so that expressions grow."""
        names = [name for name, x in self.arrays.items() if x.dtype.kind in kinds and x.ndim >= min_rank]
        require(names)
        name = names[-1] if self.chance(0.5) else self.random.choice(names)
        return name, self.arrays[name]

    def draw_scalar(self, beside):
        if beside.kind == "c" and self.chance(0.5):
            return complex(self.random.randint(-3, 3), 1.5)
        if self.chance(0.4):
            return self.random.choice([0.5, -2.25, 3.0, 0.1, 0.0])
        return self.random.choice([0, 1, 2, 3, 7, 100] + ([] if beside.kind == "u" else [-1, -5]))

    def partner(self, x, fits=False):
        """A number or an array that broadcasts with x or, with `fits`, to its shape."""
        if self.chance(0.3):
            scalar = self.draw_scalar(x.dtype)
            return lua(scalar), scalar

        def suits(y):
            pairs = list(zip(x.shape[::-1], y.shape[::-1]))
            if fits:
                return y.ndim <= x.ndim and all(b in (a, 1) for a, b in pairs)
            return all(a == b or 1 in (a, b) for a, b in pairs)

        names = [name for name, y in self.arrays.items() if suits(y)]
        if names and self.chance(0.6):
            name = self.random.choice(names)
            return name, self.arrays[name]
        shape = tuple(1 if self.chance(0.25) else n for n in x.shape[self.random.randint(0, x.ndim) // 2:])
        return self.new(shape, x.dtype if self.chance(0.5) else None)

    def draw_axis(self, x):
        """An axis as numpy and as Lua count it."""
        axis = self.random.randrange(-x.ndim, x.ndim)
        return axis, axis + 1 if axis >= 0 else axis

    def draw_optional_axis(self, x):
        return self.draw_axis(x) if x.ndim > 0 and self.chance(0.6) else (None, None)

    def draw_slice(self, length):
        if self.chance(0.3):
            return "{}", slice(None)
        step = self.random.choice([1, 1, 1, 2, 3, -1, -2])
        first, last = sorted(self.random.randint(1, length + 1) for _ in range(2))[::1 if step > 0 else -1]
        stop = last if step > 0 else last - 2
        written = [n - length - 1 if n <= length and self.chance(0.3) else n for n in (first, last)]
        return lua(written + [step]), slice(first - 1, stop if stop >= 0 else None, step)

    def draw_positions(self, length, shape):
        require(length > 0)
        dtype = np.dtype(self.random.choice(["int64", "int32", "uint32"]))
        positions = np.array(self.numbers.randint(0 if dtype.kind == "u" else -length, length, shape), dtype)
        written = np.array(np.where(positions >= 0, positions + 1, positions), dtype)
        return f"made({self.describe(written)})", positions

    def draw_key(self, x, with_arrays):
        """A key as Lua writes it and as numpy takes it."""
        items, axis, count = [], 0, self.random.randint(1, x.ndim)
        listed_shape = self.random.choice([(3,), (6,), (1,), (0,), (2, 3)])
        may_mask = True
        while axis < count:
            length = x.shape[axis]
            if with_arrays and may_mask and self.chance(0.25):
                mask = self.draw_elements(np.dtype(bool), x.shape[axis:self.random.randint(axis + 1, x.ndim)], False)
                items.append((f"made({self.describe(mask)})", mask))
                axis, with_arrays = axis + mask.ndim - 1, False
            elif with_arrays and self.chance(0.6):
                items.append(self.draw_positions(length, listed_shape[self.random.randint(0, len(listed_shape) - 1):]))
                may_mask = False
            elif length > 0 and self.chance(0.3):
                position = self.random.randrange(-length, length)
                items.append((lua(position + 1 if position >= 0 else position), position))
            else:
                items.append(self.draw_slice(length))
            axis += 1
        return "{" + ", ".join(text for text, _ in items) + "}", tuple(item for _, item in items)


# ---- The steps. Each adds a few lines to a program, or raises.

OPERATORS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "floor_divide": "//", "mod": "%",
             "power": "^", "bitwise_and": "&", "bitwise_or": "|", "bitwise_xor": "~", "left_shift": "<<",
             "right_shift": ">>"}
COMPARISONS = ["less", "less_equal", "greater", "greater_equal", "equal", "not_equal"]
BINARY = (["add", "subtract", "multiply"] * 3 + list(OPERATORS) + COMPARISONS
          + "minimum maximum fmin fmax fmod logical_and logical_or logical_xor copysign hypot arctan2".split())
EXACT_UNARY = "negative abs sign square sqrt floor ceil trunc rint invert logical_not isnan isinf isfinite conj".split()
ROUNDED_UNARY = ("exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh "
                 "arccosh arctanh cbrt degrees radians").split()
COMPLEX_ROUNDED = "exp log sqrt sin cos tan sinh cosh tanh abs square".split()


def define_rounded(program, code, result, scale=0.0):
    """`scale` is the size of the terms that may have cancelled each other."""
    result = np.asarray(result)
    error = tolerance(result.dtype)
    finite = np.abs(result[np.isfinite(result)])
    if result.dtype.kind == "c" and finite.size:
        scale = max(scale, float(finite.max()))
    smallest = float(np.finfo(result.dtype).tiny) if error else 0.0
    program.define(code, result, relative=error, absolute=float(error * scale + smallest))


def exact_comparison(name, a, b):
    """numpy 1 compares a signed integer with a uint64 as doubles."""
    as_objects = (np.asarray(value).astype(object) for value in (a, b))
    return np.asarray(getattr(np, name)(*as_objects), bool)


def binary(program):
    name = program.random.choice(BINARY)
    left = program.pick()
    operands = [left, program.partner(left[1])]
    if program.chance(0.3):
        operands.reverse()
    (a_text, a), (b_text, b) = operands
    code = f"{a_text} {OPERATORS[name]} {b_text}" if name in OPERATORS else f"nd.{name}({a_text}, {b_text})"

    kinds = {np.asarray(value).dtype.kind for value in (a, b)}
    result = np.asarray(getattr(np, name)(a, b))
    if name in COMPARISONS and kinds <= set("iu"):
        result = exact_comparison(name, a, b)

    if "c" in kinds and name in ("multiply", "divide", "power"):
        require(is_tame(a, b, result))
        define_rounded(program, code, result, 8 * float(np.abs(result).max(initial=0)))
    elif result.dtype.kind == "f" and name in ("power", "hypot", "arctan2"):
        require(name != "power" or not has_negative_zero(a) and not np.any(np.isneginf(a)))  # numpy's x^0.5 is sqrt.
        define_rounded(program, code, result)
    else:
        require("c" not in kinds or name in ("add", "subtract", "equal", "not_equal", "logical_and", "logical_or"))
        require(name not in ("minimum", "maximum", "fmin", "fmax") or not has_negative_zero(a, b))
        require(name != "copysign" or not np.any(np.isnan(b)))
        program.define(code, result)


def unary(program):
    name = program.random.choice(EXACT_UNARY)
    text, x = program.pick("biufc" if name in ("negative", "conj", "isnan", "logical_not") else "biuf")
    # numpy 1 turns integers into floats here.
    keeps_integers = name in ("floor", "ceil", "trunc") and x.dtype.kind != "f"
    require(name != "sign" or not has_negative_zero(x))
    program.define(f"{text}:{name}()", x if keeps_integers else getattr(np, name)(x))


def rounded_unary(program):
    text, x = program.pick()
    name = program.random.choice(COMPLEX_ROUNDED if x.dtype.kind == "c" else ROUNDED_UNARY)
    result = getattr(np, name)(x)
    require(x.dtype.kind != "c" or is_tame(x) and np.all(np.isfinite(result)))
    define_rounded(program, f"nd.{name}({text})", result, 1.0 if x.dtype.kind == "c" else 0.0)


def complex_parts(program):
    text, x = program.pick()
    name = program.random.choice(["real", "imag"])
    program.define(f"{text}:{name}()", getattr(np, name)(x))


def check_conversion(x, dtype):
    """numpy leaves a real that an integer type does not hold undefined, and drops imaginary parts."""
    x = np.asarray(x)
    require(x.dtype.kind != "c" or dtype.kind in "cb")
    if x.dtype.kind == "f" and dtype.kind in "iu":
        wide = x.astype(np.float64)
        require(np.all((wide > float(np.iinfo(dtype).min) - 1) & (wide < float(np.iinfo(dtype).max))))


def astype(program):
    text, x = program.pick()
    dtype = np.dtype(program.random.choice(COMMON_TYPES))
    check_conversion(x, dtype)
    program.define(f"{text}:astype({lua(TYPE_NAMES[dtype.name])})", x.astype(dtype))


def where(program):
    a_text, a = program.pick()
    (b_text, b), (condition_text, condition) = program.partner(a), program.partner(a)
    dtype = np.add(np.zeros(1, a.dtype), np.zeros(1, b.dtype) if isinstance(b, np.ndarray) else b).dtype
    result = np.where(condition, a.astype(dtype), np.asarray(b).astype(dtype))
    program.define(f"nd.where({condition_text}, {a_text}, {b_text})", result)


def own_function(program):
    text, x = program.pick("f", min_rank=1)
    require(x.dtype != np.float16)
    positions = ", ".join(f"i{axis}" for axis in range(x.ndim))
    body = f"ir.select(ir.eq((i0 + i{x.ndim - 1} * 2) % 3, 0), -u, u + k)"
    index = np.indices(x.shape) + 1
    result = np.where((index[0] + index[-1] * 2) % 3 == 0, -x, x + x.dtype.type(1.5))
    program.define(f"nd.map(function(u, k, {positions}) return {body} end, {text}, 1.5, {{index = true}})", result)


def view(program):
    text, x = program.pick(min_rank=1)
    kind = program.random.choice(["key", "key", "transpose", "reshape", "expand_dims", "flip"])
    if kind == "key":
        key_text, key = program.draw_key(x, with_arrays=False)
        code, result = f"{text}[{key_text}]", x[key]
        if not isinstance(result, np.ndarray):
            return program.define(f"element({code}, {text})", result)
    elif kind == "transpose":
        order = program.random.sample(range(x.ndim), x.ndim)
        code, result = f"{text}:transpose({lua([axis + 1 for axis in order])})", x.transpose(order)
    elif kind == "reshape":
        shape = program.random.choice([[-1], [x.shape[-1], -1], [-1, x.shape[-1]], [1, *x.shape[::-1]], [2, -1, 1]])
        code, result = f"{text}:reshape({lua(shape)})", x.reshape(shape)
    else:
        axis, lua_axis = program.draw_axis(x)
        argument = lua(lua_axis if kind == "expand_dims" else {"axis": lua_axis})
        code, result = f"{text}:{kind}({argument})", getattr(np, kind)(x, axis)
    return program.define(code, result, is_view=True)


def gather(program):
    text, x = program.pick(min_rank=1)
    key_text, key = program.draw_key(x, with_arrays=True)
    require(any(isinstance(item, np.ndarray) for item in key))
    program.define(f"{text}[{key_text}]", x[key])


def draw_condition(program, text, x):
    limit = program.random.choice([0, 2, 5])
    return f"{text}:gt({limit})", x > limit


def select(program):
    text, x = program.pick("biuf", min_rank=1)
    mask_text, mask = draw_condition(program, text, x)
    program.define(f"{text}[{mask_text}]", x[mask])


def assign(program):
    text, x = program.pick(min_rank=1)
    if x.dtype.kind != "c" and program.chance(0.15):
        key_text, key = draw_condition(program, text, x)
    else:
        key_text, key = program.draw_key(x, with_arrays=program.chance(0.4))

    value_text, value = program.partner(np.asarray(x[key]), fits=True)
    check_conversion(value, x.dtype)
    require(isinstance(value, np.ndarray) or x.dtype.kind not in "iu" or value == int(value))
    x[key] = np.array(value)  # numpy's own copy of an overlapping value misses some cases.
    program.lines.append(f"{text}[{key_text}] = {value_text}")


def shift_in_place(program):
    text, x = program.pick("iuf", min_rank=1)
    x[1:] = x[:-1] + x[1:][::-1]
    program.lines.append(f"{text}[{{{{2}}}}] = {text}:slice(1, -2) + {text}:slice(2):slice(-1, 1, -1)")


def write_from_outside(program):
    text, x = program.pick("iuf", min_rank=1)
    require(x.size > 0 and x.base is None and x.dtype != np.float16)
    route = program.random.choice(["kernel", "write", "fill", "map", "queue"])
    program.lines.append(f"overwrite({lua(route)}, {text}, 5)")
    x[...] = 5


def join(program):
    a_text, a = program.pick(min_rank=1)
    b_text, b = program.pick(min_rank=1) if program.chance(0.5) else program.new(a.shape)
    name, (axis, lua_axis) = program.random.choice(["concatenate", "stack"]), program.draw_axis(a)
    program.define(f"nd.{name}({{{a_text}, {b_text}, {a_text}}}, {{axis = {lua_axis}}})", getattr(np, name)([a, b, a], axis))


def create(program):
    start, step = program.random.randint(-5, 5), program.random.choice([1, 2, 3, -1, -4])
    stop = program.random.randint(-20, 20)
    program.define(f"nd.arange({start}, {stop}, {step})", np.arange(start, stop, step, dtype=np.int64))


def rearrange(program):
    text, x = program.pick(min_rank=1)
    kind = program.random.choice(["roll", "tile", "diff", "take", "take_along_axis"])
    axis, lua_axis = program.draw_axis(x)
    options = lua({"axis": lua_axis})
    if kind == "roll":
        shift = program.random.randint(-9, 9)
        program.define(f"{text}:roll({shift}, {options})", np.roll(x, shift, axis))
    elif kind == "tile":
        counts = [program.random.choice([0, 1, 2, 2, 3]) for _ in range(program.random.randint(1, 3))]
        program.define(f"{text}:tile({lua(counts)})", np.tile(x, counts))
    elif kind == "diff":
        program.define(f"{text}:diff({options})", np.diff(x, axis=axis))
    else:
        shape = list(x.shape)
        shape[axis] = 3
        positions_text, positions = program.draw_positions(x.shape[axis], (2, 2) if kind == "take" else tuple(shape))
        program.define(f"{text}:{kind}({positions_text}, {options})", getattr(np, kind)(x, positions, axis))


def adjust(program):
    text, x = program.pick("iuf")
    require(not has_negative_zero(x))
    kind = program.random.choice(["clip", "round", "ldexp", "isclose"])
    if kind == "clip":
        program.define(f"{text}:clip(1, 6)", np.minimum(np.maximum(x, 1), 6))
    elif kind == "round":
        require(x.dtype in (np.float32, np.float64))
        decimals = program.random.choice([0, 1, 2, -1])
        program.define(f"{text}:round({decimals})", np.round(x, decimals))
    elif kind == "ldexp":
        require(x.dtype in (np.float32, np.float64))
        program.define(f"{text}:ldexp(3)", np.ldexp(x, np.int32(3)))
    else:
        other_text, other = program.new(x.shape, x.dtype)
        program.define(f"{text}:isclose({other_text}, {{atol = 2.0, rtol = 0.25}})", np.isclose(x, other, 0.25, 2.0))


def iterate(program):
    """A loop that is long enough for its expression to be cut into several kernels."""
    text, x = program.pick("iuf")
    other_text, other = program.new(x.shape, x.dtype)
    count = program.random.choice([3, 30, 70])
    for _ in range(count):
        x = other - x + x.dtype.type(1)
    program.define(f"(function(x) for _ = 1, {count} do x = {other_text} - x + 1 end return x end)({text})", x)


def refuse(program):
    """A step for which numpy raises, and so must we."""
    (a_text, a), (b_text, b) = program.pick(min_rank=1), program.pick(min_rank=1)
    outside = a.shape[0] + 1
    code, action = program.random.choice([
        (f"nd.logical_or({a_text}, {b_text})", lambda: np.logical_or(a, b)),
        (f"{a_text}:assign({b_text}:ne(0))", lambda: a.copy().__setitem__(..., b != 0)),
        (f"nd.concatenate {{{a_text}, {b_text}}}", lambda: np.concatenate([a, b])),
        (f"{a_text}:reshape({b_text}.shape)", lambda: a.reshape(b.shape)),
        (f"{a_text}:dot({b_text})", lambda: np.dot(a, b)),
        (f"{a_text}:take({{1, {outside}}}, {{axis = 1}})", lambda: a[[0, outside - 1]]),
        (f"{a_text}:sum {{axis = 3}}", lambda: a.sum(axis=2)),
        (f"{a_text} & {a_text}", lambda: a & a),
    ])
    try:
        action()
    except (TypeError, ValueError, IndexError):
        return program.lines.append(f"refused(function() return {code} end)")
    raise Unsuitable


def wide(x):
    """Reals in the widest type, so that the expected sum has next to no error of its own."""
    return x.astype({"f": np.longdouble, "c": np.clongdouble}.get(x.dtype.kind, x.dtype))


def magnitude(x):
    sizes = np.abs(x.astype(np.complex128))
    return float(sizes[np.isfinite(sizes)].sum())


def check_summable(x):
    """Infinities and NaN are fine, but a sum must not overflow in one order and not in another."""
    require(x.dtype.kind not in "fc" or magnitude(x) < float(np.finfo(x.dtype).max) / 2)


def reduce(program):
    name = program.random.choice("sum sum prod min max mean var argmin argmax any all count_nonzero".split())
    text, x = program.pick("biufc" if name in ("sum", "mean", "any", "all") else "biuf")
    axis, lua_axis = program.draw_optional_axis(x)
    if x.ndim > 1 and not name.startswith("arg") and program.chance(0.3):
        axis = tuple(program.random.sample(range(x.ndim), 2))
        lua_axis = [each + 1 for each in axis]
    keepdims = program.chance(0.2)
    code = f"{text}:{name}({lua({'axis': lua_axis, 'keepdims': keepdims or None, 'on_device': True})})"

    result = np.asarray(getattr(np, name)(x, axis=axis, keepdims=keepdims))
    if name in ("argmin", "argmax"):
        program.define(code, result + np.int64(1))
    elif result.dtype.kind in "biu" or name in ("min", "max"):
        require(not has_negative_zero(x))
        program.define(code, result)
    else:
        check_summable(x)
        require(name in ("sum", "mean") or is_tame(x) and (name == "var" or x.size < 10) and x.dtype != np.float16)
        exact = x.astype(np.longdouble) if x.dtype.kind in "biu" else wide(x)
        scale = magnitude(x) if name != "var" else float(np.abs(exact).max(initial=0)) ** 2
        expected = np.asarray(getattr(np, name)(exact, axis=axis, keepdims=keepdims)).astype(result.dtype)
        define_rounded(program, code, expected, scale)


def dot(program):
    a_text, a = program.pick("iufc", min_rank=1)
    b_text, b = program.new(a.shape[-1:], a.dtype)
    code = f"{a_text}:dot({b_text}, {{on_device = true}})"
    if a.dtype.kind in "iu":
        program.define(code, np.dot(a, b))
    else:
        require(is_tame(a, b) and a.dtype != np.float16)
        define_rounded(program, code, np.asarray(np.dot(wide(a), wide(b))).astype(a.dtype), magnitude(a * b))


def norm(program):
    text, x = program.pick("ifc", min_rank=1)
    require(is_tame(x) and x.dtype != np.float16)
    axis, lua_axis = program.draw_axis(x)
    expected = np.linalg.norm(x.astype(np.complex128), axis=axis).astype(np.linalg.norm(x.ravel()).dtype)
    define_rounded(program, f"{text}:norm({lua({'axis': lua_axis, 'on_device': True})})", expected)


def median(program):
    text, x = program.pick("iuf", min_rank=1)
    require(x.size > 0 and x.dtype != np.float16)
    axis, lua_axis = program.draw_optional_axis(x)
    define_rounded(program, f"{text}:median({lua({'axis': lua_axis, 'on_device': True})})", np.median(x, axis))


def matmul(program):
    a_text, a = program.pick(min_rank=2)
    columns = program.random.choice(LENGTHS + [67])
    stack = program.random.choice([(), (), a.shape[:-2], (2,) + (1,) * (a.ndim - 2)])
    if program.chance(0.5):
        b_text, b = program.new(stack + (a.shape[-1], columns), a.dtype)
    else:
        b_text, b = program.new(stack + (columns, a.shape[-1]), a.dtype)
        b_text, b = f"{b_text}:swapaxes(-1, -2)", b.swapaxes(-1, -2)

    code = f"{a_text}:matmul({b_text})"
    if a.dtype.kind in "biu":
        program.define(code, a @ b)
    else:
        require(is_tame(a, b))
        scale = float((np.abs(wide(a)) @ np.abs(wide(b))).max(initial=0))
        define_rounded(program, code, (wide(a) @ wide(b)).astype(a.dtype), scale)


def fft(program):
    text, x = program.pick(min_rank=1)
    require(is_tame(x) and x.size > 0)
    name, (axis, lua_axis) = program.random.choice(["fft", "ifft"]), program.draw_axis(x)
    length = program.random.choice([None, None, 1, 6, 11, 64, 105, 1024, 4096])
    is_single = x.dtype in (np.float16, np.float32, np.complex64)
    expected = getattr(np.fft, name)(x.astype(np.complex128), length, axis)
    define_rounded(program, f"{text}:{name}({lua({'axis': lua_axis, 'n': length})})",
                   expected.astype(np.complex64 if is_single else np.complex128))


def scan(program):
    text, x = program.pick(min_rank=1)
    axis, lua_axis = program.draw_optional_axis(x)
    options = lua({"axis": lua_axis})
    if x.dtype.kind in "iu" and program.chance(0.4):
        running = np.maximum.accumulate(x.ravel() if axis is None else x, axis or 0)
        program.define(f"{text}:scan(ir.max, {options})", running)
    elif x.dtype.kind in "biu":
        name = program.random.choice(["cumsum", "cumsum", "cumprod"])
        program.define(f"{text}:{name}({options})", getattr(np, name)(x, axis))
    else:
        check_summable(x)
        define_rounded(program, f"{text}:cumsum({options})", np.cumsum(wide(x), axis).astype(x.dtype), magnitude(x))


def sort(program):
    text, x = program.pick("biuf", min_rank=1)
    axis, lua_axis = program.draw_axis(x)
    is_descending = program.chance(0.25)
    options, order = lua({"axis": lua_axis, "descending": is_descending}), np.argsort(x, axis, kind="stable")
    if is_descending:
        order = x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, kind="stable"), axis)

    kind = program.random.choice(["sort", "argsort", "sort_by_key"])
    if kind == "sort":
        program.define(f"{text}:sort({options})", np.take_along_axis(x, order, axis))
    elif kind == "argsort":
        program.define(f"{text}:argsort({options})", order + np.int64(1))
    else:
        values_text, values = program.new(x.shape)
        program.define(f"select(2, {text}:sort_by_key({values_text}, {options}))", np.take_along_axis(values, order, axis))


def search(program):
    text, x = program.pick("biuf", min_rank=1)
    kind = program.random.choice(["nonzero", "unique", "searchsorted", "histogram"])
    if kind == "nonzero":
        axis = program.random.randrange(x.ndim)
        program.define(f"(select({axis + 1}, {text}:nonzero()))", np.nonzero(x)[axis] + np.int64(1))
    elif kind == "unique":
        require(not has_negative_zero(x))
        program.define(f"({text}:unique())", np.unique(x))
    elif kind == "searchsorted":
        values_text, values = program.new(dtype=x.dtype)
        side = program.random.choice(["left", "right"])
        positions = np.searchsorted(np.sort(x, None), values, side) + np.int64(1)
        program.define(f"{text}:ravel():sort():searchsorted({values_text}, {lua({'side': side})})", positions)
    else:
        require(x.dtype.kind != "b" and x.dtype != np.float16)
        bins = program.random.choice([1, 4, 16, 64])
        counts, _ = np.histogram(x.astype(np.float64), bins, (-8, 8))
        program.define(f"({text}:histogram({lua({'bins': bins, 'range': [-8, 8]})}))", counts.astype(np.int64))


WEIGHTS = {binary: 12, unary: 3, rounded_unary: 2, complex_parts: 1, astype: 2, where: 2, own_function: 1, view: 7,
           gather: 2, select: 1, assign: 5, shift_in_place: 1, write_from_outside: 3, join: 1, create: 0.5, reduce: 4,
           dot: 1, scan: 1, sort: 1, search: 1.5, rearrange: 2, adjust: 1.5, iterate: 0.3, refuse: 3, norm: 0.5,
           median: 0.5, Program.new: 1}
LIBRARY_WEIGHTS = {matmul: 4, fft: 2, view: 2, assign: 1, binary: 1, Program.new: 1}


def write_program(seed, longest, weights):
    program = Program(seed, longest)
    program.new()
    done = 0
    while done < STEPS:
        step = program.random.choices(list(weights), weights.values())[0]
        line_count, check_count = len(program.lines), len(program.checks)
        try:
            step(program)
            done += 1
        # Most of these are how numpy refuses a type, a shape or an index.
        except (Unsuitable, MemoryError, TypeError, ValueError, OverflowError, IndexError, ZeroDivisionError):
            for name, *_ in program.checks[check_count:]:
                program.arrays.pop(name, None)
            del program.lines[line_count:], program.checks[check_count:]
    return program.text(seed)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))
    first_seed, count, longest_axis = map(int, sys.argv[1:4])
    chosen_weights = LIBRARY_WEIGHTS if sys.argv[4:] == ["libraries"] else WEIGHTS
    for each_seed in range(first_seed, first_seed + count):
        sys.stdout.write(write_program(each_seed, longest_axis, chosen_weights))
