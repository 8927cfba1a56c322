"""Groups of ports. Each field is a signal of its own, so that it keeps its name in the Verilog."""

from types import SimpleNamespace
from typing import Any

from amaranth.hdl import Module, ShapeLike, Value, ValueLike
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.hdl.lib.clocked import delay


def record(**shapes: ShapeLike) -> wiring.Signature:
    """Fields that all go the same way."""
    return wiring.Signature({name: Out(shape) for name, shape in shapes.items()})


def flow(**shapes: ShapeLike) -> wiring.Signature:
    """A record that counts while `valid` is high. Its receiver cannot refuse it."""
    return record(valid=1, **shapes)


def fields(interface: Any) -> dict[str, Value]:
    return {name: getattr(interface, name) for name in interface.signature.members}


def assign(interface: Any, **values: ValueLike) -> list[Any]:
    """The statements that set these fields."""
    return [getattr(interface, name).eq(value) for name, value in values.items()]


def delayed(m: Module, clocks: int, name: str, **values: Value) -> SimpleNamespace:
    """`values`, that many clocks later. Only `valid` has a reset."""
    return SimpleNamespace(
        **{
            field: delay(m, value, clocks, f"{name}_{field}", reset=field == "valid")
            for field, value in values.items()
        }
    )


def pass_through(m: Module, outer: wiring.Component, inner: wiring.Component) -> None:
    """Join each plain port of `outer` to the port of the same name of its submodule `inner`."""
    for name, member in inner.signature.members.items():
        if member.is_port and name in outer.signature.members:
            ours, theirs = getattr(outer, name), getattr(inner, name)
            assert len(ours) == len(theirs), f"{name} has another width inside"
            m.d.comb += theirs.eq(ours) if member.flow == In else ours.eq(theirs)
