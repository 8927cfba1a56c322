"""`build`: from a model to a bitstream that meets timing on its board."""

import json
import pkgutil
import shlex
import tempfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from gateprop.adapting.follower import set_up_to_follow
from gateprop.board.baud import DEFAULT_BAUD, bit_clocks, check_baud
from gateprop.board.boards import Board, board_core, board_fitter, find_board
from gateprop.declaration import checks_arguments
from gateprop.errors import DoesNotFitError, InputError, ToolError
from gateprop.files import PathLike, check_folder, write_files
from gateprop.fpga.devices import Device, find_device
from gateprop.fpga.floorplan import pin_multipliers
from gateprop.fpga.flow import NETLIST, place_and_route, write_verilog
from gateprop.fpga.placement import Placement
from gateprop.fpga.resources import Resources
from gateprop.fpga.tools import find_tool, run_tool
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.network.state import Weights
from gateprop.hdl.board.logic import BoardDesign
from gateprop.hdl.board.top import DESIGN_MODULE, PLL_MODULE, BoardTop
from gateprop.hdl.emit.verilog import to_verilog
from gateprop.hdl.link.protocol import LinkConfig
from gateprop.model import Model, as_model
from gateprop.options import AdaptOptions, CoreOptions, only, refuse_unknown
from gateprop.progress import Progress, silent

_TOP = "gateprop"
_VERILOG = f"{DESIGN_MODULE}.v"
_PLL_FILE = f"{PLL_MODULE}.v"
_LOG = "nextpnr.log"
_SEEDS = 3  # Placements to try at each clock.
_WITHIN_LUCK = 0.9  # A placement below this share of the clock is too slow for another to help.


class BuildOptions(CoreOptions, total=False):
    baud: int
    mhz: float | None
    # As `adapt` will be given them, because they change the core.
    decide_after: int | None
    freeze: int | None
    fault_score: float | None


@dataclass(frozen=True, kw_only=True)
class Bitstream:
    board: Board
    link: LinkConfig
    baud: int
    mhz: float  # That the PLL makes.
    fmax_mhz: float
    used: Resources
    files: tuple[Path, ...]  # The bitstream first.

    @property
    def load_command(self) -> str:
        return f"{self.board.programmer} {shlex.quote(str(self.files[0]))}"

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        core = self.link.core
        return {
            "board": {"clock_mhz": self.mhz, "baud": self.baud, "bitstream": str(self.files[0])},
            "core": core.summary() | {"single_port": core.starts_empty},
            "synth": {"device": self.board.device, **asdict(self.used), "fmax_mhz": self.fmax_mhz},
            "files": [str(path) for path in self.files],
        }


@checks_arguments
def build(
    model: Model | PathLike,
    output: PathLike,
    *,
    board: Board | str,
    progress: Progress = silent,
    **options: Unpack[BuildOptions],
) -> Bitstream:
    """Fill the folder `output` with a bitstream, its Verilog and nextpnr's log.

    Without `mhz` it runs at the first of the board's clocks that meets timing.
    """
    refuse_unknown(BuildOptions, options)
    board, baud, mhz = find_board(board), options.get("baud", DEFAULT_BAUD), options.get("mhz")
    check_baud(baud, board.ftdi_baud)
    if mhz is not None and not 16 <= mhz <= 275:
        raise InputError(f"the PLL makes 16 to 275 MHz, not {mhz:g}")
    family = find_device(board.device).family
    check_folder(output, [_TOP + family.bitstream_suffix, _VERILOG, _LOG], inputs=[model])
    model, needs = set_up_to_follow(as_model(model), only(AdaptOptions, options))
    weights = model.state.weights
    core = board_core(model.network, board, weights, **only(CoreOptions, options) | needs)
    for tool in ("yosys", family.placer, family.packer):
        find_tool(tool)

    reached = tried = None
    for wanted in board.clocks_mhz if mhz is None else (mhz,):
        with tempfile.TemporaryDirectory(prefix="gateprop-") as folder:
            attempt = _Attempt(core, weights, board, wanted, Path(folder), progress)
            clocks = bit_clocks(attempt.pll.mhz, baud)
            if clocks is None or (reached and reached < _WITHIN_LUCK * attempt.pll.mhz):
                continue
            link, tried = LinkConfig(core, clocks), attempt.pll.mhz
            attempt.synthesize(link)
            placement, reached = attempt.place()
            if reached >= tried:
                files = {Path(output, name): data for name, data in attempt.pack(placement).items()}
                write_files(files)
                return Bitstream(
                    board=board,
                    link=link,
                    baud=baud,
                    mhz=tried,
                    fmax_mhz=reached,
                    used=placement.used,
                    files=tuple(files),
                )
    if tried is None:
        raise InputError(
            f"the clock does not divide into bits of {baud:,} baud: change --baud or --mhz"
        )
    raise DoesNotFitError(
        f"{core.network} reaches {reached:.1f} MHz, short of its clock of {tried:g} MHz: "
        f"lower --mhz, or make the core smaller with --{core.size_option}"
    )


class _Attempt:
    """A build at one clock. amaranth-boards gives the pins, and the tools' part and package."""

    def __init__(
        self,
        core: Architecture,
        weights: Weights,
        board: Board,
        mhz: float,
        folder: Path,
        progress: Progress,
    ) -> None:
        self._core, self._folder, self._progress = core, folder, progress
        self._fitter = board_fitter(core.network, board, weights)
        self._device = find_device(board.device)
        try:
            platform = pkgutil.resolve_name(board.platform)()
        except ModuleNotFoundError as error:
            raise ToolError(
                f"{error.name} is not installed: pip install '.[synth]' in gateprop's checkout"
            ) from error
        input_mhz, on_pad = platform.default_clk_frequency / 1e6, board.pins.pll_owns_clock_pad
        self.pll = self._device.family.write_pll(folder / _PLL_FILE, input_mhz, mhz, on_pad=on_pad)
        plan = platform.prepare(BoardTop(board.pins, self.pll.ports), _TOP)
        plan.extract(folder)
        _, self._nextpnr, self._packer = json.loads(plan.files[f"build_{_TOP}.json"])["commands"]

    def synthesize(self, link: LinkConfig) -> None:
        self._progress(f"synthesizing for {self.pll.mhz:g} MHz", 0, None)
        script = [
            f"read_verilog {_VERILOG} {_PLL_FILE}",
            f"read_rtlil {_TOP}.il",
            *self._device.family.synthesis_commands(_TOP),
            f"write_json {NETLIST}",
        ]
        self._verilog = to_verilog(BoardDesign(link), DESIGN_MODULE)
        write_verilog(self._verilog, self._folder / _VERILOG)
        (self._folder / f"{_TOP}.ys").write_text("\n".join([*script, ""]))
        run_tool("yosys", ["-q", f"{_TOP}.ys"], self._folder)
        pin_multipliers(self._folder / NETLIST, self._device.dsp_grid)

    def place(self) -> tuple[Placement, float]:
        """The first placement that meets timing, or else the last; and its Fmax."""
        fitter = replace(self._fitter, device=self._placed_device())
        for seed in range(1, _SEEDS + 1):
            placement = place_and_route(self._core, fitter, self._folder, seed, self._progress)
            if placement.fmax_mhz is None:
                raise DoesNotFitError(
                    "nextpnr cannot time multipliers this wide: "
                    f"use words of up to {self._device.family.dsp_bits} bits"
                )
            self._check_timed_clock(seed)
            if not _WITHIN_LUCK * self.pll.mhz <= placement.fmax_mhz < self.pll.mhz:
                break
        assert placement.fmax_mhz
        return placement, placement.fmax_mhz

    def pack(self, placement: Placement) -> dict[str, bytes]:
        """The files to keep."""
        self._progress("packing the bitstream", 0, None)
        run_tool(self._packer[0], self._packer[1:], self._folder)
        bitstream = _TOP + self._device.family.bitstream_suffix
        return {
            bitstream: (self._folder / bitstream).read_bytes(),
            _VERILOG: self._verilog.encode(),
            _LOG: (self._folder / f"nextpnr{placement.seed}.log").read_bytes(),
        }

    def _placed_device(self) -> Device:
        """With the platform's arguments for nextpnr, less those that `place_and_route` sets."""
        arguments = [argument for argument in self._nextpnr[1:] if argument != "--quiet"]
        for option in ("--log", "--json"):
            at = arguments.index(option)
            del arguments[at : at + 2]
        return replace(self._device, part=tuple(arguments))

    def _check_timed_clock(self, seed: int) -> None:
        """nextpnr works the clock out from the PLL's dividers: it must be the UART's."""
        report = json.loads((self._folder / f"report{seed}.json").read_bytes())
        for clock in report["fmax"].values():
            if abs(clock["constraint"] / self.pll.mhz - 1) > 0.005:
                raise ToolError(
                    f"nextpnr found a clock of {clock['constraint']:g} MHz, not {self.pll.mhz:g}"
                )
