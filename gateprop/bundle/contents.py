"""The text of each file of a bundle."""

import itertools
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from gateprop.bundle import vectors
from gateprop.bundle.design import DEFAULT_CLOCK_MHZ, Design
from gateprop.bundle.folder import MANIFEST, manifest
from gateprop.bundle.templates import render
from gateprop.bundle.timing import clocks
from gateprop.data import Encoding
from gateprop.data.columns import CategoryColumn, NumberColumn
from gateprop.golden.bench.architecture import Architecture
from gateprop.golden.network.shape import Activation, Layer
from gateprop.golden.network.state import flatten
from gateprop.golden.numbers.formats import Format
from gateprop.hdl.build_core import build_core
from gateprop.hdl.bus import axi_map
from gateprop.hdl.bus.axi import AxiWrapper
from gateprop.hdl.emit.verilog import DEFAULT_MODULE, to_verilog
from gateprop.model import Model

_SHORTEST_RUN = 8  # Of inputs that are scaled alike, to share a row of the datasheet.
_PIPELINE_CLOCKS = 200  # More than any latency that the banks do not account for.


class _Column(NamedTuple):
    """The header's record of an input column."""

    name: str
    categories: int
    first_category: int
    fill: float
    bounds: tuple[float, float] = (-sys.float_info.max, sys.float_info.max)
    marks_gaps: bool = False


def bundle_files(
    model: Model,
    core: Architecture,
    module: str = DEFAULT_MODULE,
    *,
    bus: str = "stream",
    clock_mhz: float = DEFAULT_CLOCK_MHZ,
) -> dict[str, str]:
    """The text of each file, by its name in the folder."""
    return design_files(Design(model, core, module, bus, clock_mhz))


def design_files(design: Design) -> dict[str, str]:
    module = design.module
    # Yosys is another process, so it works while this one follows the golden model.
    with ThreadPoolExecutor(1) as pool:
        sources = pool.submit(_sources, design)
        companions = _companions(design)
        files = sources.result() | companions
    return files | {module + MANIFEST: manifest(files)}


def _sources(design: Design) -> dict[str, str]:
    module = design.module
    files = {f"{module}.v": to_verilog(build_core(design.core, design.model.state), module)}
    if design.axi:
        files[f"{design.top}.v"] = to_verilog(
            AxiWrapper(design.axi, module, design.rate), design.top
        )
    return files


def _companions(design: Design) -> dict[str, str]:
    module, core = design.module, design.core
    made = vectors.make_vectors(design)
    values = {"design": design, "module": module, "core": core, "network": core.network}
    values |= _encoding_values(design) | _constants(axi_map) | _constants(vectors)
    slowest = core.sample_clocks(learning=core.learning) + core.bank_count + _PIPELINE_CLOCKS
    kinds = {"Inferred": False, "Learned from": True} if core.learning else {"Inferred": False}
    timing = {kind: clocks(design, learn=learn) for kind, learn in kinds.items()}
    return {
        f"{module}_datasheet.md": render("datasheet.md", **values, timing=timing),
        f"{module}.h": render(
            "header.h",
            **values,
            sample_bits=axi_map.whole_bytes(core.network.sample_bits),
            weight_bits=axi_map.whole_bytes(core.network.weight_bits),
            weights=flatten(design.model.state.weights, int).tolist(),
            limits=_c_limits,
        ),
        f"{module}.sdc": render("clock.sdc", **values),
        f"{module}.core": render("fusesoc.core", **values),
        f"{module}_tb.v": render(
            "testbench.v", **values, vectors=made, linger=_PIPELINE_CLOCKS, patience=3 * slowest
        ),
        f"{module}_stimulus.hex": made.stimulus_text(),
        f"{module}_expected.hex": made.expected_text(),
        "Makefile": render("Makefile", MANIFEST=MANIFEST),
    }


def _constants(module: object) -> dict[str, Any]:
    return {name: value for name, value in vars(module).items() if name.isupper()}


def _encoding_values(design: Design) -> dict[str, Any]:
    encoding = design.model.encoding
    columns: list[_Column] = []
    categories: list[str] = []
    for column in encoding.input_columns:
        own = column.categories if isinstance(column, CategoryColumn) else ()
        record = _Column(column.name, len(own), len(categories), float(column.fill))
        if isinstance(column, NumberColumn):
            record = record._replace(
                bounds=column.bounds or record.bounds, marks_gaps=column.marks_gaps
            )
        columns.append(record)
        categories += own
    scaling = list(zip(encoding.offset.tolist(), encoding.scale.tolist(), strict=True))
    return {
        "encoding": encoding,
        "columns": columns,
        "categories": categories,
        "input_scaling": scaling,
        "input_runs": list(_input_runs(encoding, scaling)),
        "target_scaling": list(
            zip(encoding.target_offset.tolist(), encoding.target_scale.tolist(), strict=True)
        ),
        "least_yes": _output_at_zero(design.core.network.layers[-1]),
    }


def _input_runs(encoding: Encoding, scaling: list[Any]) -> Iterator[tuple[list[int], Any]]:
    """Pixels share a row. Categories never do, since their order can be found nowhere else."""
    numeric = [
        not isinstance(column, CategoryColumn)
        for column in encoding.input_columns
        for _ in column.input_names
    ]
    runs = itertools.groupby(range(encoding.inputs), lambda at: (scaling[at], numeric[at]))
    for (shared, is_numeric), run in runs:
        beats = list(run)
        if is_numeric and len(beats) >= _SHORTEST_RUN:
            yield beats, shared
        else:
            yield from (([beat], shared) for beat in beats)


def _output_at_zero(layer: Layer) -> int:
    if layer.activation.is_threshold:
        return layer.output.one
    return layer.output.one // 2 if layer.activation is Activation.SIGMOID else 0


def _c_limits(fmt: Format) -> str:
    """The arguments of the header's `quantize`. C has no literal for the lowest 32-bit word."""
    return f"{fmt.one}.0, -{fmt.highest} - 1, {fmt.highest}"
