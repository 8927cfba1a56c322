"""Counts the saturations of one sample in one place."""

from collections.abc import Sequence

from amaranth.hdl import Module, Signal, Value

from gateprop.golden.numbers.formats import tree_latency
from gateprop.hdl.lib.selection import or_zero
from gateprop.hdl.lib.trees import sum_tree
from gateprop.hdl.pipelined.relay import flag, later


def tally(m: Module, flags: Sequence[Value], first: Value, last: Value, count: Signal) -> None:
    """Drive `count` with how many `flags` were high from the pulse `first` to the pulse `last`.

    It shows that for one clock, `tree_latency` + 1 after `last`, and is zero otherwise.
    """
    clocks, name = tree_latency(len(flags)), count.name
    now = sum_tree(m, flags, f"{name}_flags")
    ends = later(m, last, clocks, f"{name}_last")
    if first is last:
        m.d.sync += count.eq(or_zero(ends, now))
        return
    total = Signal.like(count, name=f"{name}_so_far", reset_less=True)
    m.d.sync += total.eq(or_zero(~later(m, first, clocks, f"{name}_first"), total) + now)
    m.d.comb += count.eq(or_zero(flag(m, ends, f"{name}_complete"), total))
