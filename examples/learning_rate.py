"""Too small a rate crawls, and too large a rate leaps over every valley."""

from _course import check_in_hardware, picture

import gateprop
from gateprop import plot

RATES = [(0.002, 0), (0.125, 0), (8, 0)]  # Each a first rate, and its decay.

errors = {}
for rate, decay in RATES:
    name = f"rate {rate}, decay {decay}" if decay else f"rate {rate}"
    training = gateprop.train("iris", hidden=4, rate=rate, decay=decay, epochs=80, seed=0)
    errors[name] = [epoch.error for epoch in training.model.history]
    print(f"{name}: error {errors[name][-1]:.3f}, accuracy {training.fixed}")
    check_in_hardware(training)

with picture(__file__, 3.3) as figure:
    axes = figure.subplots()
    for name, by_epoch in errors.items():
        plot.curve(axes, by_epoch, label=name)
    plot.log_scale(axes)
    axes.set_title("Squared error on iris, at several learning rates")
    figure.legend(loc="outside right center")
