"""The rows that formats are chosen from: the user's, or random ones in their place."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from gateprop.data import Encoding, Source
from gateprop.data.columns import Column, NumberColumn, TargetColumn, UnusedColumn
from gateprop.data.inputs import fit_inputs
from gateprop.data.limits import MAX_MAGNITUDE
from gateprop.data.matching import hints_for, match_columns
from gateprop.data.percentages import as_fractions
from gateprop.data.roles import is_empty
from gateprop.data.scaling import Profile
from gateprop.data.sources import read_source
from gateprop.data.table import Table, distinct, unique_names
from gateprop.data.wording import counted
from gateprop.errors import InputError
from gateprop.importing.original import Original
from gateprop.options import Columns

# Of inputs that a network standardises itself: where they lie, and how far a lone one may stray.
_STANDARD_REACH, _STANDARD_PEAK = 8, 32
_CHANGE_OF_UNIT = 8  # A factor for all inputs that is nearer to 1 says nothing of their size.
_MOST_ROWS = 10_000
_RANDOM_ROWS = 4_000
_MOST_VALUES = 1 << 24  # Rows times units.


@dataclass(frozen=True, eq=False, kw_only=True)
class Sample:
    """All values are unscaled."""

    rows: np.ndarray  # Typical ones.
    span: np.ndarray  # The least value of each input, and the greatest.
    # What the input format must hold. Without a table, no signal may saturate within the span.
    extremes: np.ndarray
    columns: Sequence[NumberColumn]
    profile: Profile | None = None  # None if the network's own scaling is all that is known.
    table: Table | None = None
    picked: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # `rows` in the table.
    input_places: Sequence[int] = ()
    target_places: Sequence[int] = ()
    target_is_guessed: bool = False
    notes: Sequence[str] = ()

    def check_classes(self, count: int) -> None:
        """If the last column is no target, every input may have come from the wrong column."""
        if self.table is None or not self.target_is_guessed:
            return
        table, (place,) = self.table, self.target_places
        if (found := len(distinct(table[place])[1])) > count:
            raise InputError(
                f"{table.origin}, {table.describe(place)} has {found:,} values, too many for the "
                f"target of {count} classes: name the --target, or a column to --drop"
            )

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
    data: Source,
    original: Original,
    task: str | None,
    target: Columns | None,
    drop: Columns,
    header: bool | None = None,
    decimal: str | None = None,
) -> Sample:
    hints = hints_for(None, original.input_names, target, drop, header=header, decimal=decimal)
    table = read_source(data, hints)[0]
    if task is None:  # Only the number of target columns matters here.
        beyond = len(table.columns) - len(table.find(drop)) - original.inputs
        task = "regress" if beyond == original.outputs else "classify"
    plain = Encoding.plain(original.inputs, original.outputs, task)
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

    # A category's place among the inputs is unknown, so every input has to be a number already.
    cells = list(table.columns)
    for at in places.inputs:
        cells[at] = table.numbers(at)
    table = as_fractions(replace(table, columns=cells), places.inputs)
    names = original.input_names or [
        (table.header[at] if table.header else "") or f"x{at + 1}" for at in places.inputs
    ]
    for at in places.inputs:
        if is_empty(table, at, np.arange(len(table))):
            raise InputError(f"{table.origin}, {table.describe(at)}: it is empty")
    fitted, profile, _ = fit_inputs(
        table, dict(zip(places.inputs, names, strict=True)), np.arange(len(table))
    )
    columns = _with_own_fills(original, [c for c in fitted if isinstance(c, NumberColumn)])

    order = np.random.RandomState(0).permutation(len(table))
    picked = np.sort(order[: _affordable(original, _MOST_ROWS)])
    rows = np.column_stack([table.numbers(at)[picked] for at in places.inputs]).astype(np.float64)
    gaps = np.isnan(rows)
    rows = np.where(gaps, [column.fill for column in columns], rows)
    how = "with medians" if original.input_fill is None else "as the network does"
    filled = [f"filled {counted(int(gaps.sum()), 'missing cell')} {how}"] * bool(gaps.any())
    return Sample(
        rows=rows,
        span=np.array([profile.low, profile.high]),
        extremes=np.array([profile.low, profile.high]),
        columns=columns,
        profile=profile,
        table=table,
        picked=picked,
        input_places=places.inputs,
        target_places=target_places,
        target_is_guessed=bool(places.targets and not (target or table.targets)),
        notes=[*table.notes, *places.notes, *filled],
    )


def random_sample(original: Original, input_range: tuple[float, float] | None) -> Sample:
    """Rows spread evenly over the range given, or the one that the network's source gives."""
    random, scaling = np.random.RandomState(0), original.input_scaling
    shape = _affordable(original, _RANDOM_ROWS), original.inputs
    span, notes = original.input_span, []
    if input_range is not None:
        if not -MAX_MAGNITUDE < input_range[0] < input_range[1] < MAX_MAGNITUDE:
            raise InputError(f"the inputs' range must run from low to high, not {input_range}")
        span = np.outer(input_range, np.ones(original.inputs))
    elif span is not None:
        notes.append(f"took the inputs' range from {original.name}")
    if span is not None:
        rows, extremes = random.uniform(span[0], span[1], shape), span
        profile: Profile | None = Profile(span[0], span[1], rows)
    elif _standardises(original):
        ends = np.outer([-1, 1], np.ones(original.inputs))
        span = np.sort(scaling.undo(_STANDARD_REACH * ends), axis=0)
        extremes = scaling.undo((_STANDARD_PEAK - 1) * ends)
        rows, profile = scaling.undo(random.randn(*shape)), None
        notes.append(f"took the inputs to lie within +-{_STANDARD_REACH} once it has scaled them")
    else:
        raise InputError(
            f"{original.name} does not say how large its inputs are, and fixed point has to know: "
            "give typical rows as --data, or the least and greatest value as --input-range"
        )
    names = original.input_names or [f"x{index + 1}" for index in range(original.inputs)]
    # `predict` reports the values that fall outside a column's span.
    columns = [
        NumberColumn(name, (least + most) / 2, (least, most))
        for name, (least, most) in zip(names, span.T.tolist(), strict=True)
    ]
    columns = _with_own_fills(original, columns)
    return Sample(
        rows=rows, span=span, extremes=extremes, columns=columns, profile=profile, notes=notes
    )


def _with_own_fills(original: Original, columns: list[NumberColumn]) -> list[NumberColumn]:
    if original.input_fill is None:
        return columns
    fills = np.full(original.inputs, original.input_fill).tolist()
    return [msgspec.structs.replace(c, fill=fill) for c, fill in zip(columns, fills, strict=True)]


def _standardises(original: Original) -> bool:
    """Whether the network's own scaling looks made to bring its inputs to a size of about 1."""
    offset, scale = original.input_scaling.offset, np.abs(original.input_scaling.scale)
    if np.ptp(scale) > 0:
        return bool(np.mean(scale != 1) > 0.5)
    factor = float(np.max(scale))
    return max(factor, 1 / factor) >= _CHANGE_OF_UNIT or (factor != 1 and bool(np.any(offset)))


def _affordable(original: Original, rows: int) -> int:
    units = original.inputs + sum(layer.weights.shape[1] for layer in original.layers)
    return min(rows, max(_MOST_VALUES // units, 64))
