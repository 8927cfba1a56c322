"""The simulators by name."""

import contextlib
import functools
import threading
from collections.abc import Callable
from pathlib import Path

from gateprop.errors import InputError, ToolError
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.network.state import State
from gateprop.hdl.build_core import build_core
from gateprop.hdl.emit.verilog import DEFAULT_MODULE, to_verilog
from gateprop.sim.drivers.amaranth_sim import AmaranthDriver
from gateprop.sim.drivers.cxxrtl import CxxrtlDriver, core_netlist
from gateprop.sim.drivers.driver import Driver, Opener
from gateprop.sim.drivers.source import Source, read_source

_COMPILED = ("cxxrtl", "verilator")


def open_driver(
    simulator: str, core: Architecture, state: State, verilog: Path | None = None
) -> Driver:
    """A simulation of the core, or of the user's `verilog` in its place. Close it after use."""
    return _opener(simulator, core, state, verilog)()


def start_driver(
    simulator: str, core: Architecture, state: State, verilog: Path | None = None
) -> Opener:
    """Each call of the result is `open_driver`. A compiled simulator is built in the meantime."""
    opener = _opener(simulator, core, state, verilog)

    def build_ahead() -> None:
        with contextlib.suppress(InputError, ToolError, OSError):  # The caller meets it again.
            opener().close()

    if simulator in _COMPILED:
        # A daemon, so that a caller who finds bad input need not wait before it exits.
        threading.Thread(target=build_ahead, daemon=True).start()
    return opener


def _opener(simulator: str, core: Architecture, state: State, verilog: Path | None) -> Opener:
    if simulator in ("icarus", "verilator"):
        return _of_verilog(simulator, core, state, verilog)
    if simulator not in ("cxxrtl", "amaranth"):
        raise InputError(f"there is no simulator called {simulator!r}")
    if verilog is not None:
        raise InputError("a Verilog file needs the icarus or verilator simulator")
    if simulator == "amaranth":
        return functools.partial(AmaranthDriver, core, state)
    return functools.partial(CxxrtlDriver, core_netlist(core), core.input_ports, core.traced_nets)


def _of_verilog(simulator: str, core: Architecture, state: State, verilog: Path | None) -> Opener:
    # The other simulators should not wait for these to load.
    from gateprop.sim.drivers.icarus import IcarusDriver
    from gateprop.sim.drivers.verilator import VerilatorDriver

    if verilog is None:
        nets = core.traced_nets
        source = Source(to_verilog(build_core(core, state)), DEFAULT_MODULE)
    else:
        nets = core.output_ports
        source = read_source(verilog, core.input_ports + nets)
    kind: Callable[..., Driver] = IcarusDriver if simulator == "icarus" else VerilatorDriver
    return functools.partial(kind, source, core.input_ports, nets, preloaded=not core.starts_empty)
