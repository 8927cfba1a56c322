"""Several integers that kernels work on at once, with the operators that they use on one.

So a formula is written once, and serves a lone neuron and a row of them alike. The compiler's own
vector loops take longer to set up than a small layer takes to finish. Without the compiler, every
vector here is one plain integer: the functions' bodies say what they mean.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

Ints = Any  # An integer, or a vector of them.


def zeros(kind: type[np.signedinteger], count: int) -> Ints:
    """A vector of `count`, which must be a constant. Others are made like it."""
    return 0


def width(like: Ints) -> int:
    return 1


def load(array: np.ndarray, at: int, like: Ints) -> Ints:
    """As many as `like` has, from `at` on. Like all here, it checks no bounds."""
    return int(array[at])


def store(array: np.ndarray, at: int, values: Ints) -> None:
    array[at] = values


def look_up(table: np.ndarray, places: Ints) -> Ints:
    return int(table[places])


def where(condition: Ints, yes: Ints, no: Ints) -> Ints:
    """It takes no branch, which data would mispredict."""
    return yes if condition else no


def widened(values: Ints) -> Ints:
    """To 64 bits each."""
    return values


def total(values: Ints) -> int:
    return values


def pair_products(a: Ints, b: Ints) -> Ints:
    """`a * b` of 16-bit vectors, with neighbours added up: half as many, of 32 bits."""
    return a * b


def part(array: np.ndarray, places: slice) -> np.ndarray:
    """A slice, without the tests that Python's rules for slices cost."""
    return array[places]


class _Vector(types.Type):
    def __init__(self, dtype: types.Integer, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Vector({dtype} x {count})")


def _llvm(kind: Any, bits: int | None = None) -> Any:
    if isinstance(kind, _Vector):
        return ir.VectorType(ir.IntType(bits or kind.dtype.bitwidth), kind.count)
    return ir.IntType(bits or 64)


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _llvm(kind))


def _common(*kinds: Any) -> Any:
    """The first vector's type. Integers alone have 64 bits, as Numba's arithmetic gives them."""
    return next((kind for kind in kinds if isinstance(kind, _Vector)), types.int64)


class _Call:
    """One use of a function, for which LLVM's instructions are to be written."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder, self.values = context, builder, values
        self.kinds, self.result = signature.args, signature.return_type

    def argument(self, index: int, kind: Any = None) -> Any:
        """As the result's type, or as `kind`. An integer fills a whole vector."""
        kind, own, value = kind or self.result, self.kinds[index], self.values[index]
        if isinstance(own, _Vector):
            return self.resized(value, _llvm(kind))
        value = self.context.cast(self.builder, value, own, getattr(kind, "dtype", kind))
        if not isinstance(kind, _Vector):
            return value
        first = self.builder.insert_element(_llvm(kind)(None), value, cgutils.int32_t(0))
        return self.shuffled(first, [0] * kind.count)

    def resized(self, value: Any, to: Any) -> Any:
        old, new = (getattr(each, "element", each).width for each in (value.type, to))
        return (
            value
            if old == new
            else (self.builder.sext if old < new else self.builder.trunc)(value, to)
        )

    def shuffled(self, vector: Any, places: list[int]) -> Any:
        mask = ir.VectorType(cgutils.int32_t, len(places))(places)
        return self.builder.shuffle_vector(vector, vector, mask)

    def array(self) -> Any:
        assert self.kinds[0].layout == "C", "vectors need an array with no gaps"
        return self.context.make_array(self.kinds[0])(self.context, self.builder, self.values[0])

    def pointer(self, at: Any, kind: Any) -> tuple[Any, Any]:
        """Into the first argument, and the type of what lies there: as many as `kind` has."""
        stored = _llvm(kind, self.kinds[0].dtype.bitwidth)
        pointer = self.builder.gep(self.array().data, [at])
        return self.builder.bitcast(pointer, stored.as_pointer()), stored

    def read(self, at: Any, kind: Any) -> Any:
        pointer, stored = self.pointer(at, kind)
        return self.resized(self.builder.load(pointer, align=1, typ=stored), _llvm(kind))


def _compiles(function: Any, result: Callable[..., Any], *patterns: tuple[Any, ...]) -> Any:
    """Teaches Numba `function`. `result` gives its type from the arguments', or `None`."""

    class Template(AbstractTemplate):
        key, prefer_literal = function, function is zeros

        def generic(self, kinds: Any, _: Any) -> Any:
            return (kind := result(*kinds)) and kind(*kinds)

    def register(write: Callable[[_Call], Any]) -> None:
        for pattern in patterns or [(types.VarArg(types.Any),)]:
            lower_builtin(function, *pattern)(lambda *use: write(_Call(*use)))

    infer_global(function)(Template)
    return register


_compiles(zeros, lambda kind, count: _Vector(kind.dtype, count.literal_value))(
    lambda call: _llvm(call.result)(None)
)
_compiles(width, lambda _: types.int64)(
    lambda call: _llvm(types.int64)(getattr(call.kinds[0], "count", 1))
)
_compiles(load, lambda _array, _at, like: _common(like))(
    lambda call: call.read(call.argument(1, types.int64), call.result)
)
_compiles(widened, lambda v: _Vector(types.int64, v.count) if isinstance(v, _Vector) else v)(
    lambda call: call.argument(0)
)


@_compiles(store, lambda *_: types.none)
def _store(call: _Call) -> Any:
    kind = _common(call.kinds[2])
    pointer, stored = call.pointer(call.argument(1, types.int64), kind)
    call.builder.store(call.resized(call.argument(2, kind), stored), pointer, align=1)
    return call.context.get_dummy_value()


@_compiles(look_up, lambda _, places: _common(places))
def _look_up(call: _Call) -> Any:
    found = places = call.argument(1)
    if not isinstance(call.result, _Vector):
        return call.read(places, call.result)
    for n in map(cgutils.int32_t, range(call.result.count)):
        entry = call.read(call.builder.extract_element(places, n), types.int64)
        found = call.builder.insert_element(found, entry, n)
    return found


@_compiles(where, _common)
def _where(call: _Call) -> Any:
    holds = call.builder.icmp_signed("!=", call.argument(0), _llvm(call.result)(None))
    return call.builder.select(holds, call.argument(1), call.argument(2))


@_compiles(total, lambda _: types.int64)
def _total(call: _Call) -> Any:
    if not isinstance(kind := call.kinds[0], _Vector):
        return call.argument(0)
    name = f"llvm.vector.reduce.add.v{kind.count}i{kind.dtype.bitwidth}"
    signature = ir.FunctionType(_llvm(kind).element, [_llvm(kind)])
    add_up = cgutils.get_or_insert_function(call.builder.module, signature, name)
    return call.resized(call.builder.call(add_up, call.values), _llvm(call.result))


@_compiles(pair_products, lambda a, _: _Vector(types.int32, a.count // 2))
def _pair_products(call: _Call) -> Any:
    """In the very form that LLVM knows as one instruction."""
    wide = _Vector(types.int32, 2 * call.result.count)
    products = call.builder.mul(call.argument(0, wide), call.argument(1, wide))
    return call.builder.add(*(call.shuffled(products, [*range(n, wide.count, 2)]) for n in (0, 1)))


@_compiles(part, lambda array, *_: array)
def _part(call: _Call) -> Any:
    array, places = (
        call.array(),
        call.context.make_helper(call.builder, call.kinds[1], call.values[1]),
    )
    count = array.nitems = call.builder.sub(places.stop, places.start)
    array.data = call.builder.gep(array.data, [places.start])
    array.shape = cgutils.pack_array(call.builder, [count])
    return array._getvalue()


def _operator(function: Any, write: Callable[..., Any]) -> None:
    """`write` takes LLVM's builder and both sides. It is used only where one is a vector."""
    patterns = (_Vector, _Vector), (_Vector, types.Integer), (types.Integer, _Vector)
    _compiles(
        function,
        lambda *kinds: (isinstance(_common(*kinds), _Vector) and _common(*kinds)) or None,
        *patterns,
    )(lambda call: write(call.builder, call.argument(0), call.argument(1)))


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.zext(builder.icmp_signed(sign, a, b), a.type)


def _extreme(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.icmp_signed(sign, a, b), a, b)


for _name in ("add", "sub", "mul", "and_", "or_", "xor"):
    _operator(getattr(operator, _name), getattr(ir.IRBuilder, _name))
    _operator(getattr(operator, f"i{_name.rstrip('_')}"), getattr(ir.IRBuilder, _name))
for _function, _write in {
    operator.lshift: ir.IRBuilder.shl,
    operator.rshift: ir.IRBuilder.ashr,
    operator.lt: _comparison("<"),
    operator.gt: _comparison(">"),
    operator.ne: _comparison("!="),
    min: _extreme("<"),
    max: _extreme(">"),
}.items():
    _operator(_function, _write)
