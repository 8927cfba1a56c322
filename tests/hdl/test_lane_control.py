"""The sequencer and the host port against the schedule, and the core's check of its units."""

import gc

import pytest

from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.lanes.latencies import unit_latencies
from gateprop.golden.lanes.schedule import Schedule
from gateprop.golden.network.activations import Activation
from gateprop.golden.network.layers import LinearPath
from gateprop.golden.numbers.formats import Format
from gateprop.hdl.lanes.core import Core
from gateprop.hdl.lanes.host import HostPort
from gateprop.hdl.lanes.sequencer import Sequencer
from tests.designs import make_network
from tests.hdl.driver import at, drive, when

SAMPLE = {"frame.valid": [1], "frame.learning": 1, "frame.entries": 2, "may_start": 1}
LINEAR = {"output": Activation.LINEAR, "linear": LinearPath(weight=Format(16, 12))}


def slots_of(passes, clock):
    """The clock, phase and layer of each slot, for a sample with two inputs that are not zero."""
    slots = []
    for each in passes:
        first = clock + Sequencer.latency + each.pause
        clock = first + each.groups * each.run_clocks(3) - 1
        slots += [(n, each.phase, each.layer) for n in range(first, clock + 1)]
    return slots


@pytest.mark.parametrize(
    ("options", "single_port"), [({}, False), ({}, True), (LINEAR, False), ({"frozen": 1}, False)]
)
def test_the_sequencer_issues_the_schedules_slots(options, single_port):
    network = make_network(4, 3, 1, 2, **options)
    schedule = Schedule(LaneArchitecture(network, 2, single_port=single_port))
    clocks = schedule.sample_clocks(learning=True, nonzero_inputs=2)
    seen, slots = drive(Sequencer(schedule), SAMPLE, clocks + 1), slots_of(schedule.passes, 0)
    assert when(seen, "issue.phase", "issue.phase", "issue.layer") == slots
    assert when(seen, "progress.done", "progress.learned") == [(slots[-1][0], 1)]
    assert when(seen, "progress.idle") == [(0,), (clocks,)]


@pytest.mark.parametrize(("learn", "constant_time"), [(1, False), (0, False), (0, True)])
def test_the_verdict_decides_what_follows_the_forward_passes(learn, constant_time):
    network = make_network(4, 2, 2, dead_zone=3)
    schedule = Schedule(LaneArchitecture(network, 2, skip_zeros=not constant_time))
    seen = drive(
        Sequencer(schedule), SAMPLE | {"verdict.valid": at(50, [1]), "verdict.learn": learn}, 100
    )
    forward, others = slots_of(schedule.passes[:2], 0), slots_of(schedule.passes[2:], 50)
    assert when(seen, "issue.phase", "issue.phase", "issue.layer") == forward + others * learn
    done = others[-1][0] if learn or constant_time else 50
    assert when(seen, "progress.done", "progress.learned") == [(done, 1)]


def test_a_host_read_waits_for_the_writes_before_it_and_finds_the_new_step():
    core = LaneArchitecture(make_network(1, 1), 1)
    schedule = Schedule(core)
    unit, turned = HostPort(schedule, seed=5), 2 + schedule.latencies.host_turnaround
    inputs = {"host_valid": [1] * (turned + 1), "host_write": [1, 1, 1], "host_wdata": [7, 7, 41]}
    inputs |= {"host_addr": [1, 1, core.step_address], "progress.idle": at(1, [1] * 30)}
    inputs |= {f"answer.{flag}": at(20, [1, 1]) for flag in ("host", "chain", "host_register")}
    seen = drive(unit, inputs | {"answer.address": at(21, [1]), "progress.learned": at(9, [1])})
    assert when(seen, "request.valid", "request.write", "request.data") == [
        (1 + unit.latency, 1, 7),
        (2 + unit.latency, 1, 41),
        (turned + unit.latency, 0, 0),
    ]
    first = 20 + unit.answer_latency
    assert when(seen, "host_rvalid", "host_rdata") == [(first, 5), (first + 1, 42)]


@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
def test_a_schedule_that_has_any_latency_wrong_builds_no_core(monkeypatch):
    core = LaneArchitecture(make_network(1, 1, 1, hidden=Activation.RELU, **LINEAR), 1, live=True)
    right = unit_latencies(core)
    for unit, latency in right._asdict().items():
        monkeypatch.setattr(Schedule, "units", right._replace(**{unit: latency + 1}))
        with pytest.raises(AssertionError, match=f"^{unit} takes"):
            Core(core).elaborate(None)
    gc.collect()  # The half-built cores warn as they go.
