"""The delta unit: error times gain, for every layer that learns.

The gain is the slope for a hidden neuron. For an output it is the rate, which under squared loss
is first scaled by the slope.
"""

from types import SimpleNamespace

from amaranth.hdl import Cat, Const, Module, Mux, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.lanes.config import LaneConfig
from gateprop.hdl.lanes import links
from gateprop.hdl.lib.activations import Slope
from gateprop.hdl.lib.clocked import delay, register
from gateprop.hdl.lib.powers import magnitude, nearest_power, power_product, power_word
from gateprop.hdl.lib.rounding import floor_shift, round_shift, saturate
from gateprop.hdl.lib.selection import select

_SLOPE_LATENCY = Slope.longest_latency
_SCALING_LATENCY = 2  # Of the rate by the slope.
_PRODUCT_LATENCY = 3  # From the registered gain until the delta.


class DeltaUnit(wiring.Component):
    """Twin of golden `output_delta` and `hidden_delta`.

    output_errors  in   those marked `learning` count
    hidden_errors  in   never on the same clock as those
    deltas         out  `latency` clocks after their errors
    saturated      out  with an output's delta that did not fit
    """

    def __init__(self, core: LaneConfig) -> None:
        self._core, self._network = core, core.network
        self._stages = core.network.stages[core.network.frozen :]
        scaling = _SCALING_LATENCY * core.network.output_has_slope
        self._gain_latency = _SLOPE_LATENCY + 1 + scaling
        self.latency = self._gain_latency + _PRODUCT_LATENCY
        super().__init__(
            {
                "output_errors": In(links.output_errors(core)),
                "hidden_errors": In(links.hidden_errors(core)),
                "deltas": Out(links.deltas(core)),
                "saturated": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        source = self._source()
        # By how many clocks have passed since the error: its layer, among those that learn.
        layers = [source.layer]
        for age in range(1, self.latency):
            layers.append(register(m, layers[-1], f"layer{age}"))

        slope = self._slope(m, source)
        if self._network.power_of_two_deltas:
            delta, overflow = self._by_exponents(m, source.error, slope, layers)
        else:
            delta, overflow = self._by_multiplier(m, source.error, slope, layers)
        valid = delay(m, source.valid, self.latency - 1, "valid", reset=True)
        m.d.sync += [self.deltas.valid.eq(valid), self.deltas.value.eq(delta)]
        m.d.sync += self.saturated.eq(valid & overflow)
        return m

    def _source(self) -> SimpleNamespace:
        outputs, hidden, last = self.output_errors, self.hidden_errors, len(self._stages) - 1
        if not last:
            return SimpleNamespace(
                valid=outputs.learning, layer=Const(0), error=outputs.error, output=outputs.output
            )
        return SimpleNamespace(
            valid=outputs.learning | hidden.valid,
            layer=Mux(hidden.valid, hidden.layer, last),
            error=Mux(hidden.valid, hidden.error, outputs.error),
            output=Mux(hidden.valid, hidden.output, outputs.output),
        )

    def _slope(self, m: Module, source: SimpleNamespace) -> Value:
        """`_SLOPE_LATENCY` clocks after the error, through logic."""
        if not self._core.sloped:
            return Const(0, signed(self._core.delta_bits))
        m.submodules.slope = unit = Slope(self._core.sloped, self._network.power_of_two_deltas)
        m.d.comb += [unit.layer.eq(source.layer), unit.output.eq(source.output)]
        return delay(m, unit.slope, _SLOPE_LATENCY - unit.latency, "early_slope")

    def _is_output(self, layer: Value) -> Value:
        return layer == len(self._stages) - 1

    def _by_multiplier(
        self, m: Module, error: Value, slope: Value, layers: list[Value]
    ) -> tuple[Value, Value]:
        """The delta, and whether it saturated, a clock before they are due."""
        network, at_gain = self._network, self._gain_latency
        rate = Cat(self.output_errors.rate, 0).as_signed()
        if network.output_has_slope:
            slope = register(m, slope, "slope_factor", signed(self._core.delta_bits))
            scaled = register(m, slope * register(m, rate, "rate_factor"), "scaled_rate")
            rate = round_shift(scaled, network.stages[-1].slope_frac)
            slope = register(m, slope, "hidden_slope")
        bits = max(network.rate.width, self._core.delta_bits if self._core.sloped else 0)
        gain = Mux(self._is_output(layers[at_gain - 1]), rate, slope)
        gain = register(m, gain, "gain", signed(bits))
        product = register(m, delay(m, error, at_gain, "error") * gain, "product")

        # Cut to halves of a last place first, so that all layers share the rounding's adder.
        shifts = [network.delta_shift(stage) for stage in self._stages]
        halves = select(layers[at_gain + 1], shifts, lambda shift: floor_shift(product, shift - 1))
        rounded = register(m, round_shift(halves, 1), "rounded")

        # No slope passes 1, so only an output's delta can saturate.
        width = network.layers[-1].delta.width
        held, overflow = saturate(rounded, width)
        if width == self._core.delta_bits:
            return held, overflow
        is_output = self._is_output(layers[-1])
        return Mux(is_output, held, rounded), overflow & is_output

    def _by_exponents(
        self, m: Module, error: Value, slope: Value, layers: list[Value]
    ) -> tuple[Value, Value]:
        """The same for deltas that are powers of two. Factors are codes of `hdl.lib.powers`."""
        network, at_gain = self._network, self._gain_latency
        size, negative = register(m, magnitude(error), "size"), register(m, error[-1], "negative")
        error = delay(m, nearest_power(size, negative), at_gain, "error_power")

        rate = register(m, nearest_power(Cat(self.output_errors.rate, 0)), "rate_power")
        slope = nearest_power(register(m, slope[:-1], "slope_size"))
        if network.output_has_slope:
            slope = register(m, slope, "slope_power")
            shift, top = network.stages[-1].slope_frac, network.rate.width - 1
            rate = register(m, power_product(rate, slope, shift, top)[0], "scaled_rate")
            slope = register(m, slope, "hidden_slope")
        gain = Mux(self._is_output(layers[at_gain]), rate[:-1], slope[:-1])
        gain = Cat(register(m, gain, "gain_place"), 0)

        kinds = [(network.delta_shift(stage), stage.delta.width - 2) for stage in self._stages]
        products = {kind: power_product(error, gain, *kind) for kind in kinds}
        layer = layers[at_gain + 1]
        place = register(m, select(layer, kinds, lambda kind: products[kind][0][:-1]), "place")
        overflow = register(m, select(layer, kinds, lambda kind: products[kind][1]), "overflow")
        power = Cat(place, register(m, error[-1], "delta_negative"))
        return power_word(power, self._core.delta_bits - 2), overflow
