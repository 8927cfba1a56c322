"""Two hidden units and backpropagation learn XOR, which no single line can."""

from _course import OUTPUT, picture, report_hardware

import gateprop
from gateprop import plot

RECIPE = {"hidden": 2, "rate": 0.5, "decay": 0, "seed": 1}
EPOCHS = 400
SHOWN = (0, 130, 180, 210, EPOCHS)

# `run` repeats all of the training in hardware, and writes the Verilog and a report.
run = gateprop.run("xor", OUTPUT / "backprop_xor", epochs=EPOCHS, check_all=True, **RECIPE)
last_mistake = max((n for n, each in enumerate(run.model.history, 1) if each.mistakes), default=0)
print(f"accuracy {run.training.fixed}; the last mistake was in epoch {last_mistake} of {EPOCHS}")
report_hardware(run.verification)

moments = {n: gateprop.train("xor", epochs=n, **RECIPE).model for n in SHOWN}
with picture(__file__, 2.9) as figure:
    plot.moments(figure, moments, "xor")
