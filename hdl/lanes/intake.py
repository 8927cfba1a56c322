"""Takes in the next sample while the lanes work on this one, and leaves out its zeros."""

from amaranth.hdl import Array, Cat, Module, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.lanes.config import CoreConfig
from gateprop.golden.numbers.formats import index_bits
from gateprop.hdl.lib.clocked import countdown, register
from gateprop.hdl.lib.ram import add_ram


def entry_layout(core: CoreConfig) -> data.StructLayout:
    """One input that the lanes must visit."""
    network = core.network
    return data.StructLayout(
        {"row": index_bits(network.inputs + 1), "value": signed(network.sample_bits)}
    )


def frame_layout(core: CoreConfig) -> data.StructLayout:
    network = core.network
    return data.StructLayout(
        {
            "entries": index_bits(network.inputs + 1),
            "learning": 1,
            "malformed": 1,
            "rate": network.rate.width - 1,
        }
    )


class Intake(wiring.Component):
    """Two buffers, used in turn. A frame is `waiting` two clocks after its last beat.

    `frame`, entries and targets are those of the oldest frame, until `done` ends it. The two
    read ports answer one clock after their enable.
    """

    def __init__(self, core: CoreConfig) -> None:
        self._core = core
        network = core.network
        super().__init__(
            {
                "valid": In(1),
                "ready": Out(1),
                "data": In(signed(network.sample_bits)),
                "last": In(1),
                "learn": In(1),
                "rate": In(network.rate.width - 1),
                "waiting": Out(1),
                "frame": Out(frame_layout(core)),
                "done": In(1),
                "entry_enable": In(1),
                "entry_index": In(index_bits(network.inputs)),
                "entry": Out(entry_layout(core)),
                "target_enable": In(1),
                "target_index": In(index_bits(network.outputs)),
                "target": Out(signed(network.sample_bits)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        core, network = self._core, self._core.network
        # Which buffer.
        filling = Signal()
        reading = Signal()
        filled = Signal(2)
        frames = [Signal(frame_layout(core), name=f"frame{n}", reset_less=True) for n in range(2)]
        m.d.comb += self.waiting.eq(filled.bit_select(reading, 1))
        m.d.comb += self.frame.eq(Array(frames)[reading])

        taken = self.valid & self.ready
        # `claimed` counts frames, one bit for each.
        claimed = Signal(2)
        released = Signal()
        m.d.comb += self.ready.eq(~claimed[1])
        m.d.sync += released.eq(self.done)
        with m.If(taken & self.last & ~released):
            m.d.sync += claimed.eq(Cat(1, claimed[0]))
        with m.Elif(released & ~(taken & self.last)):
            m.d.sync += claimed.eq(claimed[1])
        with m.If(self.done):
            m.d.sync += [reading.eq(~reading), filled.bit_select(reading, 1).eq(0)]

        # From here on, everything works on the beat that was taken in the clock before.
        beat = Signal()
        first = Signal(init=1)
        learn = Signal(reset_less=True)
        rate = Signal.like(self.rate, reset_less=True)
        value, last = register(m, self.data, "value"), register(m, self.last, "is_last")
        wanted = register(m, self.data.any() | (not core.skip_zeros), "wanted")
        m.d.sync += beat.eq(taken)
        with m.If(taken):
            m.d.sync += first.eq(self.last)
            with m.If(first):
                m.d.sync += [learn.eq(self.learn & core.learning), rate.eq(self.rate)]

        row = Signal(index_bits(network.inputs + 1), init=1)
        entries = Signal.like(frames[0].entries, name="entries", reset_less=False)
        target = Signal.like(self.target_index, name="target_count")
        # Neither: the frame is too long.
        on_inputs = Signal(init=1)
        on_targets = Signal()
        inputs_left = countdown(network.inputs, "inputs_left", network.inputs - 2)
        last_input, last_target = on_inputs & inputs_left[-1], target == network.outputs - 1
        keep = beat & on_inputs & wanted
        with m.If(beat):
            m.d.sync += [row.eq(row + 1), inputs_left.eq(inputs_left - 1)]
            m.d.sync += [entries.eq(entries + keep), target.eq(target + on_targets)]
            with m.If(last_input):
                m.d.sync += [on_inputs.eq(0), on_targets.eq(learn)]
            with m.Elif(last_target):
                m.d.sync += on_targets.eq(0)
        with m.If(beat & last):
            counters = (row, inputs_left, entries, target, on_inputs, on_targets)
            m.d.sync += [counter.eq(counter.init) for counter in counters]
            m.d.sync += [filling.eq(~filling), filled.bit_select(filling, 1).eq(1)]
            learning = on_targets & last_target
            for index, frame in enumerate(frames):
                with m.If(filling == index):
                    m.d.sync += [
                        frame.entries.eq(entries + keep),
                        frame.learning.eq(learning),
                        frame.malformed.eq(~learning & ~(last_input & ~learn)),
                        frame.rate.eq(rate),
                    ]

        read, write = add_ram(m, "inputs", entry_layout(core).size, 2 * network.inputs)
        m.d.comb += [
            write.en.eq(keep),
            write.addr.eq(Cat(filling, entries)),
            write.data.eq(Cat(row, value)),
            read.en.eq(self.entry_enable),
            read.addr.eq(Cat(reading, self.entry_index)),
            self.entry.eq(read.data),
        ]
        if core.learning:
            read, write = add_ram(m, "targets", signed(network.sample_bits), 2 * network.outputs)
            m.d.comb += [
                write.en.eq(beat & on_targets),
                write.addr.eq(Cat(filling, target)),
                write.data.eq(value),
                read.en.eq(self.target_enable),
                read.addr.eq(Cat(reading, self.target_index)),
                self.target.eq(read.data),
            ]
        return m
