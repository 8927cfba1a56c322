"""Measures each layer's numbers, by replaying a little training in the bit-exact model."""

from dataclasses import dataclass

import numpy as np

from gateprop.data import Examples
from gateprop.golden.learning.row_order import epoch_order
from gateprop.golden.network import fixed
from gateprop.golden.network.learner import raw_rate
from gateprop.golden.network.packing import pack, word_type
from gateprop.golden.network.reference import FloatLearner
from gateprop.golden.network.shape import Activation, Layer, Network, Stage
from gateprop.golden.network.state import State, Weights, flatten, unflatten
from gateprop.golden.network.workspace import SATURATION_KINDS, Workspace, workspace
from gateprop.golden.numbers.dither import step_key
from gateprop.golden.numbers.formats import Format
from gateprop.model import Model
from gateprop.report.diagram import stage_name
from gateprop.report.rows import float_twin, sample
from gateprop.training import Training, raw_examples

_WEIGHT_VISITS = 20_000_000
_FEWEST_SAMPLES, _MOST_SAMPLES = 16, 400
_TABLE_POINTS = 4096


@dataclass(frozen=True, eq=False)
class Replay:
    """What one layer saw and did while it learned, in real numbers, one row a sample."""

    inputs: np.ndarray  # With the bias input.
    sums: np.ndarray
    deltas: np.ndarray
    rate_share: float  # Of `delta * input`, what an update is.
    moves: int  # How often a weight changed.
    moved: np.ndarray  # Each weight's change over all the samples.

    @property
    def zero_deltas(self) -> float:
        return float(np.mean(self.deltas == 0))

    @property
    def lost_updates(self) -> float | None:
        """The share of updates, of those that were not zero, that left their weight as it was."""
        due = int(np.count_nonzero(self.inputs, axis=1) @ np.count_nonzero(self.deltas, axis=1))
        return 1 - self.moves / due if due else None

    @property
    def update_error(self) -> float | None:
        """How far the weights' whole movement is from the sum of the unrounded updates."""
        return relative_error(self.moved, self.rate_share * self.inputs.T @ self.deltas)


@dataclass(frozen=True, eq=False, kw_only=True)
class LayerStudy:
    name: str
    stage: Stage
    sum_bits: int
    weights: np.ndarray
    float_weights: np.ndarray
    first: Replay  # From the weights and at the rate that training began with,
    last: Replay  # and that it ended with.
    saturations: dict[str, int]  # In all of training.
    output_error: float | None  # RMS, against float arithmetic on the same weights.

    @property
    def weight_error(self) -> float | None:
        return relative_error(self.weights, self.float_weights)


def study_layers(training: Training) -> list[LayerStudy]:
    model, network = training.model, training.model.network
    count = min(max(_WEIGHT_VISITS // network.weight_count, _FEWEST_SAMPLES), _MOST_SAMPLES)
    rows = sample(training.dataset.train, count)
    order = np.resize(epoch_order(model.state.seed, 0, len(rows)), count)
    began = training.start.model
    last_rate = model.plan.rate_at(max(len(model.history) - 1, 0))
    first = replay(model, began.latest_state, began.rate, rows, order)
    last = replay(model, model.latest_state, last_rate, rows, order)
    weights, float_weights = model.real_weights, float_twin(training).weights
    errors = _output_errors(model, weights, rows)
    return [
        LayerStudy(
            name=stage_name(model, stage),
            stage=stage,
            sum_bits=network.sum_bits(stage),
            weights=weights[at],
            float_weights=float_weights[at],
            first=first[at],
            last=last[at],
            saturations=dict(zip(SATURATION_KINDS, training.saturations[at].tolist(), strict=True)),
            output_error=errors[at] if at < len(errors) else None,
        )
        for at, stage in enumerate(network.matrices)
    ]


def replay(
    model: Model, state: State, rate: float, rows: Examples, order: np.ndarray
) -> list[Replay]:
    """Learn from `rows` in `order`, as training would from `state`."""
    network, word = model.network, raw_rate(model.network, rate)
    inputs, targets = raw_examples(model, rows)
    work = _workspace(network, state)
    first_weights, moves = work.weights.astype(np.int64), np.zeros(len(work.weights), np.uint16)
    values, sums, deltas = np.empty((3, len(order), len(work.values)))
    for n, row in enumerate(order):
        before = work.weights.copy()
        fixed.forward(work, inputs[row])
        wanted = fixed.find_errors(work, targets[row])
        fixed.backward(work, word)
        if wanted:
            fixed.update(work, step_key(state.seed, (state.step + n) & fixed.STEP_MASK))
        values[n], sums[n], deltas[n] = work.values, work.sums, work.deltas
        moves += work.weights != before

    counts, moved = unflatten(network, moves), unflatten(network, work.weights - first_weights)
    return [
        Replay(
            inputs=stage.input.real(values[:, layer.inputs_at : layer.inputs_at + stage.rows]),
            sums=sums[:, _neurons(layer)] * 2.0**-stage.sum_frac,
            deltas=stage.delta.real(deltas[:, layer.deltas_at : layer.deltas_at + stage.neurons]),
            rate_share=2.0**-stage.rate_shift,
            moves=int(counts[stage.index].sum()),
            moved=stage.weight.real(moved[stage.index]),
        )
        for stage, layer in zip(network.matrices, work.matrices, strict=True)
    ]


def table_error(network: Network, stage: Stage) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sums across a layer's table, the table's outputs for them, and the true function's."""
    layers, tables, _ = pack(network)
    reach = (stage.output.frac + 4) * np.log(2) / (1 + (stage.activation is Activation.TANH))
    raw = np.unique((np.linspace(-reach, reach, _TABLE_POINTS) * 2**stage.sum_frac).astype(int))
    outputs = np.empty(len(raw), word_type(network))
    fixed.activate_all(raw, layers[stage.index], tables, outputs)
    sums = raw * 2.0**-stage.sum_frac
    true = _float_layer(stage, np.array([[0.0], [1.0]]), sums[:, None])
    return sums, stage.output.real(outputs), true[:, 0]


def relative_error(values: np.ndarray, exact: np.ndarray) -> float | None:
    """`None` if there is nothing to compare with: zeros, or a float network that diverged."""
    with np.errstate(all="ignore"):
        error = np.linalg.norm(values - exact) / np.linalg.norm(exact)
    return float(error) if np.isfinite(error) else None


def _output_errors(model: Model, weights: Weights, rows: Examples) -> list[float]:
    work = _workspace(model.network, model.state)
    values = np.empty((len(rows), len(work.values)))
    for n, inputs in enumerate(raw_examples(model, rows)[0]):
        fixed.forward(work, inputs)
        values[n] = work.values
    errors, exact = [], rows.inputs
    for stage, layer, matrix in zip(model.network.stages, work.layers, weights, strict=False):
        if stage is model.network.stages[-1]:  # Only here can a linear path join in.
            exact = FloatLearner(model.network, weights).infer(rows.inputs)[1]
        else:
            exact = _float_layer(stage, matrix, exact, bias=model.network.bias)
        difference = stage.output.real(values[:, _neurons(layer)]) - exact
        errors.append(float(np.sqrt(np.square(difference).mean())))
    return errors


def _float_layer(
    stage: Stage, matrix: np.ndarray, inputs: np.ndarray, *, bias: bool = True
) -> np.ndarray:
    any_ = Format(16, 8)  # The float reference takes no notice of formats.
    layer = Layer(
        neurons=matrix.shape[1],
        activation=stage.activation,
        parameter=stage.parameter,
        weight=any_,
        output=any_,
        delta=any_,
    )
    network = Network(inputs=len(matrix) - 1, input=any_, layers=(layer,), rate=any_, bias=bias)
    return FloatLearner(network, (matrix,)).infer(inputs)[1]


def _workspace(network: Network, state: State) -> Workspace:
    return workspace(network, flatten(state.weights, word_type(network)))


def _neurons(layer: np.record) -> slice:
    return slice(layer.outputs_at, layer.outputs_at + layer.neurons)
