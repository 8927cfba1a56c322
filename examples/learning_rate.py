"""Too small a rate crawls, and too large a rate leaps over every valley."""

from _course import check_in_hardware, save

import gateprop
from gateprop.report.curves import draw_curve, use_log_scale
from gateprop.report.style import BLUE, ORANGE, RED, canvas, styled

RATES = {"too small": 0.002, "about right": 0.125, "too large": 8}

trainings = {
    name: gateprop.train("iris", hidden=4, rate=rate, decay=0, epochs=80, seed=0)
    for name, rate in RATES.items()
}
errors = {name: [epoch.error for epoch in each.model.history] for name, each in trainings.items()}
for name, training in trainings.items():
    print(f"rate {RATES[name]}: error {errors[name][-1]:.3f}, accuracy {training.fixed}")
    check_in_hardware(training)

small, right, large = errors.values()
assert small == sorted(small, reverse=True)  # It falls in every epoch, but slowly.
assert large != sorted(large, reverse=True)
assert 3 * right[-1] < min(small[-1], large[-1])

with styled():
    figure = canvas(3.3)
    axes = figure.subplots()
    for name, colour in zip(RATES, (ORANGE, BLUE, RED), strict=True):
        draw_curve(axes, errors[name], color=colour, label=f"{RATES[name]}: {name}")
    use_log_scale(axes)
    axes.set_title("Squared error on iris, at three learning rates")
    figure.legend(loc="outside right center")
    save(figure, __file__)
