"""Teaches Numba the functions in `vectors`, and operators on vectors, as LLVM's instructions.

LLVM fits a vector of any length to whatever registers the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

INTEGER, HALF, NOTHING = types.int64, types.int32, types.none

Function = TypeVar("Function")


class Vector(types.Type):
    def __init__(self, dtype: types.Integer, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Vector({dtype} x {count})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, _llvm(kind))


def _llvm(kind: Any, bits: int | None = None) -> Any:
    if isinstance(kind, Vector):
        return ir.VectorType(ir.IntType(bits or kind.dtype.bitwidth), kind.count)
    return ir.IntType(bits or INTEGER.bitwidth)


def common(*kinds: Any) -> Any:
    """The first vector's type. Integers alone have 64 bits, as Numba's arithmetic gives them."""
    return next((kind for kind in kinds if isinstance(kind, Vector)), INTEGER)


def wide(kind: Any) -> Any:
    return Vector(INTEGER, kind.count) if isinstance(kind, Vector) else INTEGER


class Call:
    """One use of a function, for which instructions are to be written."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder, self.values = context, builder, values
        self.kinds, self.result = signature.args, signature.return_type

    def argument(self, index: int, kind: Any = None) -> Any:
        """As the result's type, or as `kind`. An integer fills a whole vector."""
        kind, own, value = kind or self.result, self.kinds[index], self.values[index]
        if isinstance(own, Vector):
            return self.resized(value, _llvm(kind))
        value = self.context.cast(self.builder, value, own, getattr(kind, "dtype", kind))
        if not isinstance(kind, Vector):
            return value
        first = self.builder.insert_element(_llvm(kind)(None), value, cgutils.int32_t(0))
        return self.shuffled(first, [0] * kind.count)

    def resized(self, value: Any, to: Any) -> Any:
        old, new = (getattr(each, "element", each).width for each in (value.type, to))
        resize = self.builder.sext if old < new else self.builder.trunc
        return value if old == new else resize(value, to)

    def shuffled(self, vector: Any, places: list[int]) -> Any:
        mask = ir.VectorType(cgutils.int32_t, len(places))(places)
        return self.builder.shuffle_vector(vector, vector, mask)

    def array(self) -> Any:
        """The first argument."""
        assert self.kinds[0].layout == "C", "vectors need an array with no gaps"
        return self.context.make_array(self.kinds[0])(self.context, self.builder, self.values[0])

    def pointer(self, at: Any, kind: Any) -> tuple[Any, Any]:
        """Into the array, and the type of what lies there: as many as `kind` has."""
        stored = _llvm(kind, self.kinds[0].dtype.bitwidth)
        pointer = self.builder.gep(self.array().data, [at])
        return self.builder.bitcast(pointer, stored.as_pointer()), stored

    def read(self, at: Any, kind: Any) -> Any:
        pointer, stored = self.pointer(at, kind)
        return self.resized(self.builder.load(pointer, align=1, typ=stored), _llvm(kind))


def compiled_as(
    write: Callable[[Call], Any], result: Callable[..., Any], *patterns: tuple[Any, ...]
) -> Callable[[Function], Function]:
    """`result` gives the result's type from the arguments', or `None` to leave them to Numba."""

    def teach(function: Function) -> Function:
        class Template(AbstractTemplate):
            key, prefer_literal = function, write is zeros

            def generic(self, kinds: Any, _: Any) -> Any:
                return (kind := result(*kinds)) and kind(*kinds)

        infer_global(function, types.Function(Template))
        for pattern in patterns or [(types.VarArg(types.Any),)]:
            lower_builtin(function, *pattern)(lambda *use: write(Call(*use)))
        return function

    return teach


def zeros(call: Call) -> Any:
    return _llvm(call.result)(None)


def width(call: Call) -> Any:
    return _llvm(INTEGER)(getattr(call.kinds[0], "count", 1))


def load(call: Call) -> Any:
    return call.read(call.argument(1, INTEGER), call.result)


def store(call: Call) -> Any:
    kind = common(*call.kinds)
    pointer, stored = call.pointer(call.argument(1, INTEGER), kind)
    call.builder.store(call.resized(call.argument(2, kind), stored), pointer, align=1)
    return call.context.get_dummy_value()


def look_up(call: Call) -> Any:
    found = places = call.argument(1)
    if not isinstance(call.result, Vector):
        return call.read(places, INTEGER)
    for n in map(cgutils.int32_t, range(call.result.count)):
        entry = call.read(call.builder.extract_element(places, n), INTEGER)
        found = call.builder.insert_element(found, entry, n)
    return found


def where(call: Call) -> Any:
    holds = call.builder.icmp_signed("!=", call.argument(0), zeros(call))
    return call.builder.select(holds, call.argument(1), call.argument(2))


def total(call: Call) -> Any:
    if not isinstance(kind := call.kinds[0], Vector):
        return call.argument(0)
    name = f"llvm.vector.reduce.add.v{kind.count}i{kind.dtype.bitwidth}"
    signature = ir.FunctionType(_llvm(kind).element, [_llvm(kind)])
    add_up = cgutils.get_or_insert_function(call.builder.module, signature, name)
    return call.resized(call.builder.call(add_up, call.values), _llvm(INTEGER))


def pair_products(call: Call) -> Any:
    """In the very form that LLVM knows as one instruction."""
    kind = Vector(HALF, 2 * call.result.count)
    products = call.builder.mul(call.argument(0, kind), call.argument(1, kind))
    return call.builder.add(*(call.shuffled(products, [*range(n, kind.count, 2)]) for n in (0, 1)))


def part(call: Call) -> Any:
    array, builder = call.array(), call.builder
    places = call.context.make_helper(builder, call.kinds[1], call.values[1])
    count = array.nitems = builder.sub(places.stop, places.start)
    array.data = builder.gep(array.data, [places.start])
    array.shape = cgutils.pack_array(builder, [count])
    return array._getvalue()


def _teach_operator(function: Any, write: Callable[..., Any]) -> None:
    """`write` takes LLVM's builder and both sides. It is used only where one is a vector."""
    compiled_as(
        lambda call: write(call.builder, call.argument(0), call.argument(1)),
        lambda *kinds: kind if isinstance(kind := common(*kinds), Vector) else None,
        *((Vector, Vector), (Vector, types.Integer), (types.Integer, Vector)),
    )(function)


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.zext(builder.icmp_signed(sign, a, b), a.type)


def _extreme(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.icmp_signed(sign, a, b), a, b)


for _name in ("add", "sub", "mul", "and_", "or_", "xor"):
    _teach_operator(getattr(operator, _name), getattr(ir.IRBuilder, _name))
    _teach_operator(getattr(operator, f"i{_name.rstrip('_')}"), getattr(ir.IRBuilder, _name))
for _function, _write in {
    operator.lshift: ir.IRBuilder.shl,
    operator.rshift: ir.IRBuilder.ashr,
    operator.lt: _comparison("<"),
    operator.gt: _comparison(">"),
    operator.ne: _comparison("!="),
    min: _extreme("<"),
    max: _extreme(">"),
}.items():
    _teach_operator(_function, _write)
