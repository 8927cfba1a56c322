"""Lattice's iCE40 UltraPlus."""

import re
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType

from gateprop.errors import ToolError
from gateprop.fpga.family import Family, Json, Pll, Ram, RamShape
from gateprop.fpga.resources import Resources
from gateprop.fpga.tools import run_tool
from gateprop.hdl.inventory import EMPTY_BANK

_BLOCK_SHAPES = [RamShape(256, 16, 1), *(RamShape(4096 // n, n, n) for n in (8, 4, 2))]
_DSP_REGISTERS = (
    "A_REG",
    "B_REG",
    "TOP_8x8_MULT_REG",
    "BOT_8x8_MULT_REG",
    "PIPELINE_16x16_MULT_REG1",
)


class Ice40(Family):
    name = "ice40"
    goal_mhz = 45
    cells = MappingProxyType(
        {
            "lut4": "ICESTORM_LC",
            "dsp": "ICESTORM_DSP",
            "ram": "ICESTORM_RAM",
            "spram": "ICESTORM_SPRAM",
        }
    )
    lut_remark = " logic cells"
    packer, bitstream_suffix = "icepack", ".bin"

    dsp_bits = 16
    dsp_has_registers = True
    # A logic cell's flip-flop can only follow that cell's LUT, so many take a cell of their own.
    luts_per_flip_flop = 0.55
    rams = tuple(Ram(shape, 64, Resources(ram=1)) for shape in _BLOCK_SHAPES)
    single_port_ram = Ram(RamShape(16384, 16, 4), 0, Resources(spram=1))

    needs_routed_netlist = True

    def synthesis_commands(self, top: str) -> list[str]:
        """The multipliers are mapped first, so `synth_ice40` runs without `-dsp`.

        Left to `synth_ice40`, a factor's register may first gain a synchronous reset, and then no
        DSP can absorb it. Adders stay outside the DSPs, where nextpnr can time them.
        """
        bits = self.dsp_bits
        limits = {"A_MAXWIDTH": bits, "B_MAXWIDTH": bits, "A_MINWIDTH": 2, "B_MINWIDTH": 2}
        limits |= {"Y_MINWIDTH": 11}
        defines = " ".join(f"-D DSP_{name}={value}" for name, value in limits.items())
        return [
            "read_verilog -D ICE40_U -lib -specify +/ice40/cells_sim.v",
            f"hierarchy -top {top}",
            "proc",
            "flatten",
            "opt_expr",
            "wreduce t:$mul",
            "opt_clean",
            f"techmap -map +/mul2dsp.v -map +/ice40/dsp_map.v {defines} -D DSP_NAME=$__MUL16X16",
            "opt_clean",
            "ice40_dsp t:SB_MAC16 t:$dff",
            "chtype -set $mul t:$__soft_mul",
            f'setattr -set ram_style "huge" m:*{EMPTY_BANK}',
            f"synth_ice40 -spram -top {top}",
        ]

    def write_pll(self, path: Path, input_mhz: float, mhz: float, *, on_pad: bool) -> Pll:
        arguments = ["-i", f"{input_mhz:g}", "-o", f"{mhz:g}", "-m", "-n", path.stem]
        lines: list[str] = []
        run_tool(
            "icepll", [*arguments, "-f", path.name] + ["-p"] * on_pad, path.parent, lines.append
        )
        if not (achieved := re.search(r"([\d.]+) MHz \(achieved\)", "\n".join(lines))):
            raise ToolError(f"icepll cannot make {mhz:g} MHz from {input_mhz:g} MHz")
        return Pll(float(achieved[1]), ("clock_in", "clock_out"))

    def count(self, cells: Mapping[str, int], routed: Json | None = None) -> Resources:
        """Flip-flops are no cells of their own, so only the netlist shows them."""
        logic = _cells(routed, "ICESTORM_LC").values() if routed else ()
        flip_flops = sum(_is_set(cell, "DFF_ENABLE") for cell in logic)
        return super().count(cells) + Resources(ff=flip_flops)

    def times_every_path(self, routed: Json) -> bool:
        """nextpnr takes every DSP port for a register, whether or not the DSP holds one there."""
        dsps = _cells(routed, "ICESTORM_DSP").values()
        return all(_is_set(dsp, register) for dsp in dsps for register in _DSP_REGISTERS)

    def register_name(self, cell: str, routed: Json) -> str:
        """A logic cell is named after any net nearby, so look up the net that it drives."""
        if not (logic := _cells(routed, "ICESTORM_LC").get(cell)):
            return cell
        nets = _top(routed)["netnames"].items()
        return next((name for name, net in nets if net["bits"] == logic["connections"]["O"]), cell)


def _top(routed: Json) -> Json:
    (module,) = routed["modules"].values()
    return module


def _cells(routed: Json, kind: str) -> Json:
    return {name: cell for name, cell in _top(routed)["cells"].items() if cell["type"] == kind}


def _is_set(cell: Json, parameter: str) -> bool:
    return "1" in cell["parameters"].get(parameter, "")


ICE40 = Ice40()
