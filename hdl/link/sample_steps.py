"""The states that send a frame's sample through the core, and put its answer into the reply."""

import contextlib
from collections.abc import Iterator

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring

from gateprop.golden.bench.actions import TargetSource
from gateprop.hdl.link.protocol import RUN_VALUE_BITS, RUN_ZERO_BITS, LinkConfig, SampleFlag
from gateprop.hdl.link.steps import Steps, byte_mask


def flag(command: Value, which: SampleFlag) -> Value:
    return command[which.bit_length() - 1]


def add_sample_steps(
    m: Module, steps: Steps, link: LinkConfig, core: wiring.PureInterface, command: Value
) -> None:
    """From RATE to RESULT. Values are shifted into `sample_data` until they make a whole beat.

    A whole beat is held back until another value comes, so that the last can be marked.
    """
    word, bits, per_beat = steps.word, link.core.value_bits, link.core.sample_values
    zeros = Signal(RUN_ZERO_BITS, reset_less=True)
    values = Signal(RUN_VALUE_BITS, reset_less=True)
    gathered = Signal(range(per_beat))  # Values of a beat that is not yet whole.
    holding = Signal()
    narrow = flag(command, SampleFlag.NARROW)

    def gather(value: Value) -> None:
        whole = gathered == per_beat - 1
        m.d.sync += core.sample_data.eq(Cat(core.sample_data[bits:], value[:bits]))
        m.d.sync += [gathered.eq(Mux(whole, 0, gathered + 1)), holding.eq(whole)]

    @contextlib.contextmanager
    def passing_on(value: Value) -> Iterator[None]:
        m.d.comb += core.sample_valid.eq(holding)
        with m.If(core.sample_ready | ~holding):
            gather(value)
            yield

    with steps.taking("RATE"):
        m.d.sync += [core.rate.eq(word), core.learn.eq(flag(command, SampleFlag.LEARN))]
        if link.core.has_target_stream:
            decided = flag(command, SampleFlag.DECIDED)
            m.d.sync += core.target_source.eq(Mux(decided, TargetSource.DECIDED, 0))
        steps.want(byte_mask(1))
        steps.go("RUN")
    with steps.taking("RUN", if_short="LAST"):
        m.d.sync += Cat(values, zeros).eq(word)
        steps.go("ZEROS")
    with steps.during("ZEROS"):
        with m.If(zeros.any()):
            with passing_on(Const(0, bits)):
                m.d.sync += zeros.eq(zeros - 1)
        with m.Elif(values.any()):
            steps.want(Mux(narrow, byte_mask(1), byte_mask(link.value_bytes)))
            steps.go("VALUE")
        with m.Else():
            steps.want(byte_mask(1))
            steps.go("RUN")
    with steps.taking("VALUE", if_short="LAST"):
        with passing_on(Mux(narrow, Cat(word[:8], word[:8] == 0), word)):
            m.d.sync += values.eq(values - 1)
            steps.go("ZEROS")
    with steps.during("LAST"):
        m.d.comb += [core.sample_valid.eq(holding), core.sample_last.eq(1)]
        with m.If(gathered.any()):
            gather(Const(0, bits))
        with m.Elif(~holding):
            steps.go("MALFORMED")
        with m.Elif(core.sample_ready):
            m.d.sync += holding.eq(0)
            steps.go("RESULT")


def add_result_steps(
    m: Module, steps: Steps, link: LinkConfig, core: wiring.PureInterface, command: Value
) -> tuple[Value, Value]:
    """From RESULT to SKIP. Returns two flags: the reply is taking an answer; a mistake was made."""
    answering, mistaken = Signal(), Signal()
    m.d.sync += mistaken.eq(0)
    with steps.during("RESULT"), m.If(core.result_valid):
        with m.If(flag(command, SampleFlag.ANSWER)):
            m.d.sync += answering.eq(1)
            steps.go("OUTPUTS")
        with m.Else():
            steps.go("TAKE")
    with steps.saying("OUTPUTS", core.result_data.as_unsigned(), link.beat_bytes):
        with m.If(core.result_last):
            steps.go("VERDICT")
        with m.Else():
            steps.go("TAKE")
    with steps.saying("VERDICT", getattr(core, link.verdict.name), link.verdict_bytes):
        steps.go("TAKE")
    with steps.during("TAKE"):
        m.d.comb += core.result_ready.eq(1)
        m.d.sync += answering.eq(0)
        with m.If(~core.result_last):
            steps.go("RESULT")
        with m.Elif(core.result_error):
            steps.go("MALFORMED")
        with m.Else():
            m.d.sync += mistaken.eq(core.result_mistake)
            steps.go("SKIP")
    return answering, mistaken
