"""A perceptron stops at the first line that works, however close. A margin pushes it clear."""

import numpy as np
from _course import check_in_hardware, picture, side_by_side

import gateprop

MARGINS = (0, 2)
RECIPE = {"perceptron": True, "rate": 0.5, "decay": 0, "epochs": 1000, "holdout": 0, "seed": 4}

labels = np.arange(24) % 2
noise = np.random.RandomState(2).normal(0, 0.55, (24, 2))
points = noise + np.outer(2 * labels - 1, [1.2, 0.7])

trainings, gaps = {}, {}
for margin in MARGINS:
    training = trainings[margin] = gateprop.train((points, labels), margin=margin, **RECIPE)
    # A point's distance from the line is its sum over the length of the weight vector.
    sums, _ = training.model.evaluate(training.dataset.train.inputs)
    length = np.linalg.norm(training.model.real_weights[0][1:])
    gaps[margin] = np.abs(sums).min() / length
    print(
        f"margin {margin}: {len(training.epochs)} epochs, weights of length {length:.1f}, "
        f"and the nearest point is {gaps[margin]:.2f} from the line"
    )
    check_in_hardware(training)

with picture(__file__, 3.9) as figure:
    titled = {f"Margin {m}: nearest point at {gaps[m]:.2f}": trainings[m] for m in MARGINS}
    side_by_side(figure, titled)
