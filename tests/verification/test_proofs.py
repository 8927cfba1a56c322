"""Each property is proved, and then refuted once a fault is planted."""

import dataclasses

from amaranth.hdl import Assert, Cat, Module, ResetSignal, Signal, signed
from amaranth.lib.fifo import SyncFIFO, SyncFIFOBuffered
from amaranth.lib.wiring import In

from gateprop.golden.choose_core import choose_core
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.lanes.schedule import Schedule
from gateprop.golden.network.shape import Activation
from gateprop.golden.numbers.formats import Format
from gateprop.golden.pipelined.config import PipelinedConfig
from gateprop.golden.pipelined.schedule import Schedule as PipelineSchedule
from gateprop.hdl.build_core import build_core
from gateprop.hdl.lanes import result_queue
from gateprop.hdl.lib.clocked import register
from gateprop.hdl.lib.rounding import floor_shift, round_shift, saturate
from gateprop.hdl.pipelined import core as pipelined_core
from tests.designs import make_network
from tests.verification.formal import holds

WIDTHS = (2, 7, 18, 63)


def narrow_core(*shape, lanes, bits=2, **options):
    """Word widths do not change the control logic, and narrow words keep a proof short."""
    word = Format(bits, bits - 2)
    linear = {"hidden": Activation.LINEAR, "output": Activation.LINEAR}
    network = make_network(*shape, weight=word, value=word, delta=word, **linear)
    return LaneArchitecture(network, lanes, **options)


def narrow_pipeline(*shape, bits=2, **options):
    return choose_core(narrow_core(*shape, lanes=1, bits=bits).network, **options)


def around(config):
    """A module that holds the core, the core, and its inputs."""
    m = Module()
    core = m.submodules.core = build_core(config)
    members = core.signature.members.items()
    return m, core, [getattr(core, name) for name, port in members if port.flow == In]


def rounding_is_right(round_=round_shift, floor=floor_shift):
    m, inputs = Module(), [Signal(signed(width), name=f"x{width}") for width in WIDTHS]
    for x in inputs:
        for shift in {1, len(x) // 2, len(x) - 1, len(x), len(x) + 2}:
            half = 1 << (shift - 1)
            lost, dropped = (x - f(x, shift).shift_left(shift) for f in (round_, floor))
            m.d.comb += Assert((lost >= -half) & (lost < half))  # Nearest, and a tie goes up.
            m.d.comb += Assert((dropped >= 0) & (dropped < 2 * half))
        for shift in (0, 3):
            m.d.comb += Assert((round_(x, -shift) == x << shift) & (floor(x, -shift) == x << shift))
    return holds(m, inputs)


def test_rounding_is_right_for_every_input():
    assert rounding_is_right() is True


def test_ties_that_go_down_are_refuted():
    assert rounding_is_right(lambda x, shift: -round_shift(-x, shift)) is False


def saturation_is_right(saturate=saturate):
    m, inputs = Module(), [Signal(signed(width), name=f"x{width}") for width in WIDTHS]
    for x in inputs:
        for fmt in (Format(width, 0) for width in (2, 6, 7, 16, 32)):
            held, hit = saturate(x, fmt.width)
            with m.If(x > fmt.highest):
                m.d.comb += Assert((held == fmt.highest) & hit)
            with m.Elif(x < fmt.lowest):
                m.d.comb += Assert((held == fmt.lowest) & hit)
            with m.Else():
                m.d.comb += Assert((held == x) & ~hit)
    return holds(m, inputs)


def test_saturation_is_right_for_every_input():
    assert saturation_is_right() is True


def test_saturation_that_overlooks_one_high_bit_is_refuted():
    def overlooking(x, width):
        return saturate(Cat(x[:-2], x[-1]).as_signed() if len(x) == 63 else x, width)

    assert saturation_is_right(overlooking) is False


def sums_fit(config, bits):
    """Whether the same core, with room to spare in its accumulators, ever needs over `bits`."""
    roomy = dataclasses.replace(config)
    vars(roomy)["accumulator_bits"] = config.accumulator_bits + 2
    m, core, inputs = around(roomy)
    for lane in range(config.lanes):
        total = core.probes[f"lane{lane}_accumulator"]
        m.d.sync += Assert((total >= -(1 << (bits - 1))) & (total < 1 << (bits - 1)))
    return holds(m, inputs)


def test_the_accumulator_cannot_overflow():
    config = narrow_core(2, 2, 2, lanes=2)
    assert sums_fit(config, config.accumulator_bits) is True


def test_an_accumulator_that_is_one_bit_short_is_refuted():
    config = narrow_core(2, 1, lanes=1, learning=False)
    assert sums_fit(config, config.accumulator_bits - 1) is False


def results_hold_while_stalled(config):
    m, core, inputs = around(config)
    names = [name for name in core.signature.members if name.startswith("result_")]
    shown = Cat(getattr(core, name) for name in names if name != "result_ready")
    stalled = register(m, core.result_valid & ~core.result_ready & ~ResetSignal(), "stalled")
    m.d.sync += Assert(~stalled | (shown == register(m, shown, "shown")))
    return holds(m, inputs)


def test_results_hold_while_stalled():
    assert results_hold_while_stalled(narrow_core(2, 2, 2, lanes=1, bits=4)) is True


def leaky(fifo):
    class Leaky(fifo):
        def elaborate(self, platform):
            m, asked, self.r_en = Module(), self.r_en, Signal()
            m.submodules.queue = super().elaborate(platform)
            m.d.comb += self.r_en.eq(asked | self.w_en)
            return m

    return Leaky


def test_a_queue_that_leaks_is_refuted(monkeypatch):
    monkeypatch.setattr(result_queue, "SyncFIFOBuffered", leaky(SyncFIFOBuffered))
    assert results_hold_while_stalled(narrow_core(2, 2, 2, lanes=1, bits=4)) is False


def no_weight_is_read_as_it_is_written():
    """`add_ram` asserts this of a lane's bank."""
    m, _, inputs = around(narrow_core(2, 2, 2, lanes=1))
    return holds(m, inputs, "top.core.lane0")


def test_no_weight_is_read_as_it_is_written():
    assert no_weight_is_read_as_it_is_written() is True


def test_a_host_read_that_does_not_wait_for_a_write_is_refuted(monkeypatch):
    patient = Schedule.latencies.func
    hasty = property(lambda schedule: patient(schedule)._replace(host_turnaround=2))
    monkeypatch.setattr(Schedule, "latencies", hasty)
    assert no_weight_is_read_as_it_is_written() is False


def test_a_pipelines_results_hold_while_stalled(monkeypatch):
    config = narrow_pipeline(1, 1, interval=1)
    assert results_hold_while_stalled(config) is True
    monkeypatch.setattr(pipelined_core, "SyncFIFO", leaky(SyncFIFO))
    assert results_hold_while_stalled(config) is False


def pipeline_keeps_its_promises():
    """Its units assert that no result is lost, that no queue runs dry or over, and that no memory
    is read at the address that is being written. Interval 1 is too much for the prover."""
    m, _, inputs = around(narrow_pipeline(1, 1, interval=4, update_delay=1))
    return holds(m, inputs, "top.core*")


def test_a_pipeline_loses_nothing_and_never_reads_too_soon():
    assert pipeline_keeps_its_promises() is True


def test_an_update_that_lands_too_soon_is_refuted(monkeypatch):
    monkeypatch.setattr(PipelineSchedule, "finished", property(lambda schedule: 1))
    monkeypatch.setattr(PipelinedConfig, "waiting_updates", 1)  # So that it is due at once.
    assert pipeline_keeps_its_promises() is False
