"""What a network's outputs mean: classes or quantities. In doubt, the user has to say."""

import numpy as np

from gateprop.data.table import Words, distinct
from gateprop.data.wording import quote
from gateprop.errors import InputError
from gateprop.golden.network.activations import Activation
from gateprop.importing.original import Original
from gateprop.importing.sample import Sample

_TASKS = ("classify", "multilabel", "regress")
_CLEAR_FIT = 0.5  # The share of the variance that outputs must explain to stand for some values.
_MOSTLY = 0.8

Guess = tuple[str, str]  # A task, and the evidence for it.


def check_task(original: Original, task: str) -> None:
    if task not in _TASKS:
        raise InputError(f"an import's task is one of {', '.join(_TASKS)}, not {quote(task)}")
    if task == "regress" and (original.softmax or original.layers[-1].activation.is_threshold):
        raise InputError(f"{original.name} chooses between classes, so it cannot regress")
    if task != "regress" and _gives_quantities(original):
        raise InputError(f"{original.name} has ReLU or rescaled outputs, so it cannot {task}")


def guess_task(original: Original, sample: Sample) -> Guess:
    if _gives_quantities(original):
        return "regress", "its outputs are rectified or rescaled"
    sums, outputs = original.evaluate(sample.rows)
    if sample.target_places:
        guess = _from_targets(original, sample, sums, outputs)
    else:
        guess = _from_outputs(original, sample.rows, sums, outputs)
    if guess is None:
        raise InputError(
            f"nothing shows whether the outputs of {original.name} stand for classes or for "
            "quantities: give --task classify, --task multilabel or --task regress"
        )
    return guess


def _gives_quantities(original: Original) -> bool:
    last, scaling = original.layers[-1], original.target_scaling
    if last.activation is Activation.LINEAR:  # Any scaling here is that of a quantiser.
        return False
    rescaled = bool(np.any(scaling.scale != 1) or np.any(scaling.offset))
    return rescaled or not last.activation.is_bounded


def _decides(original: Original) -> bool:
    last = original.layers[-1].activation
    return last is Activation.SIGMOID or last.is_threshold


def _from_targets(
    original: Original, sample: Sample, sums: np.ndarray, outputs: np.ndarray
) -> Guess | None:
    assert sample.table is not None
    table, places = sample.table, sample.target_places
    if len(places) < original.outputs:
        return "classify", "the data has one target for all of its outputs"
    words = any(isinstance(table[place], Words) for place in places)
    two_valued = all(len(distinct(table[place])[1]) <= 2 for place in places)
    classes = "classify" if len(places) == 1 else "multilabel", "the data's targets are classes"
    if words or (two_valued and _decides(original)):
        one_hot = len(places) > 1 and _one_fires(sums)
        return ("classify", "one output fires at a time") if one_hot else classes
    if not two_valued:
        return "regress", "the data's targets are quantities"
    # Two values may have been learned as quantities, or as the signs of logits.
    targets = np.column_stack([table.numbers(place)[sample.picked] for place in places])
    if _explains(outputs, targets):
        return "regress", "its outputs are close to the data's targets"
    one_hot = len(places) > 1 and ((targets > 0).sum(axis=1) == 1).all()
    if one_hot and np.mean(sums.argmax(axis=1) == targets.argmax(axis=1)) >= _MOSTLY:
        return "classify", "its largest output is the data's one target that is set"
    return classes if np.mean((sums >= 0) == (targets > targets.min(axis=0))) >= _MOSTLY else None


def _from_outputs(
    original: Original, rows: np.ndarray, sums: np.ndarray, outputs: np.ndarray
) -> Guess | None:
    last = original.layers[-1].activation
    if original.outputs == 1:
        return "classify" if _decides(original) else "regress", f"it has one {last} output"
    may_rebuild = not last.is_threshold and original.outputs == original.inputs
    inputs = rows, original.input_scaling.apply(rows)
    if may_rebuild and any(_explains(outputs, each) for each in inputs):
        return "regress", "its outputs reproduce its inputs"
    if last is not Activation.LINEAR and _one_fires(sums):
        return "classify", "one output fires at a time"
    return None


def _one_fires(sums: np.ndarray) -> bool:
    """Mostly one sum is positive, and it is not always the same."""
    fires = sums >= 0
    return bool(np.mean(fires.sum(axis=1) == 1) >= _MOSTLY and (fires != fires[0]).any())


def _explains(outputs: np.ndarray, values: np.ndarray) -> bool:
    left = np.nanmean(np.square(outputs - values), axis=0).sum()
    return bool(left <= (1 - _CLEAR_FIT) * np.nanvar(values, axis=0).sum() + 1e-12)
