"""The pipelined core's units that move values about and keep time."""

import numpy as np
import pytest
from amaranth.hdl import Module, signed, unsigned
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from gateprop.golden.choose_core import choose_core
from gateprop.hdl.pipelined.admission import Admission
from gateprop.hdl.pipelined.host import HostPort, Locator
from gateprop.hdl.pipelined.queue import Queue
from gateprop.hdl.pipelined.relay import Relay, later
from gateprop.hdl.pipelined.turns import deal, gather, in_turns
from gateprop.hdl.pipelined.wires import assign
from tests.designs import make_network
from tests.hdl.driver import drive, pipe, when

NETWORK = make_network(4, 3, 2)


class Carrier(wiring.Component):
    """Five values in on `start` and out on `done`, by way of `carry`."""

    def __init__(self, carry):
        self.carry = carry
        ports = {"start": In(1), "given": In(8).array(5), "done": Out(1), "got": Out(8).array(5)}
        super().__init__(ports)

    def elaborate(self, platform):
        m = Module()
        done, values = self.carry(m, self.start, self.given)
        m.d.comb += [self.done.eq(done), *assign(self.got, values)]
        return m


def check_carried(carry, interval, latency):
    starts = np.cumsum([0, interval, interval, interval + 1, 3 * interval, interval])
    given = np.random.default_rng(0).integers(256, size=(starts[-1] + latency + 1, 5))
    inputs = {f"given.{n}": given[:, n] for n in range(5)}
    seen = drive(Carrier(carry), inputs | {"start": np.isin(range(len(given)), starts)})
    got = when(seen, "done", *(f"got.{n}" for n in range(5)))
    assert got == [(start + latency, *given[start]) for start in starts]


@pytest.mark.parametrize(("interval", "clocks"), [(1, 3), (3, 7), (4, 4), (12, 35), (30, 11)])
def test_a_relay_delivers_on_the_clock(interval, clocks):
    def carry(m, start, values):
        relay = Relay(m, start, 2, interval, "relay")
        return relay.pulse(2 + clocks), relay.values(values, 2, 2 + clocks, "value")

    check_carried(carry, interval, clocks)


@pytest.mark.parametrize(("units", "turns"), [(1, 5), (2, 3), (5, 1)])
def test_values_that_are_dealt_out_are_gathered_in_order(units, turns):
    def carry(m, start, values):
        dealt = deal(m, start, None, in_turns(values, units), "dealt")
        return later(m, start, 1 + turns, "done"), gather(m, None, dealt, turns, 5, "gathered")

    check_carried(carry, turns, 1 + turns)


@pytest.mark.parametrize(("fleeting", "between"), [(False, 6), (True, 0)])
def test_a_queue_keeps_the_order_through_several_laps(fleeting, between):
    clock = np.arange(24)
    inputs = {"push": clock % 6 < 3, "pop": clock % 6 >= 3, "tail0": clock + 4, "tail1": -clock}
    seen = pipe(Queue([unsigned(5), signed(6)], 3, fleeting=fleeting), inputs)
    popped = clock[inputs["pop"]]
    assert [(seen["head0"][n], seen["head1"][n]) for n in popped] == [
        (n + 1, 3 - n) for n in popped
    ]
    assert seen["head0"][6] == between


def test_a_queue_that_runs_dry_stops_the_simulation():
    with pytest.raises(AssertionError, match="Assertion violated"):
        drive(Queue([unsigned(4)], 2), {"push": [1, 0, 0, 0], "pop": [0, 1, 1, 0]})


def test_admission_waits_for_the_interval_and_for_the_update_that_is_due():
    unit = Admission(choose_core(NETWORK, interval=3, update_delay=1))
    finished = np.isin(range(30), [11, 12])
    seen = drive(unit, {"valid": 1, "last": 1, "learn": 1, "finished": finished})
    assert when(seen, "start", "lands") == [(1, 0), (4, 0), (13, 1), (16, 1)]


def test_admission_keeps_a_place_for_every_result():
    core = choose_core(NETWORK, interval=4)
    seen = drive(Admission(core), {"valid": 1, "last": 1, "result_taken": np.arange(99) == 90})
    taken = np.flatnonzero(seen["taken"]).tolist()
    assert taken == [*range(0, 4 * core.schedule.result_places, 4), 91]


def test_the_host_gets_its_turn_once_every_update_has_landed():
    core = choose_core(NETWORK, interval=2, update_delay=5)
    clock = np.arange(60)
    inputs = {"valid": clock < 3, "last": 1, "learn": 1, "host_valid": clock >= 3}
    seen = drive(Admission(core), inputs | {"finished": np.isin(clock, [8, 9])})
    assert when(seen, "lands", "answers") == [(10, 0), (12, 0)]
    assert np.flatnonzero(seen["settled"])[0] == 11 + core.schedule.pass_clocks


def test_the_host_port_writes_and_reads_the_step():
    core = choose_core(NETWORK, interval=2)
    inputs = {"settled": 1, "addr": core.step_address, "wdata": 2**32 - 1}
    inputs |= {"valid": [1] * 6, "write": [1], "learned": [0] * 7 + [1, 1]}
    seen = drive(HostPort(core, seed=5, step=9), inputs, clocks=40)
    assert np.flatnonzero(seen["ready"]).tolist() == [0, 5]
    assert when(seen, "rvalid", "rdata", "seed") == [(5 + core.host_read_clocks, 1, 5)]


@pytest.mark.parametrize("interval", [1, 2, 6])
def test_the_locator_finds_each_weight_of_its_own_matrix_and_no_other(interval):
    core = choose_core(NETWORK, interval=interval)
    fold, addresses = core.schedule.folds[1], core.state_addresses[:-2]
    neurons, rows = np.divmod(addresses, 1 << core.bank_address_bits)
    request = {"request.active": 1, "request.row": rows, "request.neuron": neurons}
    seen = pipe(Locator(core, fold), request)
    held = fold.by_cell(core.weight_addresses(fold.stage))
    found = [
        held[lines.bit_length() - 1, columns.bit_length() - 1, slot]
        for lines, columns, slot in zip(seen["lines"], seen["columns"], seen["slot"], strict=True)
        if lines
    ]
    assert found == core.weight_addresses(fold.stage).ravel().tolist()
