"""What Yosys is told, for each family."""

from gateprop.fpga.devices import ICE40, Family
from gateprop.hdl.lanes.lane import EMPTY_BANK

# Shorter adders are mostly counters. As plain logic they merge with the multiplexers around them,
# and need no cells to enter and leave a carry chain.
_SHORTEST_CARRY_CHAIN = 10


def synthesis_commands(family: Family, top: str) -> list[str]:
    """From a design that has been read to a netlist of the family's cells."""
    if family is ICE40:
        return [
            *_ice40_dsps(top),
            f'setattr -set ram_style "huge" m:*{EMPTY_BANK}',
            f"synth_ice40 -spram -top {top} -run :map_ram",
            # Yosys 0.71 shuffles a block RAM's contents with XORs, so that the undefined bits of
            # narrow words would wipe out their neighbours.
            "memory_libmap -lib +/ice40/brams.txt -lib +/ice40/spram.txt",
            "setundef -zero -params t:$__ICE40_RAM4K_",
            "synth_ice40 -spram -run map_ram:",
        ]
    return [
        f"synth_ecp5 -nowidelut -top {top} -run :map_ram",
        f"techmap t:$alu r:Y_WIDTH<{_SHORTEST_CARRY_CHAIN} %i",
        "synth_ecp5 -nowidelut -run map_ram:",
    ]


def _ice40_dsps(top: str) -> list[str]:
    """Maps the multipliers. `synth_ice40` must follow without `-dsp`, which would undo it.

    Left to `synth_ice40`, a factor's register may first gain a synchronous reset, and then no DSP
    can absorb it. Adders stay outside the DSPs, where nextpnr can time them.
    """
    bits = ICE40.dsp_bits
    limits = {"A_MAXWIDTH": bits, "B_MAXWIDTH": bits, "A_MINWIDTH": 2, "B_MINWIDTH": 2}
    limits["Y_MINWIDTH"] = 11
    defines = " ".join(f"-D DSP_{name}={value}" for name, value in limits.items())
    return [
        "read_verilog -D ICE40_U -lib -specify +/ice40/cells_sim.v",
        f"hierarchy -top {top}",
        "proc",
        "opt_expr",
        "wreduce t:$mul",
        "opt_clean",
        f"techmap -map +/mul2dsp.v -map +/ice40/dsp_map.v {defines} -D DSP_NAME=$__MUL16X16",
        "opt_clean",
        "ice40_dsp t:SB_MAC16 t:$dff",
        "chtype -set $mul t:$__soft_mul",
    ]
