"""Takes the sample stream's beats, and works out what each one holds."""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.lanes.config import LaneConfig
from gateprop.golden.numbers.formats import index_bits
from gateprop.hdl.lib.clocked import countdown, delay, named, register
from gateprop.hdl.lib.interfaces import assign, flow


class Framer(wiring.Component):
    """Lets in up to two frames, and describes each beat `latency` clocks after it was taken.

    sample_valid, sample_ready, sample_last, learn, rate, target_source   the core's own ports
    done  in   a frame leaves its buffer
    beat  out  `is_input` and `is_target` have a bit for each value of the beat. Values past the
               frame's proper length are neither. `input_beat` and `target_beat` count the beats
               that hold any, from 0. With `last`, the other fields describe the whole frame
    """

    latency = 1

    def __init__(self, core: LaneConfig) -> None:
        self._core = core
        network, values = core.network, core.values_per_beat
        self._input_beats = core.frame_beats(targets=False)
        # The last beat of inputs has room for the first targets, unless its inputs fill it.
        self._spare = -network.signals % values
        self._target_beats = -(-(network.signals % values + network.outputs) // values)
        beat = flow(
            last=1,
            is_input=values,
            is_target=values,
            input_beat=index_bits(self._input_beats),
            target_beat=index_bits(self._target_beats),
            learning=1,
            malformed=1,
            late=1,
            decided=1,
            rate=network.rate.width - 1,
        )
        super().__init__(
            {
                "sample_valid": In(1),
                "sample_ready": Out(1),
                "sample_last": In(1),
                "learn": In(1),
                "rate": In(network.rate.width - 1),
                "target_source": In(2),
                "done": In(1),
                "beat": Out(beat),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        core, beat = self._core, self.beat
        taken = named(m, self.sample_valid & self.sample_ready, "taken")
        self._claim_buffers(m, named(m, taken & self.sample_last, "frame_ends"))

        between_frames = Signal(init=1)
        learn = Signal(reset_less=True)
        source = Signal(2, reset_less=True)
        rate = Signal.like(self.rate, name="frame_rate", reset_less=True)
        with m.If(taken):
            m.d.sync += between_frames.eq(self.sample_last)
            with m.If(between_frames):
                m.d.sync += [learn.eq(self.learn & core.learning), rate.eq(self.rate)]
                m.d.sync += source.eq(self.target_source)

        m.d.comb += assign(
            beat,
            valid=delay(m, taken, self.latency, "taken", reset=True),
            last=register(m, self.sample_last, "is_last"),
            late=source == 1,
            decided=source[1],
            rate=rate,
        )
        with_targets = Const(0) if core.network.reconstruct else learn & (source == 0)
        ends_here = self._count_beats(m, with_targets)
        m.d.comb += assign(beat, learning=learn & ends_here, malformed=~ends_here)
        return m

    def _claim_buffers(self, m: Module, frame_ends: Value) -> None:
        one_claimed = Signal()
        both_claimed = Signal()
        released = delay(m, self.done, 1, "released", reset=True)
        with m.If(frame_ends & ~released):
            m.d.sync += [one_claimed.eq(1), both_claimed.eq(one_claimed)]
        with m.Elif(released & ~frame_ends):
            m.d.sync += [one_claimed.eq(both_claimed), both_claimed.eq(0)]
        m.d.comb += self.sample_ready.eq(~both_claimed)

    def _count_beats(self, m: Module, with_targets: Value) -> Value:
        """Says what the beat's values are. Returns whether a well-formed frame ends with it."""
        beat, values, outputs = self.beat, self._core.values_per_beat, self._core.network.outputs
        # When neither of these is set, the frame has passed its proper length.
        on_inputs = Signal(init=1)
        on_targets = Signal()
        inputs_left = countdown(self._input_beats, "input_beats_left", self._input_beats - 2)
        last_input = named(m, on_inputs & inputs_left[-1], "last_input")
        last_target = named(m, beat.target_beat == self._target_beats - 1, "last_target")
        shares = last_input & with_targets if self._spare else Const(0)
        has_targets = on_targets | shares

        with m.If(beat.valid):
            m.d.sync += inputs_left.eq(inputs_left - 1)
            m.d.sync += beat.input_beat.eq(beat.input_beat + 1)
            m.d.sync += beat.target_beat.eq(beat.target_beat + has_targets)
            with m.If(last_input):
                m.d.sync += [on_inputs.eq(0), on_targets.eq(with_targets)]
            with m.If(has_targets & last_target):
                m.d.sync += on_targets.eq(0)
        with m.If(beat.valid & beat.last):
            counters = (inputs_left, beat.input_beat, beat.target_beat, on_inputs, on_targets)
            m.d.sync += [counter.eq(counter.init) for counter in counters]

        last_inputs = values - self._spare
        last_targets = (last_inputs + outputs - 1) % values + 1
        is_input = [on_inputs & (~last_input | (k < last_inputs)) for k in range(values)]
        is_target = [
            has_targets & ~is_input[k] & (~last_target | (k < last_targets)) for k in range(values)
        ]
        m.d.comb += beat.is_input.eq(Cat(flag & beat.valid for flag in is_input))
        m.d.comb += beat.is_target.eq(Cat(flag & beat.valid for flag in is_target))
        return named(m, Mux(with_targets, has_targets & last_target, last_input), "ends_here")
