"""Twin of golden `score`, and the two tests that decide whether a sample is learned from."""

from amaranth.hdl import Const, Module, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.network.shape import Network
from gateprop.golden.numbers.formats import tree_latency
from gateprop.hdl.lib.clocked import delay, register
from gateprop.hdl.lib.selection import is_less, or_zero
from gateprop.hdl.lib.trees import sum_tree


class Score(wiring.Component):
    """Sums squared errors. On every clock it takes an error for each of its multipliers.

    first   in   these are a sample's first errors
    errors  in   zero on clocks between a sample's errors, and in places that are left over
    score   out  the sum from `first` up to the errors of `latency` clocks ago
    """

    def __init__(self, network: Network, multipliers: int = 1) -> None:
        self.latency = 3 + tree_latency(multipliers)
        super().__init__(
            {
                "first": In(1),
                "errors": In(signed(network.sample_bits + 1)).array(multipliers),
                "score": Out(network.score_bits),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        factors = [register(m, error, f"factor{n}") for n, error in enumerate(self.errors)]
        squares = [register(m, each * each, f"square{n}") for n, each in enumerate(factors)]
        first = delay(m, self.first, self.latency - 1, "first")
        total = Signal.like(self.score, name="total", reset_less=True)
        m.d.sync += total.eq(or_zero(~first, total) + sum_tree(m, squares, "squares"))
        m.d.comb += self.score.eq(total)
        return m


def is_fault(network: Network, score: Value) -> Value:
    """Whether a score forbids learning. Not clocked."""
    return is_less(Const(network.fault_score), score) if network.fault_score else Const(0)


def leaves_dead_zone(network: Network, error: Value) -> Value:
    """Whether one output's error is large enough to learn from. Not clocked."""
    if not network.dead_zone:
        return error.any()
    zone = network.dead_zone
    return is_less(Const(zone), error) | is_less(error, Const(-zone))
