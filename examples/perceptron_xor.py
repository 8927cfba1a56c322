"""No line separates XOR, so a perceptron never stops making mistakes."""

import numpy as np
from _course import check_in_hardware, picture

import gateprop
from gateprop import plot

RECIPE = {"perceptron": True, "rate": 0.125, "decay": 0, "seed": 1}
EPOCHS = 25

training = gateprop.train("xor", epochs=EPOCHS, **RECIPE)
mistakes = [epoch.mistakes for epoch in training.model.history]
moments = [gateprop.train("xor", epochs=n, **RECIPE).model.latest for n in range(EPOCHS + 1)]
weights = np.array([model.real_weights[0].ravel() for model in moments])
different = len(np.unique(weights, axis=0))
print("mistakes in each epoch:", mistakes)
print(f"{different} different sets of weights in {EPOCHS} epochs; the best scores {training.fixed}")
check_in_hardware(training)

with picture(__file__, 3.0) as figure:
    path, wrong, best = figure.subplots(1, 3, width_ratios=[2, 1.4, 1.1])
    path.plot(weights, label=["bias", "a", "b"])
    path.set(title="The weights go round", xlabel="epoch")
    path.margins(y=0.25)
    path.legend(ncols=3, loc="upper right")
    wrong.bar(range(1, len(mistakes) + 1), mistakes, color=plot.RED)
    wrong.set(title="Mistakes never end", xlabel="epoch", yticks=range(5))
    plot.regions(best, training.model, "xor")
    best.set_title(f"The best line: {4 * training.fixed.accuracy:.0f} of 4")
