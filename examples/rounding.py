"""With 8-bit weights most updates are smaller than one step, so their rounding decides all."""

import numpy as np
from _course import check_in_hardware, save

import gateprop
from gateprop.report.curves import draw_curve
from gateprop.report.style import BLUE, INK, ORANGE, RED, canvas, styled

COLOURS = {"truncate": RED, "nearest": ORANGE, "dither": BLUE}
RECIPE = {"hidden": 12, "rate": 0.05, "decay": 0.1, "epochs": 30, "seed": 0}

trainings = {
    rounding: gateprop.train("digits", weight_bits=8, weight_frac=5, rounding=rounding, **RECIPE)
    for rounding in COLOURS
}
for rounding, training in trainings.items():
    print(f"{rounding}: {training.fixed}, against {training.float} in float")
    check_in_hardware(training)

truncate, nearest, dither = (training.fixed.accuracy for training in trainings.values())
assert truncate < 0.2  # Every update errs downwards, and the weights sink.
assert nearest < dither - 0.1  # Small updates vanish.
assert dither > trainings["dither"].float.accuracy - 0.02  # They count, on average.

with styled():
    figure = canvas(3.3)
    curves, spread = figure.subplots(1, 2)
    for rounding, training in trainings.items():
        errors, colour = [epoch.error for epoch in training.model.history], COLOURS[rounding]
        draw_curve(curves, errors, color=colour, label=f"{rounding}: {training.fixed} right")
        weights = training.model.real_weights[-1].ravel()
        spread.hist(weights, np.linspace(-4, 4, 17), histtype="step", color=colour, linewidth=1.8)
    errors = [epoch.error for epoch in training.float_fit.history]
    draw_curve(curves, errors, color=INK, ls=":", label=f"float: {training.float} right")
    curves.set(title="Squared error on digits, with 8-bit weights", ylim=(0, None))
    spread.set(title="The output layer's weights at the end", xlabel="weight", ylabel="count")
    figure.legend(loc="outside lower center", ncols=4)
    save(figure, __file__)
