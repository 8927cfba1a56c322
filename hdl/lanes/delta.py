"""The delta unit: error times gain, for every layer, and the memory that hands deltas to lanes."""

from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.lanes.config import CoreConfig
from gateprop.golden.lanes.schedule import DELTA_READ, Phase, Schedule
from gateprop.golden.network.shape import Stage
from gateprop.hdl.lanes.sequencer import issue_layout
from gateprop.hdl.lanes.slot import layer_bits
from gateprop.hdl.lib.activations import Slope
from gateprop.hdl.lib.clocked import countdown, delay, register
from gateprop.hdl.lib.ram import add_ram
from gateprop.hdl.lib.rounding import floor_shift, round_shift, saturate
from gateprop.hdl.lib.selection import select

_SLOPE_LATENCY = 3


class DeltaUnit(wiring.Component):
    """Twin of golden `output_delta` and `hidden_delta`; the latency is the schedule's.

    The gain is the rate for an output and the slope for a hidden neuron.
    """

    def __init__(self, schedule: Schedule) -> None:
        core = self._core = schedule.core
        self._gain_latency = schedule.delta_latency - 3
        network = core.network
        hidden_bits = core.delta_bits if len(network.layers) > 1 else 0
        super().__init__(
            {
                "error_valid": In(1),
                "layer": In(layer_bits(core)),
                "error": In(signed(max(hidden_bits, network.sample_bits + 1))),
                "output": In(signed(core.output_bits)),
                "rate": In(network.rate.width - 1),
                "valid": Out(1),
                "delta": Out(signed(core.delta_bits)),
                "saturated": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        network = self._core.network
        error = delay(m, self.error, self._gain_latency, "error")
        product = register(m, error * self._gain(m), "product")
        layer = delay(m, self.layer, self._gain_latency + 1, "layer_of_product")
        shifts = [network.delta_shift(stage) for stage in network.stages]
        # Cut to halves of a last place first, so that all layers share the rounding's adder.
        halves = select(layer, shifts, lambda shift: floor_shift(product, shift - 1))
        rounded = round_shift(halves, 1)
        rounded, layer = register(m, rounded, "rounded"), register(m, layer, "layer_of_rounded")

        # No slope passes 1, so only an output's delta can saturate.
        is_output = layer == len(network.layers) - 1
        held, overflow = saturate(rounded, network.layers[-1].delta.width)
        if network.layers[-1].delta.width < self._core.delta_bits:
            held, overflow = Mux(is_output, held, rounded), overflow & is_output
        valid = delay(m, self.error_valid, self._gain_latency + 2, "valid", reset=True)
        m.d.sync += [self.valid.eq(valid), self.delta.eq(held), self.saturated.eq(valid & overflow)]
        return m

    def _gain(self, m: Module) -> Value:
        network = self._core.network
        rate = Cat(self.rate, 0).as_signed()
        sloped = network.stages if network.output_has_slope else network.stages[:-1]
        if not sloped:
            return register(m, rate, "gain")

        shape = signed(max(network.rate.width, self._core.delta_bits))
        layer = delay(m, self.layer, _SLOPE_LATENCY - 1, "layer_of_slope")
        gain = self._slope(m, sloped)
        if network.output_has_slope:
            gain = register(m, gain, "output_slope", signed(self._core.delta_bits))
            scaled = register(m, gain * register(m, rate, "rate_factor"), "scaled_slope")
            rate = round_shift(scaled, network.stages[-1].slope_frac)
            gain, layer = register(m, gain, "hidden_slope"), delay(m, layer, 2, "layer_of_gain")
        return register(m, Mux(layer == len(network.layers) - 1, rate, gain), "gain", shape)

    def _slope(self, m: Module, stages: tuple[Stage, ...]) -> Value:
        unit = m.submodules.slope = Slope(stages)
        m.d.comb += [unit.layer.eq(self.layer), unit.output.eq(self.output)]
        return delay(m, unit.slope, _SLOPE_LATENCY - 1 - unit.latency, "early_slope")


class DeltaStore(wiring.Component):
    """Keeps deltas in the order that they come. A run's are on `bus` as it reaches each lane."""

    def __init__(self, core: CoreConfig) -> None:
        self._core = core
        super().__init__(
            {
                "valid": In(1),
                "delta": In(signed(core.delta_bits)),
                "issue": In(issue_layout(core)),
                "bus": Out(signed(core.delta_bits)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        count = sum(self._core.network.shape[1:])
        read, write = add_ram(m, "deltas", self.delta.shape(), count)
        stored = Signal.like(write.addr, name="stored")
        with m.If(self.valid):
            m.d.sync += stored.eq(Mux(stored == count - 1, 0, stored + 1))
        m.d.comb += [write.en.eq(self.valid), write.addr.eq(stored), write.data.eq(self.delta)]

        begins = self.issue.first & (self.issue.phase != Phase.FORWARD)
        begins = delay(m, begins, DELTA_READ - 1, "begins", reset=True)
        address = Signal.like(read.addr, name="address", reset_less=True)
        lanes_left = countdown(self._core.lanes, "lanes_left")
        first_delta = delay(m, self.issue.first_delta, DELTA_READ - 1, "first_delta")
        last_lane = delay(m, self.issue.last_lane, DELTA_READ - 1, "last_lane")
        with m.If(begins):
            m.d.sync += [address.eq(first_delta), lanes_left.eq(last_lane)]
        with m.Elif(~lanes_left[-1]):
            m.d.sync += [address.eq(address + 1), lanes_left.eq(lanes_left - 1)]
        m.d.comb += [read.en.eq(~lanes_left[-1]), read.addr.eq(address)]
        m.d.comb += self.bus.eq(register(m, read.data, "handed_over"))
        return m
