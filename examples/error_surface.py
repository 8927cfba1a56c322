"""One neuron's two weights make its error a surface. Where descent ends depends on its start."""

import numpy as np
from _course import check_in_hardware, picture

import gateprop
from gateprop import plot
from gateprop.data import load_inputs

RECIPE = {"hidden": (), "loss": "squared", "rate": 0.25, "decay": 0, "weight_frac": 10, "seed": 0}
STARTS = [(-3, -3), (-3, 5)]  # Each a bias and a weight.
EPOCHS = [0, *np.geomspace(1, 1000, 40).astype(int).tolist()]  # The moments that are drawn.

# Low values are class 0 and high ones class 1, except for one far outlier.
x, labels = np.array([[0], [1], [2], [4], [5], [6], [18]]), np.array([0, 0, 0, 1, 1, 1, 0])
blank = gateprop.train((x, labels), holdout=0, epochs=0, **RECIPE)
scaled, _ = load_inputs(x, blank.model.encoding)


def error(bias: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The mean loss over the rows."""
    sums = np.multiply.outer(weight, scaled[:, 0]) + np.expand_dims(bias, -1)
    if RECIPE["loss"] == "squared":
        return np.mean((labels - 1 / (1 + np.exp(-sums))) ** 2, axis=-1)
    return np.mean(np.logaddexp(0, sums) - labels * sums, axis=-1)


paths, ends = [], []
for bias, weight in STARTS:
    start = blank.model.with_weights([[[bias], [weight]]])
    descent = [gateprop.train(blank.dataset, resume=start, epochs=n) for n in EPOCHS]
    paths.append(np.array([training.model.real_weights[0].ravel() for training in descent]))
    ends.append(descent[-1].model)
    print(f"from bias {bias} and weight {weight}, it ends with error {error(*paths[-1][-1]):.3f}")
    check_in_hardware(descent[-1])

with picture(__file__, 4.0) as figure:
    surface, fits = figure.subplots(1, 2, width_ratios=[1.4, 1])
    weight, bias = np.meshgrid(np.linspace(-5, 12, 200), np.linspace(-4, 6, 200))
    heights = error(bias, weight)
    levels = np.geomspace(heights.min(), heights.max(), 32)  # Closer where the valleys are.
    filled = surface.contourf(weight, bias, heights, levels, cmap="YlOrBr", alpha=0.7)
    surface.contour(filled, colors=plot.INK, linewidths=0.3, alpha=0.5)
    figure.colorbar(filled, label=f"mean {RECIPE['loss']} loss", format="%.2f")
    surface.set(title="The descents", xlabel="weight", ylabel="bias")
    line = np.linspace(x.min(), x.max(), 200)[:, None]
    for path, model in zip(paths, ends, strict=True):
        bias, weight = path.T
        (drawn,) = surface.plot(weight, bias, "o-", lw=2.5, markevery=[-1], mec="white", ms=10)
        surface.text(weight[0], bias[0] - 0.15, "start", weight="bold", ha="center", va="top")
        _, outputs = model.evaluate(load_inputs(line, model.encoding)[0])
        fits.plot(line, outputs, color=drawn.get_color(), label=f"error {error(*path[-1]):.2f}")
    fits.plot(x, labels, "o", color=plot.INK)
    fits.set(title="Where they end", xlabel="input", ylabel="output")
    fits.legend(loc="center right", bbox_to_anchor=(1, 0.7))
