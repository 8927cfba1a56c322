"""What a bundle is made from."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gateprop.errors import InputError
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.bench.nets import Net
from gateprop.golden.network.learner import raw_rate
from gateprop.hdl.bus.axi_map import AxiMap
from gateprop.model import Model

BUSES = ("stream", "axi")
DEFAULT_CLOCK_MHZ = 50.0
MAX_MODULE_LENGTH = 100  # File names are made from it.
_CLOCK_RANGE_MHZ = (0.001, 2000)


@dataclass(frozen=True)
class Design:
    model: Model
    core: Architecture
    module: str
    bus: str
    clock_mhz: float

    def __post_init__(self) -> None:
        if self.bus not in BUSES:
            raise InputError(f"the bus is {' or '.join(BUSES)}, not {self.bus!r}")
        if len(self.module) > MAX_MODULE_LENGTH:
            raise InputError(f"a module's name has at most {MAX_MODULE_LENGTH} characters")
        slowest, fastest = _CLOCK_RANGE_MHZ
        if not slowest <= self.clock_mhz <= fastest:
            raise InputError(f"the clock is {slowest} to {fastest} MHz, not {self.clock_mhz:g}")

    @cached_property
    def axi(self) -> AxiMap | None:
        return AxiMap(self.core) if self.bus == "axi" else None

    @property
    def top(self) -> str:
        """The module that users instantiate."""
        return f"{self.module}_axi" if self.axi else self.module

    @property
    def sources(self) -> list[str]:
        return [f"{module}.v" for module in dict.fromkeys([self.module, self.top])]

    @property
    def inputs(self) -> tuple[Net, ...]:
        """The top's input ports, starting with its clock and its reset."""
        if self.axi:
            return self.axi.inputs
        return (
            Net("clk", 1, meaning="The one clock; rising edge."),
            *self.core.input_ports,
        )

    @property
    def outputs(self) -> tuple[Net, ...]:
        return self.axi.outputs if self.axi else self.core.output_ports

    @property
    def period_ns(self) -> float:
        return math.floor(1e6 / self.clock_mhz) / 1000

    @property
    def rate(self) -> int:
        return raw_rate(self.core.network, self.model.rate)

    @property
    def state_places(self) -> np.ndarray:
        """Where each of `state_words` is: a byte offset on AXI, else a host port address."""
        return self.axi.state_offsets if self.axi else self.core.state_addresses
