"""How a user's columns become a network's inputs, and its outputs the user's answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from gateprop.data.columns import (
    CategoryColumn,
    Column,
    InputColumn,
    Label,
    LabelColumn,
    NumberColumn,
    Signal,
    TargetColumn,
    ValueColumn,
)
from gateprop.data.limits import MAX_CLASSES, MAX_COLUMNS, check_limit
from gateprop.data.wording import first_line, quote
from gateprop.errors import InputError

TASKS = ("classify", "multilabel", "regress", "reconstruct")


class _Stored(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    task: str
    named: bool
    columns: tuple[Column, ...]
    outputs: int
    offset: list[float]
    scale: list[float]
    decimal: Literal[".", ","] | None = None
    fractions: bool = False
    signal: Signal | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Encoding:
    """Everything that was fitted on the training rows. It is valid, or it cannot be made."""

    task: str  # One of TASKS.
    named: bool  # Whether the columns' names are the user's; if not, only their order counts.
    columns: tuple[Column, ...]  # In the table's order, which inputs and outputs follow too.
    outputs: int
    offset: np.ndarray  # One float64 an input: input = float32((value - offset) * scale).
    scale: np.ndarray
    decimal: Literal[".", ","] | None = None  # The training file's mark, if its numbers had commas.
    fractions: bool = True  # In a column that was trained on fractions, 7% is 0.07 and not 7.
    signal: Signal | None = None

    def __post_init__(self) -> None:
        check_limit("the encoding", self.inputs, MAX_COLUMNS, "inputs")
        check_limit("the encoding", self.outputs, MAX_CLASSES, "outputs")
        fault = self._input_fault() or self._target_fault() or self._signal_fault()
        if fault:
            raise InputError(f"the encoding is not valid: {fault}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Encoding) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash(self.columns)

    @classmethod
    def plain(
        cls,
        inputs: int,
        outputs: int,
        task: str,
        labels: Any = None,
        offset: ArrayLike | None = None,
        scale: ArrayLike | None = None,
    ) -> "Encoding":
        """For a network with no table behind it: `inputs` numbers in order, then the targets.

        Labels count from 0 unless given; for "multilabel" they are one pair an output.
        """
        try:
            offsets = np.full(inputs, 0.0 if offset is None else offset, np.float64)
            scales = np.full(inputs, 1.0 if scale is None else scale, np.float64)
        except ValueError:
            raise InputError(
                f"offset and scale need a number for each of {inputs} inputs"
            ) from None
        columns: list[Column] = [
            NumberColumn(f"x{i + 1}", fill, None) for i, fill in enumerate(offsets.tolist())
        ]
        names = target_names(outputs)
        if task == "regress":
            columns += [ValueColumn(name, 0.0, 1.0) for name in names]
        elif task == "multilabel":
            pairs = [(0, 1)] * outputs if labels is None else labels
            columns += [LabelColumn(n, as_labels(p)) for n, p in zip(names, pairs, strict=False)]
        else:
            classes = range(max(outputs, 2)) if labels is None else labels
            columns.append(LabelColumn("y", as_labels(classes)))
        return cls(
            task=task,
            named=False,
            columns=tuple(columns),
            outputs=outputs,
            offset=offsets,
            scale=scales,
        )

    @cached_property
    def input_columns(self) -> tuple[InputColumn, ...]:
        return tuple(column for column in self.columns if isinstance(column, InputColumn))

    @cached_property
    def target_columns(self) -> tuple[TargetColumn, ...]:
        return tuple(column for column in self.columns if isinstance(column, TargetColumn))

    @cached_property
    def input_names(self) -> tuple[str, ...]:
        return tuple(name for column in self.input_columns for name in column.input_names)

    @cached_property
    def cell_rules(self) -> np.ndarray:
        """A record for each input: its stand-in, trained range and wild bounds."""
        anything = -np.inf, np.inf
        records = []
        for column in self.input_columns:
            if isinstance(column, NumberColumn):
                span, bounds = column.span or anything, column.bounds or anything
                records.append((column.fill, *span, *bounds, column.marks_gaps))
            zero_or_one = len(column.input_names) - isinstance(column, NumberColumn)
            records += [(0, 0, 1, *anything, False)] * zero_or_one
        numbers = [(name, float) for name in ("fill", "low", "high", "wild_below", "wild_above")]
        return np.array(records, [*numbers, ("marks_gaps", bool)])

    @property
    def inputs(self) -> int:
        """Of one row. A network sees those of the last `taps` rows."""
        return len(self.input_names)

    @property
    def taps(self) -> int:
        return self.signal.taps if self.signal else 1

    @property
    def window_names(self) -> tuple[str, ...]:
        """A name for each of a network's inputs."""
        ages = [f"[n-{age}]" for age in range(self.taps - 1, 0, -1)] + ["[n]" * (self.taps > 1)]
        return tuple(name + age for age in ages for name in self.input_names)

    @property
    def has_classes(self) -> bool:
        return self.task in ("classify", "multilabel")

    @property
    def targets_are_inputs(self) -> bool:
        """Whether a table needs no target columns, since the signals are their own targets."""
        return self.task == "reconstruct" or bool(self.signal and self.signal.own_past)

    @property
    def levels(self) -> tuple[float, ...]:
        return self.signal.levels if self.signal else ()

    @property
    def scaled_levels(self) -> np.ndarray:
        return (np.array(self.levels) - self.target_offset[0]) * self.target_scale[0]

    @property
    def target_names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.target_columns)

    @property
    def labels(self) -> tuple:
        """The classes in output order; for "multilabel" a pair an output; for "regress" none."""
        each = tuple(c.labels for c in self.target_columns if isinstance(c, LabelColumn))
        return each[0] if self.task == "classify" else each

    @property
    def output_names(self) -> tuple[str, ...]:
        """The class that each output stands for, or else its target column."""
        if self.task == "classify":
            return tuple(str(label) for label in self.labels[-self.outputs :])
        return self.window_names if self.task == "reconstruct" else self.target_names

    @property
    def target_offset(self) -> np.ndarray:
        return np.array([c.offset for c in self.target_columns if isinstance(c, ValueColumn)])

    @property
    def target_scale(self) -> np.ndarray:
        return np.array([c.scale for c in self.target_columns if isinstance(c, ValueColumn)])

    @property
    def answer_digits(self) -> int:
        """The significant digits that tell a regression's answers apart; 0 for labels.

        A target far from zero, such as a time stamp, spends some of them on its offset.
        """
        if self.has_classes:
            return 0
        spent = np.log10(np.abs(self.target_offset * self.target_scale).max(initial=1))
        return min(9 + int(spent), 17)

    def scaled_targets(self, values: np.ndarray) -> np.ndarray:
        largest = np.finfo(np.float32).max  # A held-out target can lie that far from the others.
        scaled = (values - self.target_offset) * self.target_scale
        return scaled.clip(-largest, largest).astype(np.float32)

    def decode(self, sums: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """The user's labels or values: (rows,) for one target column, else (rows, targets)."""
        if self.task == "regress":
            values = outputs / self.target_scale + self.target_offset
            return values[:, 0] if self.outputs == 1 else values
        if self.task == "multilabel":
            return np.where(sums >= 0, self._label_array[:, 1], self._label_array[:, 0])
        winners = sums[:, 0] >= 0 if self.outputs == 1 else sums.argmax(axis=1)
        return self._label_array.take(winners)

    @cached_property
    def _label_array(self) -> np.ndarray:
        mixed = np.array(self.labels, dtype=object)
        return np.array(self.labels) if len(set(map(type, mixed.flat))) == 1 else mixed

    def to_json(self) -> dict[str, Any]:
        offset, scale = self.offset.tolist(), self.scale.tolist()
        stored = _Stored(
            self.task,
            self.named,
            self.columns,
            self.outputs,
            offset,
            scale,
            self.decimal,
            self.fractions,
            self.signal,
        )
        return msgspec.json.decode(msgspec.json.encode(stored))

    @classmethod
    def from_json(cls, document: object) -> "Encoding":
        try:
            stored = msgspec.convert(document, _Stored)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise InputError(f"the encoding is not valid: {first_line(error)}") from None
        return cls(
            task=stored.task,
            named=stored.named,
            columns=stored.columns,
            outputs=stored.outputs,
            offset=np.array(stored.offset),
            scale=np.array(stored.scale),
            decimal=stored.decimal,
            fractions=stored.fractions,
            signal=stored.signal,
        )

    def _input_fault(self) -> str | None:
        if not self.inputs:
            return "it has no inputs"
        if len({column.name for column in self.columns}) < len(self.columns):
            return "two columns have one name"
        if not self.offset.shape == self.scale.shape == (self.inputs,):
            return f"{self.inputs} inputs need as many offsets and scales"
        if not np.isfinite([self.offset, self.scale]).all():
            return "an offset or a scale is not finite"
        for column in self.input_columns:
            if isinstance(column, CategoryColumn):
                sound = 0 <= column.fill < len(column.categories) == len(set(column.categories))
            else:
                low, high = column.span or column.bounds or (0, 0)
                below, above = column.bounds or (low, high)
                sound = (
                    -np.inf < below <= low <= high <= above < np.inf and abs(column.fill) < np.inf
                )
            if not sound:
                return f"column {quote(column.name)} has impossible values"
        return None

    def _target_fault(self) -> str | None:
        if self.task not in TASKS:
            return f"the task is {quote(self.task)}, not one of {', '.join(TASKS)}"
        targets = self.target_columns
        for column in targets:
            if isinstance(column, ValueColumn):
                finite = bool(np.isfinite([column.offset, column.scale]).all())
                sound = self.task == "regress" and finite and column.scale != 0
            else:
                count = len(column.labels)
                finite = all(np.isfinite(x) for x in column.labels if isinstance(x, float))
                fits = count >= 2 if self.task == "classify" else count == 2
                sound = self.task != "regress" and finite and fits
                sound = sound and len(set(column.labels)) == count
            if not sound:
                return f"target {quote(column.name)} has labels or a scale unfit to {self.task}"
        if self.task == "reconstruct":
            matched = not targets and self.outputs == self.inputs * self.taps
        elif self.task != "classify":
            matched = self.outputs == len(targets) > 0
        else:
            classes = len(self.labels) if len(targets) == 1 else None
            matched = self.outputs == classes or (self.outputs, classes) == (1, 2)
        return None if matched else f"its targets and labels do not make {self.outputs} outputs"

    def _signal_fault(self) -> str | None:
        if not (signal := self.signal):
            return None
        next_values = signal.lag == -1 and len(self.input_columns) == len(self.target_columns)
        levels_rise = np.isfinite(signal.levels).all() and (np.diff(signal.levels) > 0).all()
        sound = signal.taps >= 1 and (signal.lag >= 0 or next_values) and levels_rise
        return None if sound else "its taps, lag or levels are impossible"


def target_names(count: int) -> list[str]:
    """Names for targets that came without."""
    return ["y"] if count == 1 else [f"y{index + 1}" for index in range(count)]


def as_labels(values: Sequence) -> tuple[Label, ...]:
    """The values as Python's own scalars, which is what a model file can hold."""
    plain = (value.item() if isinstance(value, np.generic) else value for value in values)
    return tuple(value if isinstance(value, Label) else str(value) for value in plain)
