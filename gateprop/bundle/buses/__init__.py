"""The tops that an export can have."""

from gateprop.bundle.buses.own_ports import Streams
from gateprop.bundle.buses.seam import Bus
from gateprop.bundle.buses.wrapped import Axi, Wishbone

BUSES: dict[str, type[Bus]] = {bus.name: bus for bus in (Streams, Axi, Wishbone)}
