"""What lies behind the AXI4-Lite port: control, counters, and the way to the core's host port."""

from amaranth.hdl import Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.numbers.formats import index_bits
from gateprop.hdl.bus.axi_lite import access_signature
from gateprop.hdl.bus.axi_map import REGISTER_MEANINGS, WORD_BITS, AxiMap, Register
from gateprop.hdl.lib.clocked import register
from gateprop.hdl.lib.rounding import saturate
from gateprop.hdl.lib.selection import or_zero


class Registers(wiring.Component):
    """An access that cannot be carried out exactly is refused, and changes nothing."""

    def __init__(self, layout: AxiMap, rate: int) -> None:
        self._layout = layout
        core = layout.core
        super().__init__(
            {
                "access": In(access_signature(layout)),
                "learn": Out(1),
                "rate": Out(core.network.rate.width - 1, init=rate),
                "host_valid": Out(1),
                "host_ready": In(1),
                "host_write": Out(1),
                "host_addr": Out(core.host_address_bits),
                "host_wdata": Out(WORD_BITS),
                "host_rvalid": In(1),
                "host_rdata": In(WORD_BITS),
                # What to add to each counter.
                "samples": In(1),
                "mistakes": In(1),
                "bad_frames": In(1),
                "saturations": In(index_bits(core.most_saturations + 2)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        access, core = self.access, self._layout.core
        at = {r: register(m, access.address == r.value, f"at_{r.name.lower()}") for r in Register}
        at_weight = register(m, self._is_weight(), "at_weight")
        allowed = Mux(access.write, self._may_write(m, at, at_weight), _any(at, "R") | at_weight)

        # An update ends after its sample's result. The host port waits for that, so passing
        # through it makes the count of saturations whole, both to read and to clear.
        in_core = at_weight | at[Register.SEED] | at[Register.STEP]
        through_host = in_core | at[Register.SATURATIONS] | at[Register.CLEAR]
        state_address = Mux(at[Register.STEP], core.step_address, core.seed_address)
        weight_address = access.address[2:][: core.host_address_bits - 1]
        m.d.sync += [
            self.host_addr.eq(Mux(at_weight, weight_address, state_address)),
            self.host_write.eq(access.write & in_core),
        ]
        m.d.comb += self.host_wdata.eq(access.wdata)
        with m.If(access.start):
            m.d.sync += [self.host_valid.eq(allowed & through_host), access.refused.eq(~allowed)]
        with m.Elif(self.host_ready):
            m.d.sync += self.host_valid.eq(0)
        answered = self.host_rvalid | (self.host_ready & self.host_write)
        m.d.sync += access.done.eq(answered | (access.start & ~(allowed & through_host)))

        written = access.done & access.write & ~access.refused
        with m.If(written & at[Register.LEARN]):
            m.d.sync += self.learn.eq(access.wdata[0])
        with m.If(written & at[Register.RATE]):
            m.d.sync += self.rate.eq(access.wdata[: len(self.rate)])

        values = self._counters(m, clear=written & at[Register.CLEAR])
        values |= {Register.LEARN: self.learn, Register.RATE: self.rate}
        values[Register.ID] = Const(self._layout.identity)
        rdata = or_zero(in_core & self.host_rvalid, self.host_rdata)
        for place, value in values.items():
            rdata |= or_zero(at[place], value)
        m.d.sync += access.rdata.eq(rdata)
        return m

    def _is_weight(self) -> Value:
        """Whether the address is in the weights' window, and within a lane's bank there."""
        core, address = self._layout.core, self.access.address
        word = address[2:-1]
        lane, row = word[core.bank_address_bits :], word[: core.bank_address_bits]
        return address[-1] & (lane < core.bank_count) & (row < core.bank_depth)

    def _may_write(self, m: Module, at: dict[Register, Value], at_weight: Value) -> Value:
        core, word = self._layout.core, self.access.wdata
        limits = {
            "learn": (at[Register.LEARN], word[int(core.learning) :].any()),
            "rate": (at[Register.RATE], word[len(self.rate) :].any()),
            "weight": (at_weight, saturate(word.as_signed(), core.network.weight_bits)[1]),
        }
        allowed = self.access.whole_word & (_any(at, "W") | at_weight)
        for name, (chosen, too_wide) in limits.items():
            allowed &= ~(chosen & register(m, too_wide, f"too_wide_for_{name}"))
        return allowed

    def _counters(self, m: Module, clear: Value) -> dict[Register, Value]:
        increments = {
            Register.SAMPLES: self.samples,
            Register.MISTAKES: self.mistakes,
            Register.SATURATIONS: self.saturations,
            Register.BAD_FRAMES: self.bad_frames,
        }
        counters = {}
        for place, increment in increments.items():
            count = counters[place] = Signal(WORD_BITS, name=f"{place.name.lower()}_count")
            m.d.sync += count.eq(or_zero(~clear, count + increment))
        return counters


def _any(at: dict[Register, Value], permission: str) -> Value:
    """Whether the address is that of a register which has `permission`, R or W."""
    found: Value = Const(0)
    for place, (permissions, _) in REGISTER_MEANINGS.items():
        if permission in permissions:
            found |= at[place]
    return found
