"""`import_network`: take over a network that was trained elsewhere."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from gateprop.data import Encoding, Source
from gateprop.data.notes import warn
from gateprop.data.table import UNKNOWN, distinct
from gateprop.data.wording import listing, quote
from gateprop.declaration import checks_arguments
from gateprop.defaults.choices import Recipe
from gateprop.errors import InputError
from gateprop.files import MODEL, PathLike, check_outputs
from gateprop.importing.agreement import Agreement, compare
from gateprop.importing.conversion import Choices, convert
from gateprop.importing.network_kinds import read_network
from gateprop.importing.original import Original
from gateprop.importing.sample import Sample, random_sample, read_sample
from gateprop.importing.task import check_task, guess_task
from gateprop.model import Model
from gateprop.options import Columns, native


@dataclass(frozen=True, eq=False)
class Import:
    model: Model
    agreement: Agreement
    notes: tuple[str, ...]  # For the user, one line each: what was guessed, assumed or changed.

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        model = self.model
        measured = {k: v for k, v in asdict(self.agreement).items() if v is not None}
        summary = {
            "network": model.formats_summary(),
            "agreement": measured,
            "training": {"rate": model.rate, "weights_sha256": model.state.weights_sha256},
        }
        if "accuracy" in measured:
            both = {"fixed": measured.pop("accuracy"), "float": measured.pop("original_accuracy")}
            summary["accuracy"] = both
        return summary


@checks_arguments
def import_network(
    source: Any,
    output: PathLike | None = None,
    *,
    activations: Sequence[str | tuple[str, float]] | None = None,
    data: Source | None = None,
    target: Columns | None = None,
    drop: Columns = (),
    header: bool | None = None,
    decimal: str | None = None,
    input_range: tuple[float, float] | None = None,
    task: str | None = None,
    labels: Sequence | None = None,
    weight_bits: int | None = None,
    activation_frac: int | None = None,
    rate: float | None = None,
    seed: int = Recipe.seed,
) -> Import:
    """Make a model of a trained network, and save it as `output` if given.

    `source` is an ONNX or Keras file or model, a PyTorch module, a fitted scikit-learn MLP or
    pipeline, or a list of (weights, biases) with `activations`.

    Formats are chosen from `data`, which may have targets
    or not, or else from the `input_range` that all inputs keep to. One of them is needed unless
    the network scales its inputs itself.
    """
    check_outputs((output, MODEL), inputs=[source, data])
    if data is not None and input_range is not None:
        raise InputError("give either data or the inputs' range, not both")
    if data is None and (target or drop):
        raise InputError("columns can be chosen only in data, and none was given")
    choices = Choices(
        weight_bits=native(weight_bits),
        activation_frac=native(activation_frac),
        rate=native(rate),
        seed=native(seed),
    )
    original = read_network(source, activations, data)
    task = task or ("classify" if labels is not None else original.task)
    if task is not None:
        check_task(original, task)
    if data is None:
        sample = random_sample(original, input_range)
    else:
        sample = read_sample(data, original, task, target, drop, header, decimal)
        warn(sample.notes)
    notes = [*original.notes, *sample.notes]
    if task is None:
        task, evidence = guess_task(original, sample)
        check_task(original, task)
        notes.append(f"guessed the task: {task}, as {evidence} (--task overrides)")
    plain = _plain_encoding(original, task, original.labels if labels is None else labels)
    if len(sample.target_places) != len(plain.target_columns):
        sample = replace(sample, target_places=(), target_is_guessed=False)
    if task == "classify":
        sample.check_classes(len(plain.labels))
    if task == "classify" and labels is None and (found := _labels_in(sample, plain)):
        names = listing([quote(label) for label in found])
        if original.labels is None:
            plain = _plain_encoding(original, task, found)
            notes.append(f"named the classes from the data, in order: {names} (--labels overrides)")
        else:
            notes.append(f"kept the network's labels; to learn from {names}, give them as --labels")

    model = convert(original, plain, sample, choices)
    if (
        original.softmax
        or original.layers[-1].activation is not model.network.layers[-1].activation
    ):
        notes.append(
            f"{'the softmax is left to the host' if original.softmax else 'outputs were logits'}: "
            "the same class wins, and further learning uses logistic outputs"
        )
    agreement = compare(model, original, sample)
    if not agreement.is_close and not original.is_quantised:
        advice = "more --weight-bits or --activation-frac" + " or --data" * (data is None)
        notes.append(f"the model strays from its original: try {advice}")
    if output is not None:
        model.save(output)
    return Import(model, agreement, tuple(notes))


def _plain_encoding(original: Original, task: str, labels: Sequence | None) -> Encoding:
    classes = max(original.outputs, 2)
    if task != "classify":
        labels = None
    elif labels is not None and not len(labels) == len(set(labels)) == classes:
        raise InputError(f"{original.name} needs {classes} different labels, not {list(labels)}")
    return Encoding.plain(original.inputs, original.outputs, task, labels)


def _labels_in(sample: Sample, plain: Encoding) -> Sequence | None:
    """The data's classes, if they are as many as the network's and have other names."""
    if sample.table is None or not sample.target_places:
        return None
    (place,) = sample.target_places
    values = distinct(sample.table[place])[1]
    if (
        len(values) != len(plain.labels)
        or (sample.table.lookup(place, plain.labels) != UNKNOWN).all()
    ):
        return None
    # Training tools number classes in sorted order.
    return sorted(int(v) if isinstance(v, float) and v.is_integer() else v for v in values)
