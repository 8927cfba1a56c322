"""The one place where an `Architecture` becomes its hardware."""

from amaranth.lib import wiring

from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.lanes.architecture import LaneArchitecture
from gateprop.golden.network.state import State
from gateprop.golden.pipelined.architecture import PipelinedArchitecture
from gateprop.hdl.emit.verilog import Label
from gateprop.hdl.inventory import Inventory
from gateprop.hdl.lanes.core import Core
from gateprop.hdl.lanes.inventory import lane_inventory
from gateprop.hdl.lib.outside import about, core_ports
from gateprop.hdl.pipelined.core import PipelinedCore
from gateprop.hdl.pipelined.inventory import pipelined_inventory

_RULES = "A beat passes on a rising edge of `clk` where its `valid` and `ready` are both high."


def build_core(core: Architecture, state: State | None = None) -> wiring.Component:
    """A component with the ports of `core`, and its `probes` in a dictionary of that name.

    It holds `state` at power-on, or zeros.
    """
    if state:
        core.check_holds(state)
    component = _build(core, state)
    component.label = Label(f"{about(core)}\n\n{_RULES}", core_ports(core))
    return component


def _build(core: Architecture, state: State | None) -> wiring.Component:
    if isinstance(core, LaneArchitecture):
        return Core(core, state)
    if isinstance(core, PipelinedArchitecture):
        return PipelinedCore(core, state)
    raise TypeError(f"no hardware is known for {type(core).__name__}")


def inventory_of(core: Architecture) -> Inventory:
    """What that component is made of, without building it."""
    if isinstance(core, LaneArchitecture):
        return lane_inventory(core)
    if isinstance(core, PipelinedArchitecture):
        return pipelined_inventory(core)
    raise TypeError(f"no inventory is known for {type(core).__name__}")
