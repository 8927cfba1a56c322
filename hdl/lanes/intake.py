"""Takes in the next sample while the lanes work on this one.

sample ports -> Framer ----------+-> InputList, or WindowRing with a delay line -> entry
             -> BeatWords (x2) --+-> TargetStore --------------------------------> target
"""

from types import SimpleNamespace
from typing import Any

from amaranth.hdl import Array, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from gateprop.golden.lanes.config import LaneConfig
from gateprop.golden.network.front_end import Scaling
from gateprop.golden.numbers.formats import Format
from gateprop.hdl.lanes import links
from gateprop.hdl.lanes.beat_words import BeatWords
from gateprop.hdl.lanes.framer import Framer
from gateprop.hdl.lanes.input_list import InputList
from gateprop.hdl.lanes.target_store import TargetStore
from gateprop.hdl.lanes.window_ring import WindowRing
from gateprop.hdl.lib.clocked import named
from gateprop.hdl.lib.interfaces import assign, delayed, fields, pass_through
from gateprop.hdl.lib.selection import or_zero


class Intake(wiring.Component):
    """Two buffers, used in turn.

    sample_valid, sample_ready, sample_data, sample_last, learn, rate, target_source
                 the core's own ports
    frame        out  the oldest sample, from `latency` clocks after its last beat
    progress     in   its `done` ends that sample
    entry        in   looks up that sample's inputs
    target       in   looks up its targets
    saturated    out  how many values of a beat did not fit, `saturation_latency` after it
    """

    def __init__(self, core: LaneConfig) -> None:
        self._core = core
        network = core.network
        self._inputs = _beat_words(core, network.input, network.front_end.inputs)
        self._store = WindowRing(core) if core.has_delay_line else InputList(core)
        self.saturation_latency = self._inputs.latency + 1
        self.latency = self._inputs.latency + self._store.latency + 1
        super().__init__(
            {
                "sample_valid": In(1),
                "sample_ready": Out(1),
                "sample_data": In(core.values_per_beat * core.value_bits),
                "sample_last": In(1),
                "learn": In(1),
                "rate": In(network.rate.width - 1),
                "target_source": In(2),
                "frame": Out(links.frame(core)),
                "progress": In(links.progress()),
                "entry": In(links.entry_lookup(core)),
                "target": In(links.target_lookup(core)),
                "saturated": Out(range(core.values_per_beat + 1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        core = self._core
        m.submodules.framer = framer = Framer(core)
        m.submodules.input_words = inputs = self._inputs
        pass_through(m, self, framer)
        m.d.comb += framer.done.eq(self.progress.done)
        m.d.comb += assign(
            inputs, data=self.sample_data, beat=framer.beat.input_beat, used=framer.beat.is_input
        )

        # From here on, each beat's description keeps pace with its words.
        beat = delayed(m, inputs.latency - framer.latency, "beat", **fields(framer.beat))
        beat.ends = named(m, beat.valid & beat.last, "frame_ends")
        beat.is_input = or_zero(beat.valid, beat.is_input)
        self._keep_inputs(m, beat)
        self._keep_frames(m, beat)

        m.d.comb += self.saturated.eq(inputs.saturations)
        if core.network.reconstruct and core.has_errors:
            self._keep_inputs_as_targets(m, beat)
        elif core.learning:
            targets = self._keep_targets(m, framer.beat, beat)
            m.d.comb += self.saturated.eq(inputs.saturations + targets.saturations)
        return m

    def _keep_inputs(self, m: Module, beat: SimpleNamespace) -> None:
        m.submodules.inputs = store = self._store
        connect(m, flipped(self.entry), store.entry)
        if isinstance(store, WindowRing):
            self._fill_ring(m, store, beat)
            m.d.comb += self.frame.entries.eq(self._core.network.inputs)
            return
        kept = beat.is_input & self._inputs.nonzero if self._core.skip_zeros else beat.is_input
        m.d.comb += _copy(store.words, self._inputs.words)
        m.d.comb += assign(
            store, kept=kept, beat=beat.input_beat, ends=beat.ends, done=self.progress.done
        )
        m.d.comb += self.frame.entries.eq(store.entries)

    def _fill_ring(self, m: Module, ring: WindowRing, beat: SimpleNamespace) -> None:
        m.d.comb += assign(
            ring,
            word=self._inputs.words[0],
            write=beat.is_input,
            signal=beat.input_beat,
            accept=beat.ends & ~beat.malformed,
            move=self.progress.done & ~self.frame.malformed,
            bad=self.frame.malformed,
        )

    def _keep_targets(self, m: Module, early: Any, beat: SimpleNamespace) -> BeatWords:
        core, network = self._core, self._core.network
        first = network.signals % core.values_per_beat
        scalings = network.front_end.targets
        # The places before the first target hold inputs, so any scaling will do for them.
        words = _beat_words(core, network.layers[-1].output, scalings[:1] * first + scalings)
        m.submodules.target_words = words
        m.d.comb += assign(words, data=self.sample_data, beat=early.target_beat)
        m.d.comb += words.used.eq(early.is_target)
        store = self._add_target_store(m, words, first, beat.ends)
        m.d.comb += assign(store, write=beat.valid & beat.is_target.any(), beat=beat.target_beat)
        return words

    def _keep_inputs_as_targets(self, m: Module, beat: SimpleNamespace) -> None:
        """A second copy, since targets are read while the lanes may still be reading inputs."""
        if self._core.has_delay_line:
            m.submodules.targets = ring = WindowRing(self._core)
            self._fill_ring(m, ring, beat)
            m.d.comb += assign(ring.entry, enable=self.target.enable, index=self.target.index)
            m.d.comb += self.target.value.eq(ring.entry.value)
        else:
            store = self._add_target_store(m, self._inputs, 0, beat.ends)
            m.d.comb += assign(store, write=beat.is_input.any(), beat=beat.input_beat)

    def _add_target_store(
        self, m: Module, source: BeatWords, first: int, ends: Value
    ) -> TargetStore:
        m.submodules.targets = store = TargetStore(self._core, len(source.words[0]), first)
        connect(m, flipped(self.target), store.target)
        m.d.comb += _copy(store.words, source.words)
        m.d.comb += assign(store, ends=ends, done=self.progress.done)
        return store

    def _keep_frames(self, m: Module, beat: SimpleNamespace) -> None:
        """Holds what is known of each buffer's frame, and shows the older one's."""
        # Which of the two buffers is being filled, and which read.
        filling = Signal()
        reading = Signal()
        m.d.sync += [filling.eq(filling ^ beat.ends), reading.eq(reading ^ self.progress.done)]

        for field in ("learning", "malformed", "late", "decided", "rate"):
            shown = getattr(self.frame, field)
            held = [Signal.like(shown, name=f"frame{n}_{field}", reset_less=True) for n in (0, 1)]
            with m.If(beat.ends):
                m.d.sync += Array(held)[filling].eq(getattr(beat, field))
            m.d.comb += shown.eq(Array(held)[reading])

        stored = delayed(m, self._store.latency, "stored", valid=beat.ends, buffer=filling)
        full = Array(Signal(name=f"frame{n}_full") for n in (0, 1))
        with m.If(self.progress.done):
            m.d.sync += full[reading].eq(0)
        with m.If(stored.valid):
            m.d.sync += full[stored.buffer].eq(1)
        m.d.comb += self.frame.valid.eq(full[reading])


def _beat_words(core: LaneConfig, fmt: Format, scalings: tuple[Scaling, ...]) -> BeatWords:
    codes = bool(core.network.front_end.inputs)
    return BeatWords(fmt, scalings, core.value_bits, core.values_per_beat, codes=codes)


def _copy(sinks: list[Value], sources: list[Value]) -> list[Any]:
    return [sink.eq(source) for sink, source in zip(sinks, sources, strict=True)]
