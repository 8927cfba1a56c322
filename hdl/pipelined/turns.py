"""Sharing a few units among many values: counting slots, dealing values out, and gathering them."""

from collections.abc import Sequence
from typing import NamedTuple

from amaranth.hdl import Const, Module, Mux, Signal, Value

from gateprop.hdl.lib.clocked import register


class Walk(NamedTuple):
    """Which slot a unit is at. Between passes it rests at the first."""

    valid: Value
    slot: Value
    turn: Value
    first_turn: Value
    last_turn: Value
    first_group: Value
    last_group: Value


def walk(m: Module, start: Value, turns: int, groups: int, name: str) -> Walk:
    """One slot a clock, the first on the very clock of `start`."""
    if turns * groups == 1:
        return Walk(start, Const(0), Const(0), *[Const(1)] * 4)
    under_way = Signal(name=f"{name}_under_way")
    valid = start | under_way
    turn, first_turn, last_turn = _count(m, valid, turns, f"{name}_turn")
    _, first_group, last_group = _count(m, valid & last_turn, groups, f"{name}_group")
    slot = _count(m, valid, turns * groups, f"{name}_slot")[0]
    m.d.sync += under_way.eq(valid & ~(last_turn & last_group))
    return Walk(valid, slot, turn, first_turn, last_turn, first_group, last_group)


def _count(m: Module, advance: Value, count: int, name: str) -> tuple[Value, Value, Value]:
    """A counter that wraps round, and whether it is at its first and at its last value."""
    if count == 1:
        return Const(0), Const(1), Const(1)
    counter = Signal(range(count), name=name)
    with m.If(advance):
        m.d.sync += counter.eq(Mux(counter == count - 1, 0, counter + 1))
    return counter, counter == 0, counter == count - 1


def in_turns(values: Sequence[Value], units: int) -> list[list[Value]]:
    """For each unit, the values that it serves. Zeros fill up the last turn."""
    padded = [*values, *[Const(0, values[0].shape())] * (-len(values) % units)]
    return [padded[unit::units] for unit in range(units)]


def deal(
    m: Module, load: Value, advance: Value | None, hands: Sequence[Sequence[Value]], name: str
) -> list[Value]:
    """Each unit's values one after another, and round again, from the clock after `load`.

    The next ones follow each clock of `advance`, or else every clock.
    """
    dealt: list[Value] = []
    for unit, hand in enumerate(hands):
        ring = [
            Signal(value.shape(), name=f"{name}{unit}_turn{turn}", reset_less=True)
            for turn, value in enumerate(hand)
        ]
        with m.If(load):
            m.d.sync += [place.eq(value) for place, value in zip(ring, hand, strict=True)]
        if len(ring) > 1:
            with m.Elif(1 if advance is None else advance):
                m.d.sync += [ring[turn - 1].eq(value) for turn, value in enumerate(ring)]
        dealt.append(ring[0])
    return dealt


def gather(
    m: Module, valid: Value | None, values: Sequence[Value], turns: int, count: int, name: str
) -> list[Value]:
    """The first `count` values of the last `turns` turns, on the clock after the last of them.

    A turn is each clock of `valid`, or else every clock.
    """
    gathered: list[Value] = []
    for turn in reversed(range(turns)):
        names = [f"{name}{turn * len(values) + unit}" for unit in range(len(values))]
        with m.If(1 if valid is None or turns == 1 else valid):
            values = [register(m, *pair) for pair in zip(values, names, strict=True)]
        gathered = [*values, *gathered]
    return gathered[:count]
