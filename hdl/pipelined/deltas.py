"""Deltas in either arithmetic: as words, or as the codes of powers of two."""

from amaranth.hdl import Cat, Module, Shape, Value, signed, unsigned
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.network.layers import Stage
from gateprop.golden.network.shape import Network
from gateprop.golden.pipelined.schedule import TIMES_LATENCY
from gateprop.hdl.lib import powers
from gateprop.hdl.lib.activations import Slope
from gateprop.hdl.lib.clocked import delay, register
from gateprop.hdl.lib.rounding import round_shift, saturate
from gateprop.hdl.lib.selection import or_zero


def _top(stage: Stage) -> int:
    """The exponent of the largest delta that is a power of two."""
    return stage.delta.width - 2


def delta_shape(network: Network, stage: Stage) -> Shape:
    if network.power_of_two_deltas:
        return unsigned(powers.power_bits(_top(stage)))
    return signed(stage.delta.width)


def delta_word(network: Network, stage: Stage, delta: Value) -> Value:
    return powers.power_word(delta, _top(stage)) if network.power_of_two_deltas else delta


def is_nonzero(network: Network, delta: Value) -> Value:
    return (delta[:-1] if network.power_of_two_deltas else delta).any()


def times_delta(
    m: Module, network: Network, stage: Stage, value: Value, delta: Value, name: str
) -> tuple[Value, Value | None]:
    """`value * delta`, one clock later: a word, and perhaps a carry that is yet to be added."""
    if not network.power_of_two_deltas:
        return register(m, value * delta, name), None
    word, carry = powers.times_power(value, delta, _top(stage))
    return register(m, word, name), register(m, carry, f"{name}_carry")


class OutputDelta(wiring.Component):
    """Turns an output's error into its delta. One a clock.

    It is the twin of golden `output_delta` and `held_delta`.

    error, output, rate  in   of one output
    delta                out  `latency` clocks later, through logic that wants a register next
    saturated            out  with `delta`: it had to be held
    """

    def __init__(self, network: Network) -> None:
        self._network, stage = network, network.stages[-1]
        self._slope, self._gain_latency = None, 0
        if network.output_has_slope:
            self._slope = Slope([stage], network.power_of_two_deltas)
            self._gain_latency = self._slope.latency + TIMES_LATENCY + 1
        self.latency = self._gain_latency + TIMES_LATENCY
        super().__init__(
            {
                "error": In(signed(network.sample_bits + 1)),
                "output": In(signed(stage.output.width)),
                "rate": In(network.rate.width - 1),
                "delta": Out(delta_shape(network, stage)),
                "saturated": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        network, stage = self._network, self._network.stages[-1]
        error, gain = delay(m, self.error, self._gain_latency, "error"), self._gain(m)
        shift = network.delta_shift(stage)
        if network.power_of_two_deltas:
            factors = _power(m, error, "error"), _power(m, gain, "gain")
            delta, saturated = powers.power_product(*factors, shift, _top(stage))
        else:
            rounded = round_shift(_product(m, error, gain, "delta"), shift)
            delta, saturated = saturate(rounded, stage.delta.width)
        m.d.comb += [self.delta.eq(delta), self.saturated.eq(saturated)]
        return m

    def _gain(self, m: Module) -> Value:
        """The rate, or the rate times the slope."""
        network, rate = self._network, Cat(self.rate, 0).as_signed()
        if self._slope is None:
            return rate
        m.submodules.slope = slope = self._slope
        m.d.comb += slope.output.eq(self.output)
        rate, shift = delay(m, rate, slope.latency, "rate"), network.stages[-1].slope_frac
        if network.power_of_two_deltas:
            factors, top = (_power(m, rate, "rate"), _power(m, slope.slope, "slope")), len(rate) - 1
            gain = powers.power_word(powers.power_product(*factors, shift, top)[0], top)
            return register(m, gain, "gain")
        gain = round_shift(_product(m, rate, slope.slope, "gain"), shift)
        return register(m, gain, "gain", rate.shape())


class HiddenDelta(wiring.Component):
    """Turns a hidden neuron's error into its delta. One a clock.

    It is the twin of golden `held_delta` and `hidden_delta`.

    error      in   the rounded sum that was passed back to a neuron of `stage`
    slope      in   that neuron's
    delta      out  `latency` clocks later, through logic that wants a register next
    saturated  out  with `delta`: the error had to be held
    """

    latency = TIMES_LATENCY

    def __init__(self, network: Network, stage: Stage, error_bits: int) -> None:
        self._network, self._stage = network, stage
        super().__init__(
            {
                "error": In(signed(error_bits)),
                "slope": In(signed(stage.delta.width)),
                "delta": Out(delta_shape(network, stage)),
                "saturated": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        build = self._as_power if self._network.power_of_two_deltas else self._as_word
        delta, saturated = build(m)
        m.d.comb += [self.delta.eq(delta), self.saturated.eq(saturated)]
        return m

    def _gated(self, m: Module, error: Value) -> Value:
        return or_zero(delay(m, self.slope.any(), self.latency, "has_slope"), error)

    def _as_word(self, m: Module) -> tuple[Value, Value]:
        stage = self._stage
        error, saturated = saturate(self.error, stage.delta.width)
        if stage.has_plain_slope:
            delta = self._gated(m, delay(m, error, self.latency, "held_error"))
        else:
            delta = round_shift(_product(m, error, self.slope, "delta"), stage.slope_frac)
        return delta, delay(m, saturated, self.latency, "was_held")

    def _as_power(self, m: Module) -> tuple[Value, Value]:
        stage, top = self._stage, _top(self._stage)
        bits = max(len(self.error), top + 2)
        size = register(m, powers.magnitude(self.error), "error_size", unsigned(bits))
        negative = register(m, self.error[-1], "error_negative")
        saturated = size[top + 1 :].any() | size[top] & size[:top].any()
        held = Cat(size[:top], size[top:].any())
        error = register(m, powers.nearest_power(held, negative), "error_power")
        if stage.has_plain_slope:
            delta = self._gated(m, error)
        else:
            slope = _power(m, self.slope, "slope")
            delta = powers.power_product(error, slope, stage.slope_frac, top)[0]
        return delta, register(m, saturated, "was_held")


def _power(m: Module, word: Value, name: str) -> Value:
    """The code of the power of two nearest to `word`, `TIMES_LATENCY` clocks later."""
    size = register(m, powers.magnitude(word), f"{name}_size")
    negative = register(m, word[-1], f"{name}_negative")
    return register(m, powers.nearest_power(size, negative), f"{name}_power")


def _product(m: Module, a: Value, b: Value, name: str) -> Value:
    """`a * b`, `TIMES_LATENCY` clocks later."""
    a, b = register(m, a, f"{name}_factor0"), register(m, b, f"{name}_factor1")
    return register(m, a * b, f"{name}_product")
