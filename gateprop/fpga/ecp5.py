"""Lattice's ECP5."""

import itertools
from pathlib import Path
from string import Template
from types import MappingProxyType

from gateprop.errors import InputError
from gateprop.fpga.family import Family, Pll, Ram, RamShape
from gateprop.fpga.resources import Resources

_BLOCK_SHAPES = [
    *(RamShape(18432 // bits, bits, 9) for bits in (36, 18, 9)),
    *(RamShape(16384 // bits, bits, bits) for bits in (4, 2, 1)),
]
_LUT_RAM = Ram(RamShape(16, 4, 4), 4, Resources(lut4=6))

# Shorter adders are mostly counters. As plain logic they merge with the multiplexers around them,
# and need no cells to enter and leave a carry chain.
_SHORTEST_CARRY_CHAIN = 10

# The PLL's limits in the data sheet. `ecppll` lets the phase detector go down to 3.125 MHz, even
# with --highres, so the dividers are chosen here.
_DETECTOR_MHZ, _OSCILLATOR_MHZ = (10, 400), (400, 800)
_DIVIDERS = range(1, 129)


class Ecp5(Family):
    name = "ecp5"
    goal_mhz = 125
    cells = MappingProxyType(
        {"lut4": "TRELLIS_COMB", "ff": "TRELLIS_FF", "dsp": "MULT18X18D", "ram": "DP16KD"}
    )
    packer, bitstream_suffix = "ecppack", ".bit"

    dsp_bits = 18
    dsp_has_registers = False
    rams = (*(Ram(shape, 128, Resources(ram=1)) for shape in _BLOCK_SHAPES), _LUT_RAM)

    def synthesis_commands(self, top: str) -> list[str]:
        return [
            f"synth_ecp5 -nowidelut -top {top} -run :map_ram",
            f"techmap t:$alu r:Y_WIDTH<{_SHORTEST_CARRY_CHAIN} %i",
            "synth_ecp5 -nowidelut -run map_ram:",
        ]

    def write_pll(self, path: Path, input_mhz: float, mhz: float, *, on_pad: bool) -> Pll:
        """One output closes the loop, so the other can be any fraction of the oscillator."""
        choices = []
        for reference, feedback in itertools.product(_DIVIDERS, repeat=2):
            detector = input_mhz / reference
            oscillator = detector * feedback
            output = round(oscillator / mhz)
            in_range = _within(detector, _DETECTOR_MHZ) and _within(oscillator, _OSCILLATOR_MHZ)
            if in_range and output in _DIVIDERS:
                error = round(abs(oscillator / output - mhz), 6)
                off_centre = abs(oscillator - sum(_OSCILLATOR_MHZ) / 2)
                choices.append((error, off_centre, reference, feedback, output))
        if not choices:
            raise InputError(f"an ECP5's PLL cannot make {mhz:g} MHz from {input_mhz:g} MHz")
        *_, reference, feedback, output = min(choices)
        made = input_mhz / reference * feedback / output
        text = Template(Path(__file__).with_name("ecp5_pll.v").read_text()).substitute(
            module=path.stem,
            input_mhz=f"{input_mhz:g}",
            output_mhz=f"{made:g}",
            reference=reference,
            feedback=feedback,
            output=output,
        )
        path.write_text(text)
        return Pll(made, ("clock_in", "clock_out"))


def _within(mhz: float, limits: tuple[int, int]) -> bool:
    return limits[0] <= mhz <= limits[1]


ECP5 = Ecp5()
