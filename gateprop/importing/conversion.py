"""From an `Original` to the `Model` that follows it most closely."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gateprop.data import Encoding
from gateprop.data.columns import TargetColumn, ValueColumn
from gateprop.data.scaling import fit_scaling
from gateprop.defaults.choices import Recipe
from gateprop.golden.network.shape import Activation, Layer
from gateprop.golden.network.state import State
from gateprop.importing import conditioning
from gateprop.importing.agreement import fixed_answers
from gateprop.importing.formats import Widths, design
from gateprop.importing.original import Dense, Original, Scaling
from gateprop.importing.sample import Sample
from gateprop.model import Model

_TABLE_FRACS = [10, 12]  # Each two bits make the tables eight times as large.
_WELL_SCALED_PEAKS = (0.5, 8)
_NEGLIGIBLE_ERROR = 0.002  # Of the sums, over their deviation.
_CLEAR_GAIN = 0.7


@dataclass(frozen=True, kw_only=True)
class Choices:
    weight_bits: int
    activation_frac: int | None
    rate: float | None
    seed: int

    def __post_init__(self) -> None:
        # Training has the same limits.
        Recipe(**{name: value for name, value in vars(self).items() if value is not None})


def convert(original: Original, plain: Encoding, sample: Sample, choices: Choices) -> Model:
    """The first candidate that is close enough; a later one has to be clearly closer."""
    if plain.task == "regress":
        original = conditioning.with_standard_outputs(original, sample.rows)
    elif original.layers[-1].activation is Activation.LINEAR and plain.task == "classify":
        original = conditioning.with_logistic_outputs(original, sample.rows)
    elif original.layers[-1].activation is Activation.LINEAR:
        last = replace(original.layers[-1], activation=Activation.SIGMOID)
        original = original.with_layer(-1, last)
    original = conditioning.with_moderate_signals(original, sample.rows)
    exact = original.evaluate(sample.rows)[0]

    best, least_error = None, np.inf
    table_fracs = [choices.activation_frac] if choices.activation_frac else _TABLE_FRACS
    if not any(layer.activation.has_table for layer in original.layers[:-1]):
        table_fracs = table_fracs[:1]
    for variant in _variants(original, sample):
        for table_frac in table_fracs:
            widths = Widths(weight_bits=choices.weight_bits, table_frac=table_frac)
            model = _model(variant, plain, sample, widths, choices)
            error = np.sqrt(np.square(fixed_answers(model, sample.rows)[0] - exact).mean())
            if error <= _NEGLIGIBLE_ERROR * exact.std(axis=0).mean():
                return model
            if best is None or error < _CLEAR_GAIN * least_error:
                best, least_error = model, error
    assert best is not None
    return best


def _variants(original: Original, sample: Sample) -> Iterator[Original]:
    for scaled in _input_scalings(original, sample):
        yield scaled
        yield conditioning.with_balanced_neurons(scaled, sample.rows)


def _input_scalings(original: Original, sample: Sample) -> Iterator[Original]:
    """The original's own scaling and the one that training would choose, the likelier first."""
    if sample.profile is None:
        yield original
        return
    own = original.input_scaling
    peak = np.abs(own.apply(np.array([sample.profile.low, sample.profile.high]))).max()
    fitted = original.with_input_scaling(Scaling(*fit_scaling(sample.profile, bipolar=False)))
    lowest, highest = _WELL_SCALED_PEAKS
    keep = np.any(own.scale != 1) or lowest <= peak <= highest
    yield from (original, fitted) if keep else (fitted, original)


def _model(
    original: Original, plain: Encoding, sample: Sample, widths: Widths, choices: Choices
) -> Model:
    network, plan = design(original, sample, widths, choices.rate)
    means = [signal.mean(axis=0) for signal in original.signals(sample.rows)[:-1]]
    raw = tuple(map(_rounded, original.layers, network.layers, means))
    encoding = replace(
        plain,
        named=bool(original.input_names or (sample.table and sample.table.header)),
        columns=sample.laid_out(_targets(original, plain)),
        offset=np.full(original.inputs, original.input_scaling.offset),
        scale=np.full(original.inputs, original.input_scaling.scale),
    )
    return Model(network=network, encoding=encoding, state=State(raw, choices.seed), plan=plan)


def _rounded(dense: Dense, layer: Layer, mean_inputs: np.ndarray) -> np.ndarray:
    """Raw weights. Each bias makes up for what rounding its neuron's weights loses on average."""
    bias, matrix = dense.weights[0], dense.weights[1:]
    raw = layer.weight.quantize(matrix)
    lost = mean_inputs @ (matrix - layer.weight.real(raw))
    return np.vstack([layer.weight.quantize(bias + lost), raw])


def _targets(original: Original, plain: Encoding) -> Sequence[TargetColumn]:
    if plain.task != "regress":
        return plain.target_columns
    scaling = original.target_scaling
    offsets, scales = (np.full(plain.outputs, v).tolist() for v in (scaling.offset, scaling.scale))
    return list(map(ValueColumn, plain.target_names, offsets, scales))
