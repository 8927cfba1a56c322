"""What the C header and the datasheet say of the user's columns, labels and units."""

import itertools
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from gateprop.bundle.design import Design
from gateprop.data import Encoding
from gateprop.data.columns import CategoryColumn, NumberColumn
from gateprop.golden.network.activations import Activation
from gateprop.golden.network.layers import Layer
from gateprop.golden.numbers.formats import Format

_SHORTEST_RUN = 8  # Of inputs that are scaled alike, to share a row of the datasheet.


class _Column(NamedTuple):
    """The header's record of an input column."""

    name: str
    categories: int
    first_category: int
    fill: float
    bounds: tuple[float, float] = (-sys.float_info.max, sys.float_info.max)
    marks_gaps: bool = False


def encoding_facts(design: Design) -> dict[str, Any]:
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
    target_scaling = zip(
        encoding.target_offset.tolist(), encoding.target_scale.tolist(), strict=True
    )
    network = design.core.network
    return {
        "encoding": encoding,
        "limits": _c_limits,
        "code": Format(network.front_end.code_bits, 0) if network.front_end.code_bits else None,
        "columns": columns,
        "categories": categories,
        "input_scaling": scaling,
        "input_runs": list(_input_runs(encoding, scaling)),
        "target_scaling": list(target_scaling),
        "least_yes": _output_at_zero(network.layers[-1]),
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
