"""What lies behind a bus's addresses: settings, counters, and the ways to the core."""

from amaranth.hdl import Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.numbers.formats import index_bits
from gateprop.hdl.bus.inlet import WRITTEN
from gateprop.hdl.bus.register_map import Register, RegisterMap
from gateprop.hdl.bus.word_layout import WORD_BITS
from gateprop.hdl.lib.clocked import register
from gateprop.hdl.lib.rounding import saturate
from gateprop.hdl.lib.selection import or_zero

_COUNTERS = (Register.SAMPLES, Register.MISTAKES, Register.SATURATIONS, Register.BAD_FRAMES)
_SAMPLE = (Register.SAMPLE, Register.SAMPLE_LAST)
_TARGET = (Register.TARGET, Register.TARGET_SKIP)


def access_signature(layout: RegisterMap) -> wiring.Signature:
    """`start` lasts a clock; the rest holds from a clock before it until the answer, `done`."""
    return wiring.Signature(
        {
            "start": Out(1),
            "write": Out(1),
            "address": Out(layout.address_bits),
            "wdata": Out(WORD_BITS),
            "whole_word": Out(1),  # Every byte strobe was set.
            "done": In(1),
            "refused": In(1),
            "rdata": In(WORD_BITS),
        }
    )


class Registers(wiring.Component):
    """The registers. An access that cannot be carried out exactly is refused, and changes nothing.

    One that needs the core waits for it, but only for the layout's `patience`: a bus never hangs.
    """

    def __init__(self, layout: RegisterMap, rate: int) -> None:
        """`rate` is the raw learning rate after reset."""
        self._layout = layout
        core = layout.core
        super().__init__(
            {
                "access": In(access_signature(layout)),
                # Settings.
                "learn": Out(1),
                "rate": Out(layout.ports["rate"].width, init=rate),
                "by_registers": Out(1, init=not layout.has_streams),
                "target_source": Out(2),
                "error_output": Out(index_bits(core.network.outputs)),
                # The ways to and from the core.
                "sample": Out(WRITTEN),
                "target": Out(WRITTEN),
                "result": In(stream.Signature(WORD_BITS)),
                "error": In(WORD_BITS),  # Of the output `error_output`.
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
                "saturations": In(
                    range(core.most_saturations + layout.frame_slots(targets=True) * 2)
                ),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        access, layout = self.access, self._layout
        at: dict[Register, Value] = dict.fromkeys(Register, Const(0))
        for place in layout.registers:
            at[place] = register(m, access.address == place.value, f"at_{place.name.lower()}")
        at_weight = register(m, self._is_weight(), "at_weight")
        in_state = at_weight | at[Register.SEED] | at[Register.STEP]
        through_host = in_state
        if layout.counters_wait:
            through_host |= at[Register.SATURATIONS] | at[Register.CLEAR]
        through_streams = _any(at, *_SAMPLE, *_TARGET, Register.RESULT)

        allowed = Signal()
        may_read = _any(at, *self._with_access("R")) | at_weight
        m.d.comb += allowed.eq(
            Mux(access.write, self._may_write(m, at, at_weight), may_read)
            & (self.by_registers | ~through_streams)
        )
        waiting = Signal()  # For the core.
        answered = Signal()
        m.d.comb += answered.eq(
            self._use_host_port(m, at, at_weight, in_state) | self._pass(m, at, waiting)
        )

        waited = Signal(range(layout.patience + 1))
        m.d.sync += waited.eq(or_zero(waiting, waited + 1))
        is_served = through_host & (self.host_ready | ~self.host_valid)
        m.d.sync += access.done.eq(0)
        with m.If(access.start):
            needs_core = allowed & (through_host | through_streams)
            m.d.sync += [waiting.eq(needs_core), self.host_valid.eq(allowed & through_host)]
            m.d.sync += [access.done.eq(~needs_core), access.refused.eq(~allowed)]
        with m.Elif(waiting & (answered | (waited[-1] & ~is_served))):
            m.d.sync += [waiting.eq(0), self.host_valid.eq(0)]
            m.d.sync += [access.done.eq(1), access.refused.eq(~answered)]
        with m.Elif(self.host_ready):
            m.d.sync += self.host_valid.eq(0)

        written = Signal()
        m.d.comb += written.eq(access.done & access.write & ~access.refused)
        for place, setting in self._settings().items():
            with m.If(written & at[place]):
                m.d.sync += setting.eq(access.wdata)
        rdata = or_zero(in_state & self.host_rvalid, self.host_rdata)
        for place, value in self._readings(m, clear=written & at[Register.CLEAR]).items():
            if place in layout.registers:
                rdata |= or_zero(at[place], value)
        m.d.sync += access.rdata.eq(rdata)
        return m

    def _with_access(self, letter: str) -> list[Register]:
        return [place for place, (access, _) in self._layout.registers.items() if letter in access]

    def _settings(self) -> dict[Register, Signal]:
        settings = {
            Register.LEARN: self.learn,
            Register.RATE: self.rate,
            Register.BY_REGISTERS: self.by_registers,
            Register.TARGET_SOURCE: self.target_source,
            Register.ERROR: self.error_output,
        }
        return {place: each for place, each in settings.items() if place in self._layout.registers}

    def _is_weight(self) -> Value:
        """Whether the address is in the weights' window, and within a bank there."""
        core, address = self._layout.core, self.access.address
        word = address[2:-1]
        bank, row = word[core.bank_address_bits :], word[: core.bank_address_bits]
        return address[-1] & (bank < core.bank_count) & (row < core.bank_depth)

    def _may_write(self, m: Module, at: dict[Register, Value], at_weight: Value) -> Value:
        core, word = self._layout.core, self.access.wdata
        unfit = {place: word[len(setting) :].any() for place, setting in self._settings().items()}
        unfit[Register.LEARN] = word[int(core.learning) :].any()
        if Register.ERROR in unfit:
            unfit[Register.ERROR] |= word[: len(self.error_output)] >= core.network.outputs
        allowed = self.access.whole_word & (_any(at, *self._with_access("W")) | at_weight)
        for place, is_unfit in unfit.items():
            allowed &= ~(at[place] & register(m, is_unfit, f"unfit_for_{place.name.lower()}"))
        too_wide = saturate(word.as_signed(), core.network.weight_bits)[1]
        return allowed & ~(at_weight & register(m, too_wide, "unfit_for_weight"))

    def _use_host_port(
        self, m: Module, at: dict[Register, Value], at_weight: Value, in_state: Value
    ) -> Value:
        """Returns whether the core has just answered. A counter's access reads the seed."""
        access, core = self.access, self._layout.core
        state_address = Mux(at[Register.STEP], core.step_address, core.seed_address)
        weight_address = access.address[2:][: core.host_address_bits - 1]
        m.d.sync += [
            self.host_addr.eq(Mux(at_weight, weight_address, state_address)),
            self.host_write.eq(access.write & in_state),
        ]
        m.d.comb += self.host_wdata.eq(access.wdata)
        return self.host_rvalid | (self.host_valid & self.host_ready & self.host_write)

    def _pass(self, m: Module, at: dict[Register, Value], waiting: Value) -> Value:
        """Hands a value to an inlet, or takes a result's word. Returns whether one just passed."""
        m.d.comb += self.result.ready.eq(waiting & at[Register.RESULT])
        passed = self.result.valid & self.result.ready
        for inlet, (plain, flagged) in ((self.sample, _SAMPLE), (self.target, _TARGET)):
            m.d.comb += [
                inlet.valid.eq(waiting & (at[plain] | at[flagged])),
                inlet.payload.value.eq(self.access.wdata),
                inlet.payload.flag.eq(at[flagged]),
            ]
            passed |= inlet.valid & inlet.ready
        return passed

    def _readings(self, m: Module, clear: Value) -> dict[Register, Value]:
        readings: dict[Register, Value] = {
            **self._settings(),
            Register.ID: Const(self._layout.core.identity),
            Register.RESULT_VALID: self.result.valid,
            Register.RESULT: or_zero(self.result.valid, self.result.payload),
            Register.ERROR: self.error,
        }
        for place in _COUNTERS:
            name = place.name.lower()
            count = readings[place] = Signal(WORD_BITS, name=f"{name}_count")
            m.d.sync += count.eq(or_zero(~clear, count + getattr(self, name)))
        return readings


def _any(at: dict[Register, Value], *places: Register) -> Value:
    found: Value = Const(0)
    for place in places:
        found |= at[place]
    return found
