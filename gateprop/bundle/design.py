"""What a bundle is made from."""

import math
from dataclasses import dataclass
from functools import cached_property

from gateprop.bundle.buses import BUSES
from gateprop.bundle.buses.seam import Bus
from gateprop.errors import InputError
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.network.learner import raw_rate
from gateprop.hdl.emit.verilog import DEFAULT_MODULE, check_name
from gateprop.model import Model

DEFAULT_CLOCK_MHZ = 50.0
MAX_MODULE_LENGTH = 100  # File names are made from it.
_CLOCK_RANGE_MHZ = (0.001, 2000)


@dataclass(frozen=True)
class Design:
    model: Model
    core: Architecture
    module: str = DEFAULT_MODULE
    bus_name: str = "stream"
    clock_mhz: float = DEFAULT_CLOCK_MHZ
    hex_files: bool = False  # Large memories read their contents from files.

    def __post_init__(self) -> None:
        if self.bus_name not in BUSES:
            raise InputError(f"the bus is one of {', '.join(BUSES)}, not {self.bus_name!r}")
        check_name(self.module)
        if len(self.module) > MAX_MODULE_LENGTH:
            raise InputError(f"a module's name has at most {MAX_MODULE_LENGTH} characters")
        slowest, fastest = _CLOCK_RANGE_MHZ
        if not slowest <= self.clock_mhz <= fastest:
            raise InputError(f"the clock is {slowest} to {fastest} MHz, not {self.clock_mhz:g}")

    @cached_property
    def bus(self) -> Bus:
        return BUSES[self.bus_name](self.core, self.module, self.rate)

    @property
    def top(self) -> str:
        return self.bus.top

    @property
    def sources(self) -> list[str]:
        return [f"{module}.v" for module in dict.fromkeys([self.module, self.top])]

    @property
    def period_ns(self) -> float:
        return math.floor(1e6 / self.clock_mhz) / 1000

    @property
    def rate(self) -> int:
        return raw_rate(self.core.network, self.model.rate)
