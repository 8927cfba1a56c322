"""A perceptron's line moves after each mistake, until it separates AND."""

import numpy as np
from _course import check_in_hardware, picture

import gateprop
from gateprop import plot

RECIPE = {"perceptron": True, "rate": 0.125, "decay": 0, "seed": 127}

training = gateprop.train("and", epochs=100, **RECIPE)
mistakes = [epoch.mistakes for epoch in training.model.history]
print("mistakes in each epoch:", mistakes)
check_in_hardware(training)

# The same seed gives the same training, so a shorter one shows an earlier moment.
shown = np.linspace(0, len(mistakes) - 1, min(len(mistakes), 6)).round().astype(int).tolist()
moments = {n: gateprop.train("and", epochs=n, **RECIPE).model.latest for n in shown}
with picture(__file__, 2.9) as figure:
    plot.moments(figure, moments, "and")
