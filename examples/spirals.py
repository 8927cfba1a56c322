"""A deeper network untangles three spirals, and the core's nets show how it learns a row."""

import numpy as np
from _course import picture, report_hardware

import gateprop
from gateprop import plot

random = np.random.RandomState(0)
arms, radius = np.arange(570) % 3, random.uniform(0.01, 1, 570) ** 0.7
angle = 2 * np.pi * arms / 3 + 6.5 * radius + random.normal(0, 0.16, 570)
data = (np.c_[radius * np.cos(angle), radius * np.sin(angle)], arms)

RECIPE = {"hidden": (16, 12), "activation": "tanh", "rate": 0.03, "decay": 0.01, "seed": 0}
EPOCHS, LANES = 60, 4

run = gateprop.run(data, epochs=EPOCHS, lanes=LANES, check_all=True, **RECIPE)
print(f"accuracy {run.training.fixed} in fixed point, {run.training.float} in float")
print(f"{run.summary()['core']['train_cycles']:.0f} clocks for each sample on {LANES} lanes")
report_hardware(run.verification)

moments = {n: gateprop.train(data, epochs=n, **RECIPE).model for n in (0, 2, 6, EPOCHS)}
with picture(__file__, 4.7 + 0.15 * LANES) as figure:
    figure.set_layout_engine("constrained")
    above, below = figure.subfigures(2, 1, height_ratios=[2.8, 1.9 + 0.15 * LANES])
    plot.moments(above, moments, run.training.dataset)
    above.legends.clear()
    for axes in above.axes:
        axes.set_axis_off()
    axes = below.subplots()
    plot.timeline(axes, run.verification)
    axes.set_title("One of those training samples inside the simulated core")
