"""Twin of golden `winning_class`, and of `is_mistake` for classes."""

from typing import NamedTuple

from amaranth.hdl import Const, Module, Mux, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.network.shape import Network
from gateprop.golden.numbers.formats import index_bits
from gateprop.hdl.lib.clocked import register
from gateprop.hdl.lib.output_error import means_yes
from gateprop.hdl.lib.selection import is_less


class _Entrant(NamedTuple):
    """The best of some neighbouring outputs."""

    total: Value
    number: Value
    target: Value  # Its own.
    highest_target: Value  # Among them all.


class Winner(wiring.Component):
    """A knock-out between the outputs, a round on each clock. It takes a sample on every clock.

    totals, targets  in   of each output
    winner           out  `latency` clocks later: the first of the largest totals
    mistake          out  with it: the targets ask for another class
    """

    def __init__(self, network: Network, total_bits: int) -> None:
        self._network, count = network, network.outputs
        self.latency = (count - 1).bit_length() + 1
        super().__init__(
            {
                "totals": In(signed(total_bits)).array(count),
                "targets": In(signed(network.layers[-1].output.width)).array(count),
                "winner": Out(index_bits(count)),
                "mistake": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        entrants = [
            _Entrant(total, Const(number, len(self.winner)), target, target)
            for number, (total, target) in enumerate(zip(self.totals, self.targets, strict=True))
        ]
        for round_ in range(self.latency - 1):
            pairs = [entrants[first : first + 2] for first in range(0, len(entrants), 2)]
            entrants = [_match(m, pair, f"round{round_}_{n}") for n, pair in enumerate(pairs)]
        (best,) = entrants
        if self._network.outputs == 1:
            winner = ~best.total[-1]
            mistake = winner != means_yes(self._network, best.target)
        else:
            winner, mistake = best.number, is_less(best.target, best.highest_target)
        m.d.comb += self.winner.eq(register(m, winner, "best"))
        m.d.comb += self.mistake.eq(register(m, mistake, "missed"))
        return m


def _match(m: Module, pair: list[_Entrant], name: str) -> _Entrant:
    """The better of two, or a lone one, on the next clock. The earlier wins a tie."""
    best = earlier = pair[0]
    if len(pair) == 2:
        later = pair[1]
        later_wins = is_less(earlier.total, later.total)
        later_is_wanted = is_less(earlier.highest_target, later.highest_target)
        choices = zip([later_wins] * 3 + [later_is_wanted], later, earlier, strict=True)
        best = _Entrant(*(Mux(*choice) for choice in choices))
    return _Entrant(*(register(m, v, f"{name}_{field}") for field, v in best._asdict().items()))
