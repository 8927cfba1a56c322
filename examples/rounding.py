"""With 8-bit weights most updates are smaller than one step, so their rounding decides all."""

import numpy as np
from _course import check_in_hardware, picture

import gateprop
from gateprop import plot

COLOURS = {"truncate": plot.RED, "nearest": plot.ORANGE, "dither": plot.BLUE}
FORMAT = {"weight_bits": 8, "weight_frac": 5}
RECIPE = {"hidden": 12, "rate": 0.05, "decay": 0.1, "epochs": 30, "seed": 0}

trainings = {
    rounding: gateprop.train("digits", rounding=rounding, **FORMAT, **RECIPE)
    for rounding in COLOURS
}
for rounding, training in trainings.items():
    print(f"{rounding}: {training.fixed}, against {training.float} in float")
    check_in_hardware(training)

with picture(__file__, 3.3) as figure:
    curves, spread = figure.subplots(1, 2)
    for rounding, training in trainings.items():
        errors, colour = [epoch.error for epoch in training.model.history], COLOURS[rounding]
        plot.curve(curves, errors, color=colour, label=f"{rounding}: {training.fixed} right")
        weights = training.model.real_weights[-1].ravel()
        spread.hist(weights, np.linspace(-4, 4, 17), histtype="step", color=colour, linewidth=1.8)
    errors = [epoch.error for epoch in training.float_fit.history]
    plot.curve(curves, errors, color=plot.INK, ls=":", label=f"float: {training.float} right")
    title = f"Squared error on digits, with {FORMAT['weight_bits']}-bit weights"
    curves.set(title=title, ylim=(0, None))
    spread.set(title="The output layer's weights at the end", xlabel="weight", ylabel="count")
    figure.legend(loc="outside lower center", ncols=4)
