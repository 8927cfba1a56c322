"""The simulators by name."""

import functools
from collections.abc import Callable
from pathlib import Path

from gateprop.errors import InputError
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.network.state import State
from gateprop.hdl.build_core import build_core
from gateprop.hdl.emit.verilog import DEFAULT_MODULE, to_verilog
from gateprop.sim.drivers.amaranth_sim import AmaranthDriver
from gateprop.sim.drivers.cxxrtl import CxxrtlDriver
from gateprop.sim.drivers.driver import Driver
from gateprop.sim.drivers.source import Source, read_source


def open_driver(
    simulator: str, config: Architecture, state: State, verilog: Path | None = None
) -> Driver:
    """A simulation of the core, or of the user's `verilog` in its place. Close it after use."""
    if simulator in ("icarus", "verilator"):
        return _through_cocotb(simulator, config, state, verilog)
    if simulator not in ("cxxrtl", "amaranth"):
        raise InputError(f"there is no simulator called {simulator!r}")
    if verilog is not None:
        raise InputError("a Verilog file needs the icarus or verilator simulator")
    return CxxrtlDriver.for_core(config) if simulator == "cxxrtl" else AmaranthDriver(config, state)


def start_driver(
    simulator: str, config: Architecture, state: State, verilog: Path | None = None
) -> Callable[[], Driver]:
    """Calling the result is `open_driver`. The compiled simulator is built in the meantime."""
    if simulator == "cxxrtl" and verilog is None:
        return CxxrtlDriver.start_for_core(config)
    return functools.partial(open_driver, simulator, config, state, verilog)


def _through_cocotb(
    simulator: str, config: Architecture, state: State, verilog: Path | None
) -> Driver:
    # The other simulators should not wait for cocotb to load.
    from gateprop.sim.drivers.cocotb_driver import CocotbDriver
    from gateprop.sim.drivers.verilog_simulators import icarus_command, verilator_command

    inputs = config.input_ports
    if verilog is None:
        nets = config.traced_nets
        source = Source(to_verilog(build_core(config, state)), DEFAULT_MODULE)
    else:
        nets = config.output_ports
        source = read_source(verilog, inputs + nets)
    icarus = simulator == "icarus"
    command = icarus_command(source) if icarus else verilator_command(source, inputs, nets)
    return CocotbDriver(command, source.top, inputs, nets, preloaded=not config.starts_empty)
