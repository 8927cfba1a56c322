"""What a model remembers about each column of its training table.

These records are written to model files field by field, so no name or meaning may change. A field
that a file leaves out has its default, which is how model format 1 behaves.
"""

import msgspec

Label = str | bool | int | float
BLANK = ""  # The category of missing cells, where the training rows had some.


class _Column(
    msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, tag_field="kind"
):
    name: str


class NumberColumn(_Column, frozen=True, tag="number"):
    """One input, whose value is the cell."""

    fill: float  # Stands in for a missing cell.
    span: tuple[float, float] | None  # The least and greatest training value, where known.
    bounds: tuple[float, float] | None = None  # A cell outside them is wild, and counts as missing.
    marks_gaps: bool = False  # A second input is 1 where the cell is missing, and else 0.
    percent: bool = False  # The training cells had % signs, and 7% was 0.07.

    @property
    def input_names(self) -> tuple[str, ...]:
        return (self.name, f"{self.name}=(blank)") if self.marks_gaps else (self.name,)


class CategoryColumn(_Column, frozen=True, tag="category"):
    """One input a category, whose value is 1 where the cell holds that category and else 0.

    Two categories share one input, which is the second one's.
    """

    categories: tuple[str, ...]
    fill: int  # Which category stands in for a missing cell, counted from 0.

    @property
    def first_input(self) -> int:
        """The first category that has an input of its own."""
        return int(len(self.categories) == 2)

    @property
    def input_names(self) -> tuple[str, ...]:
        return tuple(
            f"{self.name}={word or '(blank)'}" for word in self.categories[self.first_input :]
        )


class LabelColumn(_Column, frozen=True, tag="label"):
    """A target that holds classes."""

    labels: tuple[Label, ...]


class ValueColumn(_Column, frozen=True, tag="value"):
    """A real-valued target. The network learns `(value - offset) * scale`."""

    offset: float
    scale: float
    percent: bool = False  # As for a `NumberColumn`.
    keeps_wild: bool = True  # Whether rows with a wild target are learned from.


class UnusedColumn(_Column, frozen=True, tag="unused"):
    """Left out. It is remembered so that files without a header still line up."""


class Signal(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """How rows are taken as samples of signals."""

    taps: int = 1  # A window is so many rows.
    lag: int = 0  # The window that ends at row n has the target of row n - lag.
    raw_inputs: bool = False  # Inputs are whole numbers, and their scales powers of two.
    raw_targets: bool = False  # So are the targets.
    levels: tuple[float, ...] = ()  # The only values that the targets took, if they are few.
    level_shares: tuple[float, ...] = ()  # How often they took each.

    @property
    def own_past(self) -> bool:
        """Whether the targets are the signals themselves, one row on."""
        return self.lag < 0


InputColumn = NumberColumn | CategoryColumn
TargetColumn = LabelColumn | ValueColumn
Column = InputColumn | TargetColumn | UnusedColumn
