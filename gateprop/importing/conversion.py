"""From an `Original` to the `Model` that follows it most closely."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gateprop.data import Encoding
from gateprop.data.columns import TargetColumn, ValueColumn
from gateprop.data.scaling import fit_scaling
from gateprop.defaults.choices import Recipe
from gateprop.defaults.leverage import adapting_plan, with_room_to_learn
from gateprop.errors import InputError
from gateprop.golden.learning.plan import Plan
from gateprop.golden.network.activations import Activation
from gateprop.golden.network.state import State
from gateprop.golden.numbers.formats import Format
from gateprop.importing import conditioning
from gateprop.importing.agreement import fixed_answers
from gateprop.importing.original import Dense, Original, Scaling
from gateprop.importing.sample import Sample
from gateprop.importing.sizing import Widths, design, own_weight_format, weight_format
from gateprop.model import Model

# The first of each fit 16 x 16 multipliers. Each two bits make the tables eight times as large.
_WORD_BITS, _TABLE_FRACS = (16, 18, 21, 24), (10, 12, 14, 16)
_WELL_SCALED_PEAKS = (0.5, 8)
# Errors over the answers' deviation: one that ends the search, and one not worth wider words. A
# class changes only near a boundary, but every error shows in a quantity.
_CLASS_ERRORS, _QUANTITY_ERRORS = (0.002, 0.006), (0.001, 0.0025)
_CLEAR_GAIN = 0.7


@dataclass(frozen=True, kw_only=True)
class Choices:
    weight_bits: int | None
    activation_frac: int | None
    rate: float | None
    seed: int

    def __post_init__(self) -> None:
        # Training has the same limits.
        Recipe(**{name: value for name, value in vars(self).items() if value is not None})


def convert(original: Original, plain: Encoding, sample: Sample, choices: Choices) -> Model:
    """The first candidate that is close enough; a later one has to be clearly closer."""
    original = _conditioned(original, plain.task, sample.rows)
    regress = plain.task == "regress"
    negligible, tolerable = _QUANTITY_ERRORS if regress else _CLASS_ERRORS
    exact = original.signals(sample.rows)[-1] if regress else original.evaluate(sample.rows)[0]
    deviation = exact.std(axis=0).mean() or np.abs(exact).max()

    best, least_error, refusal = None, np.inf, None
    for tier in _tiers(original, choices):
        for variant, widths in ((v, w) for v in _variants(original, sample) for w in tier):
            try:
                model = _model(variant, plain, sample, widths, choices)
            except InputError as unfit:  # Another variant's signals may be smaller.
                refusal = refusal or unfit
                continue
            sums, outputs = fixed_answers(model, sample.rows)
            error = np.sqrt(np.square((outputs if regress else sums) - exact).mean())
            if error <= negligible * deviation:
                return model
            if best is None or error < _CLEAR_GAIN * least_error:
                best, least_error = model, error
        if least_error <= tolerable * deviation:
            break
    if best is None:
        raise refusal or AssertionError
    return best


def _conditioned(original: Original, task: str, rows: np.ndarray) -> Original:
    """Weights that the source rounded stay as they are, so that they keep to its grid."""
    if task != "regress" and original.layers[-1].activation is Activation.LINEAR:
        original = conditioning.with_logistic_outputs(original, rivals=task == "classify")
    if task == "regress" and not original.layers[-1].quantised:
        original = conditioning.with_standard_outputs(original, rows)
    elif original.softmax and not original.layers[-1].quantised:
        original = conditioning.with_level_logits(original, rows)
    return original if original.is_quantised else conditioning.with_moderate_signals(original, rows)


def _tiers(original: Original, choices: Choices) -> Iterator[list[Widths]]:
    """The widths to try, by rising size of multiplier. What the user chose stays."""
    tables = any(layer.activation.has_table for layer in original.layers[:-1])
    for at, bits in enumerate(_WORD_BITS):
        fracs = _TABLE_FRACS[at : at + 1 + tables]
        yield [
            Widths(weight_bits=choices.weight_bits or bits, signal_bits=bits, table_frac=frac)
            for frac in ([choices.activation_frac] if choices.activation_frac else fracs)
        ]


def _variants(original: Original, sample: Sample) -> Iterator[Original]:
    for scaled in _input_scalings(original, sample):
        yield scaled
        if not original.is_quantised:
            yield conditioning.with_balanced_neurons(scaled, sample.rows)


def _input_scalings(original: Original, sample: Sample) -> Iterator[Original]:
    """The original's own scaling and the one that training would choose, the likelier first."""
    if sample.profile is None or original.input_grid or original.layers[0].quantised:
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
    formats = [
        (not choices.weight_bits and own_weight_format(layer)) or weight_format(layer, widths)
        for layer in original.layers
    ]
    means = [signal.mean(axis=0) for signal in original.signals(sample.rows)[:-1]]
    raw = tuple(map(_rounded, original.layers, formats, means))
    for index, (layer, fmt) in enumerate(zip(original.layers, formats, strict=True)):
        original = original.with_layer(index, replace(layer, weights=fmt.real(raw[index])))
    real = tuple(layer.weights for layer in original.layers)
    inputs = original.input_scaling.apply(sample.rows)
    network = with_room_to_learn(
        design(original, formats, sample, widths), real, inputs, choices.rate
    )
    plan = adapting_plan(network, real, inputs)
    if choices.rate is not None:
        plan = Plan(rate=choices.rate, epochs=plan.epochs)
    encoding = replace(
        plain,
        named=bool(original.input_names or (sample.table and sample.table.header)),
        decimal=sample.table.decimal_mark(sample.input_places) if sample.table else None,
        columns=sample.laid_out(_targets(original, plain)),
        offset=np.full(original.inputs, original.input_scaling.offset),
        scale=np.full(original.inputs, original.input_scaling.scale),
    )
    state = State(raw, choices.seed)
    return Model(
        network=network, encoding=encoding, state=state, plan=plan, softmax=original.softmax
    )


def _rounded(dense: Dense, fmt: Format, mean_inputs: np.ndarray) -> np.ndarray:
    """Raw weights. Each bias makes up for what rounding its neuron's weights loses on average."""
    bias, matrix = dense.weights[0], dense.weights[1:]
    raw = fmt.quantize(matrix)
    lost = mean_inputs @ (matrix - fmt.real(raw))
    if len(bias) > 1 and not np.ptp(bias):
        lost = 0  # Sums that tie when every input is 0 must go on tying.
    return np.vstack([fmt.quantize(bias + lost), raw])


def _targets(original: Original, plain: Encoding) -> Sequence[TargetColumn]:
    if plain.task != "regress":
        return plain.target_columns
    scaling = original.target_scaling
    offsets, scales = (np.full(plain.outputs, v).tolist() for v in (scaling.offset, scaling.scale))
    return list(map(ValueColumn, plain.target_names, offsets, scales))
