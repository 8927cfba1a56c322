"""`Family`: all that differs between kinds of FPGA. Nothing else asks which kind it has."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from gateprop.fpga.resources import Resources

Json = dict[str, Any]


class RamShape(NamedTuple):
    depth: int
    width: int
    byte: int  # Bits that share a write enable.


class Ram(NamedTuple):
    """One way for Yosys to build a memory from blocks."""

    shape: RamShape
    price: int  # What Yosys reckons a block costs, where a bit in a flip-flop costs 1.
    takes: Resources  # For each block.


class Pll(NamedTuple):
    mhz: float  # What it really makes.
    ports: tuple[str, str]  # Its clock's way in and way out. It also has `locked`.


class Family(ABC):
    name: ClassVar[str]  # As in `nextpnr-NAME`.
    goal_mhz: ClassVar[int]  # What the placer aims for: about the most that a core reaches.
    cells: ClassVar[Mapping[str, str]]  # nextpnr's type of cell for each field of `Resources`.
    lut_remark: ClassVar[str] = ""  # Follows the count of LUT4s, if those are something else.
    packer: ClassVar[str]  # The tool that makes a bitstream,
    bitstream_suffix: ClassVar[str]  # and how that file's name ends.

    # The cost model.
    dsp_bits: ClassVar[int]  # Of each factor.
    dsp_has_registers: ClassVar[bool]  # That Yosys moves flip-flops into.
    luts_per_flip_flop: ClassVar[float] = 0  # LUTs that are lost to holding flip-flops.
    rams: ClassVar[tuple[Ram, ...]]
    single_port_ram: ClassVar[Ram | None] = None

    # Whether nextpnr must write the routed netlist, for the three methods that read it.
    needs_routed_netlist: ClassVar[bool] = False

    @property
    def placer(self) -> str:
        return f"nextpnr-{self.name}"

    @abstractmethod
    def synthesis_commands(self, top: str) -> list[str]:
        """Yosys's steps from a design that has been read to a netlist of the family's cells."""

    @abstractmethod
    def write_pll(self, path: Path, input_mhz: float, mhz: float, *, on_pad: bool) -> Pll:
        """Write a Verilog module, named as the file is, that makes the nearest clock to `mhz`."""

    def count(self, cells: Mapping[str, int], routed: Json | None = None) -> Resources:
        """From how many cells of each type nextpnr has placed."""
        return Resources(**{kind: cells.get(cell, 0) for kind, cell in self.cells.items()})

    def times_every_path(self, routed: Json) -> bool:
        return True

    def register_name(self, cell: str, routed: Json) -> str:
        """A name for the register in `cell` that starts with its name in the Verilog."""
        return cell
