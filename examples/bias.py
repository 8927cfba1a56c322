"""Without a bias, every unit's line passes through the origin, and no network can encircle it."""

import numpy as np
from _course import check_in_hardware, picture, side_by_side

import gateprop

points = np.random.RandomState(0).uniform(-1, 1, (400, 2))
labels = np.where(np.hypot(*points.T) < 0.8, "inside", "outside")

RECIPE = {"hidden": 6, "rate": 0.125, "decay": 0.02, "epochs": 100, "seed": 1}
trainings = {
    "With bias": gateprop.train((points, labels), **RECIPE),
    "Without bias": gateprop.train((points, labels), **RECIPE, bias=False),
}
for name, training in trainings.items():
    print(f"{name}: {training.fixed} of the test rows")
    check_in_hardware(training)

with picture(__file__, 3.9) as figure:
    titled = {f"{name}: {each.fixed.accuracy:.0%} right": each for name, each in trainings.items()}
    side_by_side(figure, titled)
