"""One lane: a weight bank, a multiplier and an accumulator.

clock     0        1       2        3          4          5            6         7
stage   decode -> read -> load -> choose -> (multiply) -> add ------> limit --> write
                                                           +-> accumulator
"""

from collections.abc import Sequence

from amaranth.hdl import Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from gateprop.golden.lanes.config import LaneConfig
from gateprop.hdl.inventory import EMPTY_BANK
from gateprop.hdl.lanes.slot import Tap, tap_ports, update_shift
from gateprop.hdl.lib.clocked import delay, register
from gateprop.hdl.lib.interfaces import assign
from gateprop.hdl.lib.ram import add_ram
from gateprop.hdl.lib.rounding import saturate
from gateprop.hdl.lib.selection import or_zero, select
from gateprop.hdl.lib.update import moved_weight

DECODE, READ, LOAD, CHOOSE, MULTIPLY, ADD, LIMIT = range(7)


class Lane(wiring.Component):
    """Applies each slot to neuron `index` of a group. Latencies count from the slot's arrival.

    (taps)        in   what each stage needs of the slot that it holds
    delta_bus     in   this lane's delta, as a run's first slot is in the `load` stage
    neighbour     in   the accumulator of the lane before
    accumulator   out  it has the slot's product after `sum_latency`
    finished      out  the accumulator holds a neuron's whole sum
    write_enable  out  a weight is written, after `write_latency`; with `write_addr`, `write_data`
    saturated     out  the new weight did not fit, after `saturation_latency`
    """

    delta_latency = LOAD
    sum_latency = ADD + 1
    saturation_latency = LIMIT + 1

    def __init__(self, core: LaneConfig, index: int, weights: Sequence[int] = ()) -> None:
        self._core, self._index, self._weights = core, index, weights
        # A single port writes an odd number of clocks after it read, and so between two reads.
        self.write_latency = LIMIT + 1 + core.single_port
        coarse = ["layer"] * core.network.power_of_two_deltas  # It says which bits an update drops.
        self.taps = {
            "decode": Tap(DECODE, ("host", "lane", "read", "address")),
            "read": Tap(READ, ("address",)),
            "load": Tap(LOAD, ("load_delta",)),
            "choose": Tap(CHOOSE, ("update", "backward", "value", *coarse)),
            "add": Tap(ADD, ("accumulate", "chain", "update", "finish", "layer", "dither")),
            "limit": Tap(LIMIT, ("write", "host", "layer", "value")),
            "before_write": Tap(self.write_latency - 1, ("write", "address")),
            "write": Tap(self.write_latency, ("address",)),
        }
        super().__init__(
            {
                **tap_ports(core, self.taps),
                "delta_bus": In(signed(core.delta_bits)),
                "neighbour": In(signed(core.accumulator_bits)),
                "accumulator": Out(signed(core.accumulator_bits)),
                "finished": Out(1),
                "write_enable": Out(1),
                "write_addr": Out(core.bank_address_bits),
                "write_data": Out(signed(core.network.weight_bits)),
                "saturated": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        decode, add, index = self.decode, self.add, self._index
        # By stage: whether its slot is meant for this lane.
        chosen = [Mux(decode.host, decode.lane == index, index == 0 or decode.lane >= index)]
        for stage in range(1, self.write_latency):
            chosen.append(Signal(name=f"chosen{stage}"))
            m.d.sync += chosen[stage].eq(chosen[stage - 1])

        reading = delay(m, chosen[DECODE] & decode.read, 1, "reading", reset=True)
        has_read = register(m, reading, "has_read")
        weight = register(m, or_zero(has_read, self._bank(m, reading)), "weight")
        product = self._multiply(m, weight)

        addend = or_zero(add.accumulate, self.accumulator) | or_zero(add.chain, self.neighbour)
        m.d.sync += self.accumulator.eq(or_zero(~add.update, addend + product))
        m.d.sync += self.finished.eq(chosen[ADD] & add.finish)

        new_weight, overflow = self._new_weight(m, weight, product)
        new_weight = delay(m, new_weight, self.write_latency - LIMIT, "new_weight")
        m.d.sync += self.saturated.eq(overflow & chosen[LIMIT] & self.limit.write)
        m.d.sync += self.write_enable.eq(chosen[-1] & self.before_write.write)
        m.d.comb += assign(self, write_addr=self.write.address, write_data=new_weight)
        return m

    def _bank(self, m: Module, reading: Value) -> Value:
        """In the `load` stage: the word that was read."""
        core = self._core
        word = signed(core.network.weight_bits)
        if core.single_port:
            bank = Memory(shape=word, depth=max(core.bank_depth, 2), init=[])
            m.submodules[EMPTY_BANK] = bank
            read, write = bank.read_port(), bank.write_port()
            address = Mux(self.before_write.write, self.before_write.address, self.decode.address)
            address = register(m, address, "address")
            m.d.comb += assign(read, addr=address, en=~self.write_enable)
        else:
            read, write = add_ram(m, "bank", word, core.bank_depth, self._weights)
            address = self.write_addr
            m.d.comb += assign(read, addr=self.read.address, en=reading)
        m.d.comb += assign(write, en=self.write_enable, addr=address, data=self.write_data)
        return read.data

    def _multiply(self, m: Module, weight: Value) -> Value:
        """In the `add` stage: the product."""
        core, choose = self._core, self.choose
        left, right = weight, choose.value[: core.input_bits].as_signed()
        if core.learning:
            delta = Signal.like(self.delta_bus, name="delta", reset_less=True)
            with m.If(self.load.load_delta):
                m.d.sync += delta.eq(self.delta_bus)
            left = Mux(choose.update, delta, left)
            masks = [-1 << core.network.dropped_bits(stage) for stage in core.network.matrices]
            if core.network.power_of_two_deltas:
                right = Mux(choose.update, right & select(choose.layer, masks), right)
            if core.passing_back:
                right = Mux(choose.backward, delta, right)
        return register(m, register(m, left, "left") * register(m, right, "right"), "product")

    def _new_weight(self, m: Module, weight: Value, product: Value) -> tuple[Value, Value]:
        """In the `limit` stage: the word to write, and whether it saturated."""
        core, limit, matrices = self._core, self.limit, self._core.network.matrices
        host_word = limit.value[: core.network.weight_bits].as_signed()
        if not core.learning:
            return host_word, Const(0)

        old = delay(m, weight, ADD - CHOOSE, "old")
        # In an update the product has only a delta's and an input's bits.
        change = product[: core.delta_bits + core.input_bits].as_signed()
        shift = update_shift(core)
        # A frozen layer is never updated, so it needs no alignment of its own.
        alignments = [shift - (s if s.learns else core.updated[0]).update_shift for s in matrices]
        change = select(self.add.layer, alignments, change.shift_left)
        moved = register(m, moved_weight(old, change, self.add.dither, shift), "moved")
        # A host's word joins here, where it shares the saturation's LUTs.
        moved = Mux(limit.host, host_word, moved)

        widths = [stage.weight.width for stage in matrices]
        held = {width: saturate(moved, width) for width in widths}
        return (
            select(limit.layer, widths, lambda width: held[width][0]),
            select(limit.layer, widths, lambda width: held[width][1]),
        )
