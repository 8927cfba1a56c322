"""Runs Yosys and nextpnr on a core, in a folder."""

import json
import re
from pathlib import Path

from gateprop.errors import ToolError
from gateprop.fpga.devices import Device
from gateprop.fpga.fit import Fitter
from gateprop.fpga.floorplan import pin_multipliers
from gateprop.fpga.harness import TOP, harness
from gateprop.fpga.placement import Placement, read_placement
from gateprop.fpga.tools import run_tool
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.network.state import State
from gateprop.hdl.build_core import build_core
from gateprop.hdl.emit.memories import with_hex_files
from gateprop.hdl.emit.verilog import to_verilog
from gateprop.progress import Progress, silent

NETLIST = "netlist.json"
_VERILOG = "core_for_yosys.v"  # Not an export's name: both may land in one folder.
_FIRST_RUN = "Preparing to run"  # A `yowasp` tool is compiling itself.


def folder_files(seeds: int) -> list[str]:
    """What the flow leaves in its folder, apart from the memories' contents."""
    placed = ("report{}.json", "routed{}.json", "nextpnr{}.log")
    each_seed = [name.format(seed + 1) for name in placed for seed in range(seeds)]
    return [_VERILOG, f"{TOP}.il", "synthesis.ys", "yosys.log", NETLIST, *each_seed]


def synthesize(
    core: Architecture, state: State, device: Device, folder: Path, progress: Progress = silent
) -> None:
    """Leaves `NETLIST` in `folder`: the Verilog that `export` writes, in its harness."""
    progress("writing Verilog", 0, None)
    script = [
        f"read_verilog {_VERILOG}",
        f"read_rtlil {TOP}.il",
        *device.family.synthesis_commands(TOP),
        f"write_json {NETLIST}",
    ]
    write_verilog(to_verilog(build_core(core, state)), folder / _VERILOG)
    (folder / f"{TOP}.il").write_text(harness(core.input_ports, core.output_ports))
    (folder / "synthesis.ys").write_text("\n".join([*script, ""]))

    def watch(line: str) -> None:
        first_run = line.startswith(_FIRST_RUN)
        progress("compiling Yosys (once)" if first_run else "synthesizing", 0, None)

    run_tool("yosys", ["-v", "2", "-l", "yosys.log", "synthesis.ys"], folder, watch)
    pin_multipliers(folder / NETLIST, device.dsp_grid)


def write_verilog(text: str, path: Path) -> None:
    """With the memories' contents in files beside it, which Yosys reads many times faster."""
    for name, part in with_hex_files(text, path.stem).items():
        path.with_name(name).write_text(part)


def place_and_route(
    core: Architecture, fitter: Fitter, folder: Path, seed: int = 1, progress: Progress = silent
) -> Placement:
    """Place and route what `synthesize` left in `folder`."""
    device, family = fitter.device, fitter.device.family
    report, routed = f"report{seed}.json", f"routed{seed}.json"
    arguments = [*device.part, "--json", NETLIST, "--seed", str(seed)]
    arguments += ["--freq", str(family.goal_mhz), "--timing-allow-fail"]
    arguments += ["--log", f"nextpnr{seed}.log", "--report", report]
    if family.needs_routed_netlist:
        arguments += ["--write", routed]
    log = _NextpnrLog(seed, progress)
    try:
        run_tool(family.placer, arguments, folder, log.read)
    except ToolError:
        fitter.check(core, family.count(log.cells))
        raise
    netlist = json.loads((folder / routed).read_bytes()) if family.needs_routed_netlist else {}
    return read_placement(seed, family, json.loads((folder / report).read_bytes()), netlist)


class _NextpnrLog:
    """Follows nextpnr's progress, and keeps its count of cells in case it gives up."""

    def __init__(self, seed: int, progress: Progress) -> None:
        self._seed, self._progress = seed, progress
        self._arcs = 0
        self.cells: dict[str, int] = {}
        progress(f"packing (seed {seed})", 0, None)

    def read(self, line: str) -> None:
        if line.startswith(_FIRST_RUN):
            self._progress("compiling nextpnr (once)", 0, None)
        elif count := re.fullmatch(r"Info:\s+(\w+):\s+(\d+)/\s*\d+\s+\d+%", line):
            self.cells[count[1]] = int(count[2])
            self._progress(f"placing (seed {self._seed})", 0, None)
        elif arcs := re.fullmatch(r"Info: Routing (\d+) arcs\.", line):
            self._arcs = int(arcs[1])
        elif left := re.match(r"Info:(?:[\d ]+\|){3} *(\d+)\|", line):
            done = max(self._arcs - int(left[1]), 0)
            self._progress(f"routing (seed {self._seed})", done, self._arcs)
