"""The rows that formats are chosen from: the user's, or random ones in their place."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from gateprop.data import Encoding, Source
from gateprop.data.columns import Column, NumberColumn, TargetColumn, UnusedColumn
from gateprop.data.header import Hints
from gateprop.data.inputs import fit_inputs
from gateprop.data.limits import MAX_MAGNITUDE
from gateprop.data.matching import match_columns
from gateprop.data.roles import is_empty
from gateprop.data.scaling import Profile
from gateprop.data.sources import read_source
from gateprop.data.table import Table, distinct, unique_names
from gateprop.data.wording import counted
from gateprop.errors import InputError
from gateprop.importing.original import Original
from gateprop.options import Columns

ASSUMED_PEAK = 32  # Of scaled inputs, when nothing is known about them.
_MOST_ROWS = 10_000
_RANDOM_ROWS = 4_000
_MOST_VALUES = 1 << 24  # Rows times units.


@dataclass(frozen=True, eq=False, kw_only=True)
class Sample:
    """All values are unscaled."""

    rows: np.ndarray  # Typical ones.
    large_rows: np.ndarray  # Learning must be gentle enough for these.
    extreme_rows: np.ndarray  # No signal of these may saturate.
    columns: Sequence[NumberColumn]
    profile: Profile | None = None  # None if even the range is assumed.
    table: Table | None = None
    picked: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # `rows` in the table.
    input_places: Sequence[int] = ()
    target_places: Sequence[int] = ()
    notes: Sequence[str] = ()

    def laid_out(self, targets: Sequence[TargetColumn]) -> tuple[Column, ...]:
        """A model's columns in the table's order, so that files like it need no options again."""
        columns: list[Column] = [*self.columns, *targets]
        if self.table is not None:
            header = self.table.header or [""] * len(self.table.columns)
            placed: dict[int, Column] = {
                at: UnusedColumn(name or f"x{at + 1}") for at, name in enumerate(header)
            }
            placed.update(zip(sorted(self.input_places), self.columns, strict=True))
            for at, target in zip(self.target_places, targets, strict=False):
                placed[at] = msgspec.structs.replace(target, name=header[at] or target.name)
            columns = [*placed.values(), *targets[len(self.target_places) :]]
        names = unique_names(column.name for column in columns)
        return tuple(
            msgspec.structs.replace(c, name=n) for c, n in zip(columns, names, strict=True)
        )


def read_sample(
    data: Source, original: Original, plain: Encoding, target: Columns | None, drop: Columns
) -> Sample:
    """`plain` is an encoding with the right numbers of inputs and targets."""
    chosen = [each for some in (target, drop) for each in np.atleast_1d(some or []).tolist()]
    table = read_source(data, Hints([*(original.input_names or ()), *map(str, chosen)]))[0]
    if original.input_names:
        named = [NumberColumn(name, 0.0, None) for name in original.input_names]
        targets = [msgspec.structs.replace(c, name=f" {c.name}") for c in plain.target_columns]
        plain = replace(plain, named=True, columns=(*named, *targets))
    dropped = table.find(drop)
    places = match_columns(
        table, plain, need_targets=False, targets=table.find(target or ()), dropped=dropped
    )
    spare = sorted(set(range(len(table.columns))) - {*places.inputs, *dropped})
    target_places = places.targets or spare
    if len(target_places) != len(plain.target_columns):
        target_places = []
    elif places.targets and not (target or table.targets) and plain.task == "classify":
        # If the last column is no target, every input would be taken from the wrong column.
        (place,) = target_places
        if (count := len(distinct(table[place])[1])) > len(plain.labels):
            raise InputError(
                f"{table.origin}, {table.describe(place)} has {count:,} values, too many for the "
                f"target of {len(plain.labels)} classes: name the --target, or a column to --drop"
            )

    # A category's place among the inputs is unknown, so every input has to be a number already.
    cells = list(table.columns)
    for at in places.inputs:
        cells[at] = table.numbers(at)
    table = replace(table, columns=cells)
    names = original.input_names or [
        (table.header[at] if table.header else "") or f"x{at + 1}" for at in places.inputs
    ]
    for at in places.inputs:
        if is_empty(table, at, np.arange(len(table))):
            raise InputError(f"{table.origin}, {table.describe(at)}: it is empty")
    fitted, profile, _ = fit_inputs(
        table, dict(zip(places.inputs, names, strict=True)), np.arange(len(table))
    )
    columns = [column for column in fitted if isinstance(column, NumberColumn)]

    order = np.random.RandomState(0).permutation(len(table))
    picked = np.sort(order[: _affordable(original, _MOST_ROWS)])
    rows = np.column_stack([table.numbers(at)[picked] for at in places.inputs]).astype(np.float64)
    gaps = np.isnan(rows)
    rows = np.where(gaps, [column.fill for column in columns], rows)
    filled = [f"filled {counted(int(gaps.sum()), 'missing cell')} with medians"] * bool(gaps.any())
    return Sample(
        rows=rows,
        large_rows=rows,
        extreme_rows=rows,
        columns=columns,
        profile=profile,
        table=table,
        picked=picked,
        input_places=places.inputs,
        target_places=target_places,
        notes=[*table.notes, *places.notes, *filled],
    )


def random_sample(original: Original, span: tuple[float, float] | None) -> Sample:
    """Rows spread evenly over `span`; without one, rows that are standard normal once scaled."""
    count, scaling = _affordable(original, _RANDOM_ROWS), original.input_scaling
    if span is None:
        normal = np.random.RandomState(0).randn(count, original.inputs)
        wide = (ASSUMED_PEAK / 4 * normal[: count // 2]).clip(-ASSUMED_PEAK, ASSUMED_PEAK)
        # Inputs that are all positive, as pixels are, excite a layer differently.
        wide = np.vstack([wide, np.abs(wide)])
        rows, large, extreme = map(scaling.undo, (normal, wide / 2, wide))
        ends = np.outer([-1, 1], np.full(original.inputs, ASSUMED_PEAK))
        (low, high), profile = np.sort(scaling.undo(ends), axis=0), None
    else:
        if not -MAX_MAGNITUDE < span[0] < span[1] < MAX_MAGNITUDE:
            raise InputError(f"the inputs' range must run from low to high, not {span}")
        low, high = (np.full(original.inputs, float(end)) for end in span)
        rows = large = np.random.RandomState(0).uniform(low, high, (count, original.inputs))
        extreme, profile = np.where(rows < (low + high) / 2, low, high), Profile(low, high, rows)
    names = original.input_names or [f"x{index + 1}" for index in range(original.inputs)]
    # With a span, `predict` reports the values that fall outside it.
    columns = [
        NumberColumn(name, (least + most) / 2, (least, most))
        for name, least, most in zip(names, low.tolist(), high.tolist(), strict=True)
    ]
    return Sample(
        rows=rows, large_rows=large, extreme_rows=extreme, columns=columns, profile=profile
    )


def _affordable(original: Original, rows: int) -> int:
    units = original.inputs + sum(layer.weights.shape[1] for layer in original.layers)
    return min(rows, max(_MOST_VALUES // units, 64))
