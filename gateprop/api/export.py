"""`export`: a folder that works without Python. docs/export.md describes it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from gateprop.bundle.contents import design_files
from gateprop.bundle.design import DEFAULT_CLOCK_MHZ, Design
from gateprop.bundle.folder import write_bundle
from gateprop.declaration import checks_arguments
from gateprop.files import PathLike, check_folder
from gateprop.golden.bench.architecture import Architecture
from gateprop.hdl.emit.verilog import DEFAULT_MODULE
from gateprop.model import Model, as_model
from gateprop.options import CoreOptions, refuse_unknown


@dataclass(frozen=True)
class Export:
    core: Architecture
    top: str  # The module to instantiate.
    files: tuple[Path, ...]
    notes: tuple[str, ...] = ()

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        core = self.core.summary()
        return {"core": core, "top": self.top, "files": [str(path) for path in self.files]}


@checks_arguments
def export(
    model: Model | PathLike,
    output: PathLike,
    *,
    module: str = DEFAULT_MODULE,
    bus: str = "stream",
    clock_mhz: float = DEFAULT_CLOCK_MHZ,
    hex_files: bool = False,
    **options: Unpack[CoreOptions],
) -> Export:
    """Fill the folder `output` with the core, its testbench, its datasheet and its C header.

    `bus` is "stream", "axi" or "wishbone". `clock_mhz` goes into the clock constraint and the
    datasheet. With `hex_files`, large memories read their contents from files beside the Verilog.
    """
    refuse_unknown(CoreOptions, options)
    inputs, model = [model], as_model(model)
    core = model.core(**options)
    design = Design(model.for_core(core), core, module, bus, clock_mhz, hex_files)
    check_folder(output, ["Makefile"], inputs)
    files = design_files(design)
    check_folder(output, files, inputs)
    notes = write_bundle(Path(output), files)
    return Export(design.core, design.top, tuple(Path(output, name) for name in files), (*notes,))
