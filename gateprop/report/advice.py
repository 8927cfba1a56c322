"""Whether fixed point lost accuracy against float, and which format to widen if it did.

The advice is found by experiment, since symptoms mislead: a coarse delta, a coarse weight and a
coarse activation all end as updates that are lost. Training is repeated with every suspect
widened, and then each change that turns out not to be needed is taken back.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gateprop.data import Encoding, Examples
from gateprop.defaults.choices import Recipe
from gateprop.defaults.number_formats import COARSE_FRAC
from gateprop.errors import InputError
from gateprop.golden.learning.epochs import rows_right
from gateprop.golden.network.shape import MAX_TABLE_FRAC, Network
from gateprop.golden.network.workspace import WEIGHT
from gateprop.golden.numbers.formats import MAX_WIDTH
from gateprop.report.rows import float_twin, judged_rows, sample
from gateprop.scoring import score
from gateprop.training import Start, Training, prepare, train_from

Options = dict[str, Any]  # Fields of `Recipe`. `None` leaves an option out.

TOLERATED_ACCURACY = 0.005
TOLERATED_R2 = 0.001
TOLERATED_MSE_SHARE = 0.1  # About 5% of the RMSE.
_BEYOND_CHANCE = 1.645  # Standard deviations: one run in twenty gets there by luck.

# Work is counted in weights visited rather than timed, so every machine gives the same advice.
_TRIAL_WORK = 300_000_000
_NEURON_WORK, _EPOCH_WORK = 40, 30_000

_USUAL = Recipe(activation_frac=COARSE_FRAC)
_REMEDIES = {
    "weight_bits": "widen the weights",
    "weight_frac": "move the weights' binary point",
    "activation_frac": "widen the activations",
    "delta_bits": "widen the deltas",
    "rounding": "dither the updates",
}


@dataclass(frozen=True)
class Advice:
    text: str
    lost: bool = False
    options: Options = field(default_factory=dict)  # To train with, in place of those given.
    confirmed: bool = False  # The whole training was repeated with them, and came back to float.

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"advice": vars(self)}


@dataclass(frozen=True, eq=False)
class _Gap:
    """How far fixed point is behind float, from each one's loss on each of the same rows."""

    behind: np.ndarray
    tolerated: float
    every_row_counts: bool

    @classmethod
    def of(cls, training: Training, reference: Training, rows: Examples) -> "_Gap":
        encoding = training.model.encoding
        fixed = _row_losses(encoding, rows, training.model.evaluate)
        real = _row_losses(encoding, rows, float_twin(reference).predict)
        tolerated = TOLERATED_ACCURACY
        if not encoding.has_classes:
            # A signal's error is judged in decibels, in which it is never too small to matter.
            floor = 0 if encoding.signal else TOLERATED_R2
            tolerated = max(floor, TOLERATED_MSE_SHARE * float(real.mean()))
        return cls(fixed - real, tolerated, training.dataset.truth_table)

    @property
    def size(self) -> float:
        return float(self.behind.mean())

    @property
    def matters(self) -> bool:
        return self.size > self.tolerated

    @property
    def is_beyond_chance(self) -> bool:
        """For classes, this is McNemar's test."""
        chance = 0 if self.every_row_counts else _BEYOND_CHANCE * np.linalg.norm(self.behind)
        return bool(self.behind.sum() > chance)

    def makes_up_for(self, loss: "_Gap") -> bool:
        return not self.matters or (not self.is_beyond_chance and self.size <= loss.size / 3)


def advise(training: Training, given: Mapping[str, Any] | None, epochs: int | None) -> Advice:
    """`given` and `epochs` are the recipe's options as typed; `None` for a resumed model."""
    rows = judged_rows(training)
    gap = _Gap.of(training, training, rows)
    if not np.isfinite(gap.size):
        return Advice("float diverged, so there is nothing to compare with; try a lower --rate")
    if not gap.matters:
        return Advice("fixed point loses nothing that matters against float")

    network = training.model.network
    suspects = _back_to_defaults(network, given or {})
    attempts = [suspects] if suspects else []
    if gap.is_beyond_chance:
        attempts.append(suspects | _past_defaults(network))
    trials = _Trials(training, given, epochs, rows, gap) if attempts and given is not None else None
    if attempts and not (trials and trials.loss.matters):
        return _untried(training, suspects)
    for changes in attempts:
        if trials and (trial := trials.recovery(changes)):
            return trials.advice(*trials.fewest(changes, trial))
    if not gap.is_beyond_chance:
        return Advice(f"fixed point is behind float, but on {len(rows):,} rows that may be chance")
    text = "accuracy is lost, and wider formats did not bring it back; try another --rate or --seed"
    return Advice(text, lost=True)


class _Trials:
    """Repeats a training with other formats: whole if that is cheap, or else cut short."""

    def __init__(
        self,
        training: Training,
        given: Mapping[str, Any],
        epochs: int | None,
        rows: Examples,
        loss: _Gap,
    ) -> None:
        self._given, self._epochs, self._dataset = given, epochs, training.dataset
        self._reference, self._rows, self.loss = training, rows, loss
        self._learned = training.dataset.train
        per_sample = _sample_work(training)
        affordable = _TRIAL_WORK // (per_sample * len(self._learned) + _EPOCH_WORK)
        self._whole = affordable >= len(training.epochs)
        if not self._whole:
            self._learned = sample(self._learned, max(_TRIAL_WORK // per_sample, 1))
            self._epochs, self._rows = max(affordable, 1), sample(rows, max(len(rows) // 4, 1000))
            self._reference = train_from(self._start({}), self._epochs)
            self.loss = _Gap.of(self._reference, self._reference, self._rows)

    def recovery(self, changes: Options) -> Training | None:
        """The training with `changes`, if it comes back to float."""
        try:
            start = self._start(changes)
        except InputError:  # Too wide for the accumulators.
            return None
        trial = train_from(start, self._epochs, compare_float=False)
        gap = _Gap.of(trial, self._reference, self._rows)
        return trial if gap.makes_up_for(self.loss) else None

    def fewest(self, changes: Options, trial: Training) -> tuple[Options, Training]:
        """Take back what is not needed, first what costs the most hardware."""
        for name in _REMEDIES:
            others = {other: value for other, value in changes.items() if other != name}
            if name in changes and others and (leaner := self.recovery(others)):
                changes, trial = others, leaner
        return changes, trial

    def advice(self, changes: Options, trial: Training) -> Advice:
        after, before = (
            score(each.model.encoding, self._rows, each.model.evaluate)
            for each in (trial, self._reference)
        )
        run = "trained that way, it" if self._whole else "a shortened training"
        text = f"{_instruction(changes)}; {run} went from {before} to {after}"
        return Advice(text, lost=True, options=changes, confirmed=self._whole)

    def _start(self, changes: Options) -> Start:
        start = prepare(self._dataset, **{**self._given, **changes})
        none = self._rows.take(slice(0))  # Trials are scored here, not by `train_from`.
        return replace(start, dataset=replace(self._dataset, train=self._learned, test=none))


def _untried(training: Training, suspects: Options) -> Advice:
    """For a loss that no affordable trial shows."""
    weight = training.model.network.layers[0].weight
    if not suspects and training.saturations[:, WEIGHT].any() and weight.width <= MAX_WIDTH - 2:
        suspects = {"weight_bits": weight.width + 2, "weight_frac": weight.frac}
    if not suspects:
        return Advice("accuracy is lost, and no format stands out; try `gateprop sweep`", lost=True)
    return Advice(f"{_instruction(suspects)}; this was not tried", lost=True, options=suspects)


def _back_to_defaults(network: Network, given: Mapping[str, Any]) -> Options:
    changes: Options = {
        name: getattr(_USUAL, name)
        for name, bits in _widths(network).items()
        if bits < getattr(_USUAL, name)
    }
    if given.get("weight_frac") is not None:
        changes["weight_frac"] = None
    if network.rounding != _USUAL.rounding:
        changes["rounding"] = str(_USUAL.rounding)
    return changes


def _past_defaults(network: Network) -> Options:
    """Weights gain both range and precision."""
    bits = {name: max(n, getattr(_USUAL, name)) for name, n in _widths(network).items()}
    weight = network.layers[0].weight
    weight_bits = min(bits["weight_bits"] + 8, MAX_WIDTH)
    return {
        "weight_bits": weight_bits,
        "weight_frac": weight.frac + (weight_bits - weight.width) // 2,
        "activation_frac": min(bits["activation_frac"] + 4, MAX_TABLE_FRAC),
        "delta_bits": min(bits["delta_bits"] + 8, MAX_WIDTH),
    }


def _widths(network: Network) -> dict[str, int]:
    return {
        "weight_bits": min(layer.weight.width for layer in network.layers),
        "activation_frac": max(layer.output.frac for layer in network.layers),
        "delta_bits": min(layer.delta.width for layer in network.layers),
    }


def _instruction(changes: Options) -> str:
    names = [name for name in _REMEDIES if name in changes]
    flags = {name: "--" + name.replace("_", "-") for name in names}
    typed = [f"{flags[name]} {changes[name]}" for name in names if changes[name] is not None]
    how = [f"with {' '.join(typed)}"] if typed else []
    how += [f"without {flags[name]}" for name in names if changes[name] is None]
    if "weight_bits" in names and "weight_frac" in names:
        names.remove("weight_frac")
    what = " and ".join(_REMEDIES[name] for name in names).replace("and widen", "and")
    return f"{what}: train {' and '.join(how)}"


def _sample_work(training: Training) -> int:
    network, inputs = training.model.network, training.dataset.train.inputs[:1000]
    skipped = np.mean(inputs == 0) * network.inputs * network.shape[1]
    return int(network.weight_count - skipped) + _NEURON_WORK * sum(network.shape[1:])


def _row_losses(
    encoding: Encoding,
    rows: Examples,
    evaluate: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
) -> np.ndarray:
    """1 for a wrong row and 0 for a right one, or the squared error of standardised targets."""
    with np.errstate(all="ignore"):
        sums, outputs = evaluate(rows.inputs)
        if not encoding.has_classes:
            return np.square(outputs - rows.targets).mean(axis=1)
    one_hot = encoding.task == "classify" and encoding.outputs > 1
    return 1.0 - rows_right(sums, rows.targets, one_hot=one_hot)
