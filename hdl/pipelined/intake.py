"""From a sample's beat to the network's inputs and targets."""

from collections.abc import Sequence

from amaranth.hdl import Module, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.network.front_end import Scaling
from gateprop.golden.numbers.formats import Format
from gateprop.golden.pipelined.config import PipelinedConfig
from gateprop.golden.pipelined.schedule import WORD_LATENCY
from gateprop.hdl.lib.clocked import delay, register
from gateprop.hdl.pipelined.relay import Relay, flag, later
from gateprop.hdl.pipelined.saturation_count import tally
from gateprop.hdl.pipelined.wires import assign
from gateprop.hdl.signal.delay_line import DelayLine
from gateprop.hdl.signal.scaler import Scaler


class Intake(wiring.Component):
    """Scales a sample's values, and keeps the delay line. One sample a clock.

    taken        in   `values` are a sample: its signals, then any targets
    well_formed  in   with `taken`: it enters the delay line
    has_targets  in   with `taken`: its targets count
    window       out  `latency` clocks later: the network's inputs
    targets      out  with `window`. For a network that reconstructs, they are the window
    saturated    out  as `tally` gives it from clock `WORD_LATENCY`: how many had to be held
    """

    def __init__(self, core: PipelinedConfig) -> None:
        network = self._network = core.network
        # Words wait for the first layer in front of the delay line, where there are fewest.
        takers = [core.schedule.forward[n] for n in ((0, -1) if network.linear else (0,))]
        self.latency, self._interval = min(at.inputs for at in takers), core.interval
        super().__init__(
            {
                "taken": In(1),
                "well_formed": In(1),
                "has_targets": In(1),
                "values": In(signed(core.value_bits)).array(core.sample_values),
                "window": Out(signed(network.input.width)).array(network.inputs),
                "targets": Out(signed(network.layers[-1].output.width)).array(network.outputs),
                "saturated": Out(range(core.sample_values + 1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        network, count = self._network, self._network.signals
        sample = Relay(m, flag(m, self.taken, "sample_at1"), 1, self._interval, "sample")
        signals, targets = self._scaled(m, sample.pulse(WORD_LATENCY))
        signals = sample.values(signals, WORD_LATENCY, self.latency, "signal")
        targets = sample.values(targets, WORD_LATENCY, self.latency, "target")
        window = signals
        if network.front_end.taps > 1:
            line = m.submodules.line = DelayLine(len(signals[0]), count, network.front_end.taps - 1)
            m.d.comb += line.move.eq(later(m, self.taken & self.well_formed, self.latency, "move"))
            m.d.comb += assign(line.sample, signals)
            window = [*line.window, *signals]
        m.d.comb += assign(self.window, window)
        m.d.comb += assign(self.targets, window if network.reconstruct else targets)
        return m

    def _scaled(self, m: Module, taken: Value) -> tuple[list[Value], list[Value]]:
        network, count = self._network, self._network.signals
        front_end, output = network.front_end, network.layers[-1].output
        signals, held = to_words(m, self.values[:count], front_end.inputs, network.input, "signal")
        targets, held_too = to_words(m, self.values[count:], front_end.targets, output, "target")
        has_targets = delay(m, self.has_targets, WORD_LATENCY, "has_targets")
        tally(m, held + [each & has_targets for each in held_too], taken, taken, self.saturated)
        return signals, targets


def to_words(
    m: Module, codes: Sequence[Value], scalings: Sequence[Scaling], fmt: Format, name: str
) -> tuple[list[Value], list[Value]]:
    """The words for `codes`, and which of them saturated, `WORD_LATENCY` clocks later."""
    assert Scaler.latency + 1 == WORD_LATENCY
    words, flags = [], []
    for n, code in enumerate(codes):
        scaler = Scaler([(scalings[n] if scalings else None, fmt)], len(code))
        m.submodules[f"{name}{n}_scaler"] = scaler
        m.d.comb += scaler.code.eq(code)
        words.append(register(m, scaler.word, f"{name}{n}"))
        flags.append(register(m, scaler.saturated, f"{name}{n}_was_held"))
    return words, flags
