"""One neuron's two weights make its error a surface. Where descent ends depends on its start."""

import numpy as np
from _course import check_in_hardware, save

import gateprop
from gateprop.golden.network.state import State
from gateprop.report.style import BLUE, INK, RED, canvas, styled
from gateprop.training import Training

# Low values are class 0 and high ones class 1, except for one far outlier.
x, labels = np.array([[0], [1], [2], [4], [5], [6], [18]]), np.array([0, 0, 0, 1, 1, 1, 0])
RECIPE = {"hidden": (), "loss": "squared", "rate": 0.25, "decay": 0, "weight_frac": 10, "seed": 0}
blank = gateprop.train((x, labels), holdout=0, epochs=0, **RECIPE)
rows = blank.dataset.train


def with_weights(bias: float, weight: float) -> gateprop.Model:
    raw = blank.model.network.layers[0].weight.quantize([[bias], [weight]])
    return blank.model.with_state(State((raw,)))


def descend(bias: float, weight: float, epochs: int) -> Training:
    return gateprop.train(blank.dataset, resume=with_weights(bias, weight), epochs=epochs)


def error(bias: np.ndarray, weight: np.ndarray) -> np.ndarray:
    sums = np.multiply.outer(weight, rows.inputs[:, 0]) + np.expand_dims(bias, -1)
    return np.mean((rows.targets[:, 0] - 1 / (1 + np.exp(-sums))) ** 2, axis=-1)


STARTS = {"stuck": (-3, -3), "lucky": (-3, 5)}
EPOCHS = [0, *np.geomspace(1, 1000, 40).astype(int).tolist()]
descents = {name: [descend(*start, n) for n in EPOCHS] for name, start in STARTS.items()}
paths = {
    name: np.array([training.model.real_weights[0].ravel() for training in descent])
    for name, descent in descents.items()
}
ends = {name: error(*path[-1]) for name, path in paths.items()}
for name, descent in descents.items():
    print(f"{name}: starts at {STARTS[name]}, ends with error {ends[name]:.3f}")
    check_in_hardware(descent[-1])

# A local minimum: every direction leads uphill, although there is lower ground.
angles, (bias, weight) = np.linspace(0, 2 * np.pi, 36), paths["stuck"][-1]
assert error(bias + 0.4 * np.cos(angles), weight + 0.4 * np.sin(angles)).min() > ends["stuck"]
assert ends["lucky"] < 0.75 * ends["stuck"]

with styled():
    figure = canvas(4.0)
    surface, fits = figure.subplots(1, 2, width_ratios=[1.4, 1])
    weight, bias = np.meshgrid(np.linspace(-5, 12, 200), np.linspace(-4, 6, 200))
    levels = np.r_[0.14:0.3:0.01, 0.3:0.62:0.03]  # Closer where the valleys are.
    heights = surface.contourf(weight, bias, error(bias, weight), levels, cmap="YlOrBr", alpha=0.7)
    surface.contour(heights, colors=INK, linewidths=0.3, alpha=0.5)
    figure.colorbar(heights, label="mean squared error", spacing="proportional", format="%.2f")
    surface.set(title="Two descents", xlabel="weight", ylabel="bias")
    line = np.linspace(-1, 19, 200)[:, None]
    encoding = blank.model.encoding
    for name, colour in (("stuck", RED), ("lucky", BLUE)):
        bias, weight = paths[name].T
        surface.plot(weight, bias, "o-", c=colour, lw=2.5, markevery=[-1], mec="white", ms=10)
        surface.text(weight[0], bias[0] - 0.15, "start", weight="bold", ha="center", va="top")
        _, outputs = descents[name][-1].model.evaluate((line - encoding.offset) * encoding.scale)
        fits.plot(line, outputs, color=colour, label=f"{name}: error {ends[name]:.2f}")
    fits.plot(x, labels, "o", color=INK)
    fits.set(title="Where they end", xlabel="input", ylabel="output")
    fits.legend(loc="center right", bbox_to_anchor=(1, 0.7))
    save(figure, __file__)
