"""Short lockstep runs whose every clock is kept, so that tests can check worked values."""

import contextlib

from gateprop.sim.drivers.by_name import open_driver
from gateprop.sim.lockstep.compare import lockstep


def simulate(config, state, script, simulator="amaranth", verilog=None, **options):
    with contextlib.closing(open_driver(simulator, config, state, verilog)) as driver:
        return lockstep(driver, config, state, script, **options)


def watch(config, state, script, simulator="amaranth", clocks=5000, **options):
    """A run that must pass."""
    result = simulate(config, state, script, simulator, window=range(clocks), **options)
    assert result.mismatches == ()
    return result


def shown(result, net, valid):
    """The values of `net` in the clocks in which `valid` was high."""
    return result.waveform[net][result.waveform[valid] == 1].tolist()


def answers(result, net="result_data"):
    """The values of `net` in the result beats that were taken."""
    taken = result.waveform["result_valid"] & result.waveform["result_ready"]
    return result.waveform[net][taken == 1].tolist()
